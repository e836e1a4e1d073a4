"""The recipe that trains PTED's span parser on top of a frozen encoder."""

import logging
import time
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import filterfalse
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from bench.errors import BenchError, require_int, require_number
from bench.hardware import Hardware, autocast, choose_hardware, limit_threads
from bench.metrics import pretrained
from bench.metrics.encoder import Encoder
from bench.metrics.parsing.network import Inventory, SpanNetwork, all_spans
from bench.metrics.parsing.span_parser import (
    equal_length_batches,
    predict,
    save_parser,
    word_features,
)
from bench.progress import progress
from bench.storage import hash_file, hash_json, locked, write_json
from bench.training.checkpoint import load_checkpoint, save_checkpoint
from bench.training.recipe import Recipe, recipe_folder
from bench.training.treebank import (
    Sentence,
    bracket_scores,
    read_treebank,
    split_gold,
    treebank_files,
)

log = logging.getLogger(__name__)

_WARM_UP_SHARE = 0.03
_MAX_GRADIENT_NORM = 5.0
_LONGEST_TO_TRAIN_ON, _LONGEST_TO_SCORE = 80, 400  # In words.
_IGNORED = -100


@dataclass(frozen=True)
class Split:
    """One language's sentences, and their [words + 2, features] vectors."""

    sentences: list[Sentence]
    features: list[Tensor]


@dataclass
class ParserRecipe(Recipe):
    """The settings are described in `conf/recipe/parser.yaml`."""

    treebanks: Sequence[Mapping[str, Any]]
    base: str
    layers: Sequence[int]
    width: int
    dropout: float
    epochs: int
    learning_rate: float
    batch_words: int
    question_repeats: int
    lowercase_share: float

    def __post_init__(self) -> None:
        for name in ("width", "epochs", "batch_words", "question_repeats"):
            require_int(f"recipe.{name}", getattr(self, name), 1)
        for name in ("dropout", "learning_rate", "lowercase_share"):
            require_number(f"recipe.{name}", getattr(self, name), 0, 1)
        if not isinstance(self.layers, list | tuple) or not self.layers:
            raise BenchError("recipe.layers must be a list, such as [5,7,9].")
        for layer in self.layers:
            require_int("Each of recipe.layers", layer, 1)
        entries = self.treebanks if isinstance(self.treebanks, list | tuple) else []
        keys = [set(entry) if isinstance(entry, Mapping) else None for entry in entries]
        if not keys or any(each != {"path", "lang", "gold"} for each in keys):
            raise BenchError("recipe.treebanks must be a list of {path, lang, gold}.")

    def train(
        self, runs_dir: str | Path, seed: int = 0, device: str = "auto", precision: str = "auto"
    ) -> Path:
        """Train, or go on from the last finished epoch. Returns the parser's folder."""
        hardware = choose_hardware(device, precision)
        limit_threads()
        identity = self._identity(seed, hardware)
        folder = recipe_folder(runs_dir, "parser", identity)
        with locked(folder):
            splits = self._encode(self._read(seed), hardware)
            torch.manual_seed(seed)
            features = next(iter(splits["train"].values())).features[0].shape[-1]
            inventories = {lang: _inventory(s.sentences) for lang, s in splits["train"].items()}
            network = SpanNetwork(features, self.width, inventories, self.dropout)
            seconds = self._optimise(network.to(hardware.device), splits, folder, seed, hardware)
            network.half().float()  # Score the weights as they are stored.
            save_parser(folder / "model", network, self.base, self.layers)
            scores = {name: _evaluate(network, name, splits[name]) for name in ("dev", "test")}
            record = {"recipe": identity, "seconds": round(seconds), "scores": scores}
            write_json(folder / "training.json", record)
        return folder / "model"

    @property
    def planned_steps(self) -> int:
        return self.epochs

    def pretrained_models(self) -> Sequence[str]:
        return [self.base]

    def locate(self, runs_dir: Path, seed: int, hardware: Hardware) -> Path:
        return recipe_folder(runs_dir, "parser", self._identity(seed, hardware))

    def fetch(self) -> None:
        """Download the encoder, for a machine with no network."""
        pretrained.read_config(self.base)
        pretrained.load_tokenizer(self.base)
        pretrained.weights_file(self.base)

    def _identity(self, seed: int, hardware: Hardware) -> dict[str, Any]:
        """All that changes the weights, with contents in place of paths."""
        treebanks = [
            {**entry, "path": hash_json(list(map(hash_file, treebank_files(_path(entry)))))}
            for entry in self.treebanks
        ]
        contents = {"treebanks": treebanks, "base": pretrained.weights_hash(self.base)}
        return asdict(self) | contents | {"seed": seed, "precision": hardware.precision}

    def _read(self, seed: int) -> dict[str, dict[str, list[Sentence]]]:
        """By split, then by language."""
        splits: dict[str, dict[str, list[Sentence]]] = defaultdict(lambda: defaultdict(list))
        for entry in self.treebanks:
            trees = read_treebank(_path(entry))
            # The parsers that make automatic trees are themselves poor at questions.
            parts = split_gold(trees) if entry["gold"] else {"train": [*filterfalse(_asks, trees)]}
            for name, part in parts.items():
                longest = _LONGEST_TO_TRAIN_ON if name == "train" else _LONGEST_TO_SCORE
                splits[name][str(entry["lang"])] += [s for s in part if len(s.words) <= longest]
        rng = np.random.default_rng(seed)
        for lang, training in splits["train"].items():
            # Leaflets and letters repeat whole sentences.
            seen = {tuple(sentence.words) for sentence in training}
            for held_out in (splits["dev"], splits["test"]):
                held_out[lang] = [s for s in held_out[lang] if tuple(s.words) not in seen]
            lowered = [s for s in training if _asks(s) or rng.random() < self.lowercase_share]
            training += [replace(s, words=[word.lower() for word in s.words]) for s in lowered]
        return splits

    def _encode(
        self, splits: dict[str, dict[str, list[Sentence]]], hardware: Hardware
    ) -> dict[str, dict[str, Split]]:
        """The encoder is frozen, so it reads each sentence once."""
        encoder = Encoder(self.base, max(self.layers), hardware)

        def encode(sentences: list[Sentence]) -> Split:
            words = [sentence.words for sentence in sentences]
            return Split(sentences, word_features(encoder, words, self.layers, torch.float16))

        return {
            name: {lang: encode(sentences) for lang, sentences in languages.items() if sentences}
            for name, languages in splits.items()
        }

    def _optimise(
        self,
        network: SpanNetwork,
        splits: dict[str, dict[str, Split]],
        folder: Path,
        seed: int,
        hardware: Hardware,
    ) -> float:
        parameters, checkpoint = dict(network.named_parameters()), folder / "checkpoint.safetensors"
        optimizer = torch.optim.AdamW(parameters.values(), betas=(0.9, 0.98), fused=True)
        done, seconds = load_checkpoint(checkpoint, parameters, optimizer)
        log.info("Training in %s, from epoch %d of %d", folder, done, self.epochs)
        started = time.monotonic() - seconds
        for epoch in range(done, self.epochs):
            rng = np.random.default_rng([seed, epoch])
            torch.manual_seed(int(rng.integers(2**62)))
            batches = self._batches(splits["train"], rng)
            network.train()
            with progress(f"epoch {epoch + 1}", len(batches), transient=True) as advance:
                for step, (lang, batch) in enumerate(batches):
                    loss = _loss(network, splits["train"][lang], batch, lang, hardware)
                    if not loss.isfinite():
                        raise BenchError("Training diverged; lower recipe.learning_rate.")
                    optimizer.zero_grad()
                    (loss / self.batch_words).backward()
                    torch.nn.utils.clip_grad_norm_(parameters.values(), _MAX_GRADIENT_NORM)
                    share = (epoch + (step + 0.5) / len(batches)) / self.epochs
                    rate = self.learning_rate * min(share / _WARM_UP_SHARE, 1 - share)
                    optimizer.param_groups[0]["lr"] = rate
                    optimizer.step()
                    advance()
            seconds = time.monotonic() - started
            save_checkpoint(checkpoint, parameters, optimizer, epoch + 1, seconds)
            _evaluate(network, f"epoch {epoch + 1}, dev", splits["dev"])
        return seconds

    def _batches(
        self, training: dict[str, Split], rng: np.random.Generator
    ) -> list[tuple[str, list[int]]]:
        batches = []
        for lang, split in training.items():
            repeats = [self.question_repeats if _asks(s) else 1 for s in split.sentences]
            order = rng.permutation(np.repeat(np.arange(len(repeats)), repeats))
            lengths = [len(split.features[index]) for index in order]
            batches += [
                (lang, order[batch].tolist())
                for batch in equal_length_batches(lengths, self.batch_words)
            ]
        return [batches[index] for index in rng.permutation(len(batches))]


