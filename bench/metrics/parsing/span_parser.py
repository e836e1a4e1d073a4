"""The bundled kind of parser: word vectors from an encoder, span scores, then CKY."""

import math
from collections.abc import Sequence
from dataclasses import asdict
from itertools import accumulate
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import torch
from nltk import Tree
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from bench.core.errors import BenchError
from bench.core.hardware import Hardware, exact_recurrence
from bench.core.storage import atomic_path, hash_file, write_json
from bench.core.stored import Stored, read
from bench.metrics.parsing.network import Inventory, SpanNetwork, all_spans
from bench.metrics.parsing.spans import Spans, best_bracketing, from_spans
from bench.metrics.parsing.words import sentences
from bench.models.batched import equal_length_batches, pack_linears
from bench.models.encoder import Encoder, load_encoder
from bench.models.files import ModelFiles

PARSER_FORMAT = 1
_CONFIG, _WEIGHTS = "parser.json", "parser.safetensors"
_BATCH_WORDS = 512
_TEXTS_AT_ONCE = 1000
_CLEAR_LEAD = 0.1  # In logits. In 1 sentence of 100, bfloat16 moves some lead by as much.
_MOST_TO_ROUND = 30  # Words. Most longer sentences hold a close call, and would be read twice.

Parse = tuple[Spans, list[str]]  # The phrases, and each word's tag.


class _Reading(NamedTuple):
    parse: Parse
    lead: float  # The least by which any of its choices beat the next.


class _Config(Stored):
    format: Literal[1]
    base: str
    base_hash: str
    layers: list[int]
    features: int
    width: int
    languages: dict[str, Inventory]


class SpanParser:
    """It reads on `quick`, and again on `exact` wherever rounding could decide a tree."""

    def __init__(self, folder: Path, lang: str, exact: Hardware, quick: Hardware) -> None:
        if not (folder / _CONFIG).is_file():
            raise BenchError(
                f"metric.pted.parser is 'bundled', 'stanza' or a folder made by `python -m bench "
                f"train recipe=parser`, but {folder} has no {_CONFIG}."
            )
        config = read(folder / _CONFIG, _Config)
        network = SpanNetwork(config.features, config.width, config.languages)
        try:
            network.load_state_dict(load_file(folder / _WEIGHTS))
        except (OSError, RuntimeError, SafetensorError) as error:
            raise BenchError(f"The parser in {folder} is damaged or incomplete.") from error
        self._network = network.eval().to(exact.device)
        pack_linears(self._network, exact)
        if lang not in self._network.inventories:
            known = ", ".join(self._network.inventories)
            raise BenchError(f"This parser was trained on {known}, and the task is in '{lang}'.")
        base, self._layers, self._lang = config.base, config.layers, lang
        if ModelFiles(base).short_hash != config.base_hash:
            raise BenchError(f"'{base}' has changed since the parser in {folder} was trained.")
        self._quick, self._exact = (
            load_encoder(base, max(self._layers), hardware) for hardware in (quick, exact)
        )
        self.fingerprint = f"span#{hash_file(folder / _WEIGHTS)[:12]}"

    def parse(self, texts: Sequence[str]) -> list[list[Tree]]:
        """For each text, a tree for each of its sentences."""
        trees: list[list[Tree]] = []
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            documents = [sentences(t, self._lang) for t in texts[start : start + _TEXTS_AT_ONCE]]
            flat = [words for document in documents for words in document]
            parses = zip(flat, self._parse_sentences(flat), strict=True)
            found = (from_spans(s, list(zip(w, tags, strict=True)))[0] for w, (s, tags) in parses)
            trees += [[next(found) for _ in document] for document in documents]
        return trees

    def _parse_sentences(self, word_lists: list[list[str]]) -> list[Parse]:
        short = {i: words for i, words in enumerate(word_lists) if len(words) <= _MOST_TO_ROUND}
        quickly = {} if self._quick is self._exact else self._read(self._quick, short)
        clear = {i: found for i, found in quickly.items() if found.lead >= _CLEAR_LEAD}
        others = {i: words for i, words in enumerate(word_lists) if i not in clear}
        readings = clear | self._read(self._exact, others)
        return [readings[index].parse for index in range(len(word_lists))]

    def _read(self, encoder: Encoder, word_lists: dict[int, list[str]]) -> dict[int, _Reading]:
        features = word_features(encoder, list(word_lists.values()), self._layers)
        return dict(zip(word_lists, _readings(self._network, features, self._lang), strict=True))


