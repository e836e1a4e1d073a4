"""The recipe that fine-tunes a hub model to write a task's references: `seq2seq` and `o1o2`."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from bench.data import Example, FileTask, Task
from bench.data.base import INFILLING
from bench.data.text import tidy, wording
from bench.errors import BenchError, require_int, require_number
from bench.hardware import Hardware, autocast, choose_hardware, limit_threads
from bench.hub import short_name
from bench.hub_models import loading
from bench.progress import progress
from bench.storage import hash_json, locked, write_json
from bench.systems.baselines.hub_files import HubFiles
from bench.systems.baselines.writer import MOST_TOKENS, open_with_tokenizer
from bench.systems.fine_tuned import FIRST, ORIGIN, SECOND, SOURCE, fill, require_prompt
from bench.training.checkpoint import load_checkpoint, save_checkpoint
from bench.training.rates import warm_up_and_fall

log = logging.getLogger(__name__)

Pair = tuple[str, str]  # A source, and one of its references.
_Encoded = tuple[list[int], list[int]]

_HELD_OUT = ("test", "dev")
_IGNORED = -100  # The label that `transformers` leaves out of the loss.
_MAX_GRADIENT_NORM = 1.0
_DEV_PAIRS = 128


@dataclass
class FineTuningRecipe:
    """The settings are described in `conf/recipe/seq2seq.yaml`."""

    base: str
    task: Task
    split: str
    prompt: str
    steps: int
    batch_size: int
    learning_rate: float
    checkpoint_every: int = 500
    extra: str | Path | None = None
    extra_columns: Sequence[str] = ("question1", "question2")
    data_dir: str | Path | None = None

    def __post_init__(self) -> None:
        for name in ("steps", "batch_size", "checkpoint_every"):
            require_int(f"recipe.{name}", getattr(self, name), 1)
        require_number("recipe.learning_rate", self.learning_rate, 0, 1)
        slots = (FIRST, SECOND) if self.task.kind == INFILLING else (SOURCE,)
        require_prompt("recipe.prompt", self.prompt, *slots)
        if len(self.extra_columns) != 2:
            raise BenchError("recipe.extra_columns must name the source's and the reference's.")

    def fetch(self) -> None:
        _ = HubFiles(str(self.base)).fingerprint, self.pairs()

    def pairs(self) -> list[Pair]:
        """Without those that share a text with the task's test or dev split."""
        examples = self.task.examples(self.split, self.data_dir)
        if self.extra is not None:
            source, reference = self.extra_columns
            extra = FileTask(self.extra, source=source, reference=reference)
            examples = [*examples, *extra.examples()]
        held_out = {
            wording(text) for e in self._held_out(*_HELD_OUT) for text in (e.source, *e.references)
        }
        distinct = list(dict.fromkeys(_pairs(examples)))
        kept = [pair for pair in distinct if held_out.isdisjoint(map(wording, pair))]
        log.info(
            "%d pairs; %d more share a text with test or dev", len(kept), len(distinct) - len(kept)
        )
        if not kept:
            raise BenchError(f"{self.task.split_name(self.split)} leaves no pairs to train on.")
        return kept

    def train(
        self, runs_dir: str | Path, seed: int = 0, device: str = "auto", precision: str = "auto"
    ) -> Path:
        """Train, or go on from the last checkpoint. Returns the model's folder."""
        hardware, files, pairs = (
            choose_hardware(device, precision),
            HubFiles(str(self.base)),
            self.pairs(),
        )
        if files.is_encoder_decoder == (self.task.kind == INFILLING):
            wanted = "a causal model" if files.is_encoder_decoder else "an encoder-decoder"
            raise BenchError(
                f"For {self.task.kind}, recipe.base must be {wanted}; got '{self.base}'."
            )
        limit_threads()
        identity = {
            **{n: getattr(self, n) for n in ("prompt", "steps", "batch_size", "learning_rate")},
            **{"base": files.fingerprint, "pairs": hash_json(pairs)},
            **{"seed": seed, "precision": hardware.precision},
        }
        folder = Path(runs_dir) / "train" / f"fine_tuned-{hash_json(identity)[:10]}"
        with locked(folder):
            if not (folder / "model" / ORIGIN).is_file():  # It is written last.
                self._train(files, pairs, folder, identity, hardware)
        return folder / "model"

    def _train(
        self,
        files: HubFiles,
        pairs: list[Pair],
        folder: Path,
        identity: dict[str, Any],
        hardware: Hardware,
    ) -> None:
        student = _Student(files, self.prompt, hardware)
        encoded, dev = (
            student.encode(pairs),
            student.encode(_pairs(self._held_out("dev"))[:_DEV_PAIRS]),
        )
        before = student.mean_loss(dev, self.batch_size)
        seconds = self._optimise(student, encoded, folder, identity["seed"])
        after = student.mean_loss(dev, self.batch_size)
        if dev:
            log.info("Loss on %d dev pairs: %.3f before, %.3f after", len(dev), before, after)
        with loading(files.name):
            student.model.save_pretrained(folder / "model")
            student.tokenizer.save_pretrained(folder / "model")
        record = {"recipe": identity, "seconds": round(seconds), "dev_loss": [before, after]}
        write_json(folder / "training.json", record)
        seen = min(len(encoded), self.steps * self.batch_size)
        text = f"{seen:,} pairs of {self.task.name}"
        origin = {"base": short_name(files.name), "text": text, "prompt": self.prompt}
        write_json(folder / "model" / ORIGIN, origin)

    def _optimise(
        self, student: "_Student", pairs: list[_Encoded], folder: Path, seed: int
    ) -> float:
        parameters = {n: p for n, p in student.model.named_parameters() if p.requires_grad}
        optimizer = torch.optim.AdamW(parameters.values(), weight_decay=0.0, fused=True)
        checkpoint = folder / "checkpoint.safetensors"
        done, seconds = load_checkpoint(checkpoint, parameters, optimizer)
        log.info("Training in %s, from step %d of %d", folder, done, self.steps)
        rng, epochs = np.random.default_rng(seed), -(-self.steps * self.batch_size // len(pairs))
        order = np.concatenate([rng.permutation(len(pairs)) for _ in range(epochs)])
        started = time.monotonic() - seconds
        student.model.train()
        with progress("fine-tuning", self.steps, done) as advance:
            for step in range(done + 1, self.steps + 1):
                torch.manual_seed(int(hash_json([seed, step])[:15], 16))  # Dropout, on resuming.
                batch = order[(step - 1) * self.batch_size : step * self.batch_size]
                loss = student.loss([pairs[index] for index in batch])
                if not loss.isfinite():
                    raise BenchError(f"Diverged at step {step}; lower recipe.learning_rate.")
                optimizer.zero_grad()
                torch.autograd.backward(loss)
                torch.nn.utils.clip_grad_norm_(parameters.values(), _MAX_GRADIENT_NORM)
                rate = self.learning_rate * warm_up_and_fall(step, self.steps)
                optimizer.param_groups[0]["lr"] = rate
                optimizer.step()
                if step % self.checkpoint_every == 0 or step == self.steps:
                    seconds = time.monotonic() - started
                    save_checkpoint(checkpoint, parameters, optimizer, step, seconds)
                advance()
        return seconds

    def _held_out(self, *splits: str) -> list[Example]:
        known = (split for split in splits if split in self.task.splits)
        return [example for split in known for example in self.task.examples(split, self.data_dir)]


class _Student:
    """An encoder-decoder, or a causal model that learns only what follows its prompt."""

    def __init__(self, files: HubFiles, prompt: str, hardware: Hardware) -> None:
        model, self.tokenizer = open_with_tokenizer(files, torch.float32)
        self.model, self._is_causal = model.to(hardware.device), not files.is_encoder_decoder
        self._prompt, self._hardware = prompt, hardware

    def encode(self, pairs: list[Pair]) -> list[_Encoded]:
        """Ids and labels. Pairs that are too long are dropped."""
        if not pairs:
            return []
        prompts = [fill(self._prompt, source) for source, _ in pairs]
        targets = [tidy(reference) for _, reference in pairs]
        if self._is_causal:  # Its system stops at the end of a sentence, so each needs one.
            targets = [
                f" {t}" if t.rstrip('"”').endswith((".", "?", "!")) else f" {t}." for t in targets
            ]
        options = {"add_special_tokens": not self._is_causal, "verbose": False}
        given = self.tokenizer(prompts, **options).input_ids
        rows = zip(given, self.tokenizer(text_target=targets, **options).input_ids, strict=True)
        encoded = [(a + b, [_IGNORED] * len(a) + b) if self._is_causal else (a, b) for a, b in rows]
        kept = [pair for pair in encoded if max(map(len, pair)) <= MOST_TOKENS]
        if not kept:
            raise BenchError(f"Every pair is over {MOST_TOKENS} tokens.")
        if len(kept) < len(encoded):
            log.info("Dropped %d pairs of over %d tokens", len(encoded) - len(kept), MOST_TOKENS)
        return kept

    def loss(self, batch: list[_Encoded]) -> Tensor:
        ids, labels = (self._padded([pair[side] for pair in batch]) for side in (0, 1))
        with autocast(self._hardware):
            mask = (ids != _IGNORED).long()
            loss: Tensor = self.model(ids.clamp(min=0), attention_mask=mask, labels=labels).loss
        return loss

    @torch.no_grad()
    def mean_loss(self, pairs: list[_Encoded], size: int) -> float | None:
        self.model.eval()
        losses = [float(self.loss(pairs[i : i + size])) for i in range(0, len(pairs), size)]
        return sum(losses) / len(losses) if losses else None

    def _padded(self, rows: list[list[int]]) -> Tensor:
        width = max(map(len, rows))
        padded = [row + [_IGNORED] * (width - len(row)) for row in rows]
        return torch.tensor(padded, device=self._hardware.device)


def _pairs(examples: list[Example]) -> list[Pair]:
    return [(example.source, reference) for example in examples for reference in example.references]