def _path(entry: Mapping[str, Any]) -> Path:
    return Path(str(entry["path"])).expanduser()


def _asks(sentence: Sentence) -> bool:
    return "?" in sentence.words[-2:]


def _inventory(sentences: list[Sentence]) -> Inventory:
    """Chains of labels that occur once or twice cost time, and are never predicted."""
    counts = Counter(chain for sentence in sentences for chain in sentence.spans.values())
    chains = sorted(chain for chain, count in counts.items() if count > 2 or len(chain) == 1)
    return Inventory([(), *chains], sorted({tag for s in sentences for tag in s.tags}))


def _loss(
    network: SpanNetwork, split: Split, batch: list[int], lang: str, hardware: Hardware
) -> Tensor:
    """Cross-entropy, summed over every span and every tag."""
    inventory, sentences = network.inventories[lang], [split.sentences[index] for index in batch]
    numbers = {chain: number for number, chain in enumerate(inventory.chains)}
    words = len(sentences[0].words)
    chart = np.zeros((len(batch), words + 1, words + 1), np.int64)
    for row, sentence in enumerate(sentences):
        for (start, end), chain in sentence.spans.items():
            chart[row, start, end] = numbers.get(chain, _IGNORED)
    starts, ends = all_spans(words)
    chains = torch.from_numpy(chart)[:, starts, ends]  # [batch, spans]
    tags = torch.tensor([[inventory.tags.index(tag) for tag in s.tags] for s in sentences])
    features = torch.stack([split.features[index] for index in batch])
    with autocast(hardware):
        logits = network(features.to(hardware.device, hardware.dtype), lang)
    losses = [
        cross_entropy(each.flatten(0, 1), targets.flatten().to(hardware.device), reduction="sum")
        for each, targets in zip(logits, (chains, tags), strict=True)
    ]
    return losses[0] + losses[1]


def _evaluate(network: SpanNetwork, label: str, held_out: dict[str, Split]) -> dict[str, Any]:
    scores = {}
    for lang, split in held_out.items():
        parses = predict(network.eval(), split.features, lang)
        pairs = zip(split.sentences, parses, strict=True)
        right = [a == b for s, (_, tags) in pairs for a, b in zip(s.tags, tags, strict=True)]
        brackets = bracket_scores(split.sentences, [spans for spans, _ in parses])
        scores[lang] = {"trees": len(parses), **brackets, "tags": 100 * float(np.mean(right))}
        log.info("%s, %s: F1 %.2f on %d trees", label, lang, brackets["f1"], len(parses))
    return scores