def word_features(
    encoder: Encoder,
    word_lists: Sequence[list[str]],
    layers: Sequence[int],
    dtype: torch.dtype = torch.float32,
) -> list[Tensor]:
    """For each sentence, [words + 2, features]: the mean of each word's pieces, and both ends."""
    vocabulary = sorted({word for words in word_lists for word in words})
    pieces = dict(zip(vocabulary, encoder.pieces(vocabulary), strict=True))
    sequences, sizes = [], []
    for words in word_lists:
        split = [pieces[word] or [encoder.tokenizer.unk_token_id] for word in words]
        if sum(map(len, split)) > encoder.room:  # Every word still needs a vector.
            split = [ids[: encoder.room // len(words)] for ids in split]
        sequences.append(encoder.enclose([piece for ids in split for piece in ids]))
        sizes.append([1, *map(len, split), 1])
    features = {}
    for index, states in encoder.states("parser", sequences, layers):
        offsets = torch.tensor([0, *accumulate(sizes[index][:-1])])
        means = torch.nn.functional.embedding_bag(torch.arange(len(states)), states, offsets)
        features[index] = means.to(dtype)
    return [features[index] for index in range(len(word_lists))]


def predict(network: SpanNetwork, features: Sequence[Tensor], lang: str) -> list[Parse]:
    return [reading.parse for reading in _readings(network, features, lang)]


@torch.no_grad()
@exact_recurrence()
def _readings(network: SpanNetwork, features: Sequence[Tensor], lang: str) -> list[_Reading]:
    inventory, device, parses = network.inventories[lang], network.project.weight.device, {}
    for batch in equal_length_batches([len(each) for each in features], _BATCH_WORDS):
        stacked = torch.stack([features[index] for index in batch]).to(device, torch.float32)
        chain_logits, tag_logits = network(stacked, lang)
        for index, chains, tags in zip(batch, chain_logits.cpu(), tag_logits.cpu(), strict=True):
            names = [inventory.tags[tag] for tag in tags.argmax(-1).tolist()]
            spans = _decode(chains, len(names), inventory)
            parses[index] = _Reading((spans, names), _lead(chains, tags, spans))
    return [parses[index] for index in range(len(features))]


def _lead(chains: Tensor, tags: Tensor, spans: Spans) -> float:
    """0 if the tree overruled a span's own choice, since the next best tree is not known."""
    likely = all_spans(len(tags)).T[chains.argmax(-1) > 0]
    if set(map(tuple, likely.tolist())) != spans.keys():
        return 0.0
    best = [logits.topk(2).values for logits in (chains, tags) if logits.shape[1] > 1]
    return min((float((two[:, 0] - two[:, 1]).min()) for two in best), default=math.inf)


def encoder_of(folder: Path) -> str:
    return read(folder / _CONFIG, _Config).base


def save_parser(folder: Path, network: SpanNetwork, base: str, layers: Sequence[int]) -> None:
    tensors = {name: t.to("cpu", torch.float16) for name, t in network.state_dict().items()}
    with atomic_path(folder / _WEIGHTS) as temporary:
        save_file(tensors, temporary)
    config = {
        "format": PARSER_FORMAT,
        "base": base,
        "base_hash": ModelFiles(base).short_hash,
        "layers": list(layers),
        "features": network.project.in_features,
        "width": network.context.hidden_size,
        "languages": {lang: asdict(inventory) for lang, inventory in network.inventories.items()},
    }
    write_json(folder / _CONFIG, config, indent=None)


def _decode(logits: Tensor, words: int, inventory: Inventory) -> Spans:
    """The likeliest tree, from [spans, chains] logits. The whole sentence is always a phrase."""
    starts, ends = all_spans(words).numpy()
    best, labels = logits[:, 1:].max(-1)
    gains, chains = np.zeros((words + 1,) * 2, np.float32), np.zeros((words + 1,) * 2, int)
    gains[starts, ends] = (best - logits[:, 0]).clamp(min=0).numpy()
    chains[starts, ends] = labels.numpy() + 1
    spans = (span for span in best_bracketing(gains) if gains[span] > 0 or span == (0, words))
    return {span: inventory.chains[chains[span]] for span in spans}
