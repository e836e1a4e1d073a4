"""The recipe that fine-tunes a hub model to write a task's references: `seq2seq` and `o1o2`."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.optim import AdamW

from bench.core.errors import BenchError, require_int, require_number
from bench.core.hardware import Hardware
from bench.core.storage import hash_json, write_json
from bench.core.text import wording
from bench.data import Example, FileTask, Task
from bench.data.base import INFILLING
from bench.models.files import ORIGIN, SEEN, ModelFiles, loading
from bench.systems.fine_tuned import FIRST, SECOND, SOURCE, require_prompt, text_key
from bench.training.hub_student import Encoded, HubStudent, Pair
from bench.training.loop import Loop
from bench.training.recipe import RECORD, Recipe

log = logging.getLogger(__name__)


_HELD_OUT = ("test", "dev")
_DEV_PAIRS = 128


@dataclass
class FineTuningRecipe(Recipe):
    """The settings are described in `conf/recipe/seq2seq.yaml`."""

    name = "fine_tuned"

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
    extra_label: str | None = None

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

    def pretrained_models(self) -> Sequence[str]:
        return [str(self.base)]

    def is_trained(self, folder: Path) -> bool:
        return (folder / "model" / ORIGIN).is_file()  # It is written last.

    def fetch(self) -> None:
        _ = ModelFiles(self.base).everything, self.pairs()

    def pairs(self) -> list[Pair]:
        """Without those that share a text with a test or dev split of `task` or `hold_out`."""
        examples = self.task.examples(self.split, self.data_dir)
        if self.extra is not None:
            source, reference = self.extra_columns
            task = FileTask(self.extra, source=source, reference=reference, label=self.extra_label)
            extra = task.examples()
            for doubt in task.doubts():
                advice = doubt.advice.replace("task.label", "recipe.extra_label")
                log.warning("%s: %s. %s", self.extra, doubt.summary, advice)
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

    @cached_property
    def _pairs(self) -> list[Pair]:
        return self.pairs()

    def _identity(self, runs_dir: Path) -> dict[str, Any]:
        files, is_infilling = ModelFiles(self.base), self.task.kind == INFILLING
        if bool(files.config.get("is_encoder_decoder")) == is_infilling:
            wanted = "a causal model" if is_infilling else "an encoder-decoder"
            raise BenchError(
                f"For {self.task.kind}, recipe.base must be {wanted}; got '{self.base}'."
            )
        settings = {n: getattr(self, n) for n in ("prompt", "steps", "batch_size", "learning_rate")}
        return settings | {"base": files.fingerprint, "pairs": hash_json(self._pairs)}

    def _train(self, folder: Path, identity: dict[str, Any], hardware: Hardware) -> None:
        if self.is_trained(folder):
            return
        files, pairs = ModelFiles(self.base), self._pairs
        student = HubStudent(files, self.prompt, hardware)
        encoded = student.encode(pairs)
        dev = student.encode(_pairs(self._read(self.task, "dev"))[:_DEV_PAIRS])
        before = student.mean_loss(dev, self.batch_size)
        seconds = self._optimise(student, encoded, folder, identity["seed"])
        after = student.mean_loss(dev, self.batch_size)
        if dev:
            log.info("Loss on %d dev pairs: %.3f before, %.3f after", len(dev), before, after)
        with loading(files.name):
            student.model.save_pretrained(folder / "model")
            student.tokenizer.save_pretrained(folder / "model")
        record = {"recipe": identity, "seconds": round(seconds), "dev_loss": [before, after]}
        write_json(folder / RECORD, record)
        keys = sorted({text_key(text) for pair in pairs for text in pair})
        write_json(folder / "model" / SEEN, {"keys": keys}, indent=None)
        seen = min(len(encoded), self.steps * self.batch_size)
        text = f"{seen:,} pairs of {self.task.name}"
        if self.extra is not None:
            text += f" and {Path(self.extra).name}"
        origin = {"base": files.short_name, "text": text, "prompt": self.prompt}
        write_json(folder / "model" / ORIGIN, origin)

    def _optimise(
        self, student: HubStudent, pairs: list[Encoded], folder: Path, seed: int
    ) -> float:
        parameters = {n: p for n, p in student.model.named_parameters() if p.requires_grad}
        optimizer = AdamW(parameters.values(), weight_decay=0.0, fused=True)
        loop = Loop(folder, parameters, optimizer, self.steps, self.checkpoint_every)
        rng = np.random.default_rng(seed)
        epochs = math.ceil(self.steps * self.batch_size / len(pairs))
        order = np.concatenate([rng.permutation(len(pairs)) for _ in range(epochs)])

        def take_step(step: int) -> None:
            torch.manual_seed(int(hash_json([seed, step])[:15], 16))  # Dropout, on resuming.
            batch = order[(step - 1) * self.batch_size : step * self.batch_size]
            loss = student.loss([pairs[index] for index in batch])
            loop.descend(loss, loop.rate(self.learning_rate, step))

        student.model.train()
        return loop.run(take_step)

    def _read(self, task: Task, *splits: str) -> list[Example]:
        known = (split for split in splits if split in task.splits)
        return [example for split in known for example in task.examples(split, self.data_dir)]


def _pairs(examples: list[Example]) -> list[Pair]:
    return [(example.source, reference) for example in examples for reference in example.references]
