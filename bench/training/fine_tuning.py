"""The recipe that fine-tunes a hub model to write a task's references: `seq2seq` and `o1o2`."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from bench.data import Example, FileTask, Task
from bench.data.base import INFILLING
from bench.data.text import wording
from bench.errors import BenchError, require_int, require_number
from bench.hardware import Hardware, choose_hardware, limit_threads
from bench.hub import short_name
from bench.hub_models import loading
from bench.progress import progress
from bench.storage import hash_json, locked, write_json
from bench.systems.baselines.hub_files import HubFiles
from bench.systems.fine_tuned import (
    FIRST,
    ORIGIN,
    SECOND,
    SEEN,
    SOURCE,
    require_prompt,
    text_key,
)
from bench.training.checkpoint import load_checkpoint, save_checkpoint
from bench.training.descent import descend
from bench.training.hub_student import Encoded, HubStudent, Pair
from bench.training.recipe import Recipe, recipe_folder

log = logging.getLogger(__name__)


_HELD_OUT = ("test", "dev")
_DEV_PAIRS = 128


@dataclass
class FineTuningRecipe(Recipe):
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
    hold_out: Sequence[Task] = ()
    data_dir: str | Path | None = None

    def __post_init__(self) -> None:
        for name in ("steps", "batch_size", "checkpoint_every"):
            require_int(f"recipe.{name}", getattr(self, name), 1)
        require_number("recipe.learning_rate", self.learning_rate, 0, 1)
        if not isinstance(self.hold_out, list | tuple) or not all(
            isinstance(task, Task) for task in (self.task, *self.hold_out)
        ):
            raise BenchError(
                "recipe.task, and each of the list recipe.hold_out, must name a class, as in "
                "{_target_:bench.data.Quora}."
            )
        slots = (FIRST, SECOND) if self.task.kind == INFILLING else (SOURCE,)
        require_prompt("recipe.prompt", self.prompt, *slots)
        if len(self.extra_columns) != 2:
            raise BenchError("recipe.extra_columns must name the source's and the reference's.")

    @property
    def planned_steps(self) -> int:
        return self.steps

    def pretrained_models(self) -> Sequence[str]:
        return [str(self.base)]

    def locate(self, runs_dir: Path, seed: int, hardware: Hardware) -> Path:
        identity = self._identity(HubFiles(str(self.base)), self.pairs(), seed, hardware)
        return recipe_folder(runs_dir, "fine_tuned", identity)

    def is_trained(self, folder: Path) -> bool:
        return (folder / "model" / ORIGIN).is_file()  # It is written last.

    def fetch(self) -> None:
        _ = HubFiles(str(self.base)).fingerprint, self.pairs()

    def pairs(self) -> list[Pair]:
        """Without those that share a text with a test or dev split of `task` or `hold_out`."""
        examples = self.task.examples(self.split, self.data_dir)
        if self.extra is not None:
            source, reference = self.extra_columns
            extra = FileTask(self.extra, source=source, reference=reference).examples()
            if not any(example.references for example in extra):
                raise BenchError(f"{self.extra} has no references in a column '{reference}'.")
            examples = [*examples, *extra]
        others = (e for t in (self.task, *self.hold_out) for e in self._read(t, *_HELD_OUT))
        held_out = {wording(text) for e in others for text in (e.source, *e.references)}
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
        identity = self._identity(files, pairs, seed, hardware)
        folder = recipe_folder(runs_dir, "fine_tuned", identity)
        with locked(folder):
            if not self.is_trained(folder):
                self._train(files, pairs, folder, identity, hardware)
        return folder / "model"

    def _identity(
        self, files: HubFiles, pairs: list[Pair], seed: int, hardware: Hardware
    ) -> dict[str, Any]:
        return {
            **{n: getattr(self, n) for n in ("prompt", "steps", "batch_size", "learning_rate")},
            **{"base": files.fingerprint, "pairs": hash_json(pairs)},
            **{"seed": seed, "precision": hardware.precision},
        }

    def _train(
        self,
        files: HubFiles,
        pairs: list[Pair],
        folder: Path,
        identity: dict[str, Any],
        hardware: Hardware,
    ) -> None:
        student = HubStudent(files, self.prompt, hardware)
        encoded, dev = (
            student.encode(pairs),
            student.encode(_pairs(self._read(self.task, "dev"))[:_DEV_PAIRS]),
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
        keys = sorted({text_key(text) for pair in pairs for text in pair})
        write_json(folder / "model" / SEEN, {"keys": keys}, indent=None)
        seen = min(len(encoded), self.steps * self.batch_size)
        text = f"{seen:,} pairs of {self.task.name}"
        if self.extra is not None:
            text += f" and {Path(self.extra).name}"
        origin = {"base": short_name(files.name), "text": text, "prompt": self.prompt}
        write_json(folder / "model" / ORIGIN, origin)

    def _optimise(
        self, student: HubStudent, pairs: list[Encoded], folder: Path, seed: int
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
                descend(loss, optimizer, self.learning_rate, step, self.steps)
                if step % self.checkpoint_every == 0 or step == self.steps:
                    seconds = time.monotonic() - started
                    save_checkpoint(checkpoint, parameters, optimizer, step, seconds)
                advance()
        return seconds

    def _read(self, task: Task, *splits: str) -> list[Example]:
        known = (split for split in splits if split in task.splits)
        return [example for split in known for example in task.examples(split, self.data_dir)]


def _pairs(examples: list[Example]) -> list[Pair]:
    return [(example.source, reference) for example in examples for reference in example.references]
