"""The recipe that teaches a RoBERTa or a GPT-2 to write right to left."""

import logging
import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from bench.errors import BenchError, require_int, require_number
from bench.hardware import Hardware, autocast, choose_hardware, limit_threads
from bench.hub import require_file
from bench.progress import progress
from bench.storage import hash_file, locked, write_json
from bench.systems.lm.vocabulary import Vocabulary
from bench.training.checkpoint import load_checkpoint, save_checkpoint
from bench.training.corpus import Corpus, hold_out, read_documents
from bench.training.descent import descend
from bench.training.evaluation import WINDOW, evaluate, evaluation_windows
from bench.training.recipe import Recipe, recipe_folder
from bench.training.students import Gpt2, Student, load_student
from bench.training.windows import WindowMix, WindowSampler

log = logging.getLogger(__name__)

_MONITORED_WINDOWS = 32


@dataclass
class BackwardLMRecipe(Recipe):
    """The settings are described in `conf/recipe/backward_lm.yaml`."""

    texts: str | Sequence[str | Mapping[str, Any]]
    base: str
    forward: str
    rank: int
    steps: int
    learning_rate: float
    batch_tokens: int
    window_lengths: Sequence[int]
    title_share: float
    repeat_share: float
    exclude: str | None
    test_text: str | None
    test_windows: int
    checkpoint_every: int

    def __post_init__(self) -> None:
        for name in ("steps", "batch_tokens", "test_windows", "checkpoint_every"):
            require_int(f"recipe.{name}", getattr(self, name), 1)
        require_int("recipe.rank", self.rank, 0)
        for name in ("learning_rate", "title_share", "repeat_share"):
            require_number(f"recipe.{name}", getattr(self, name), 0, 1)
        if not isinstance(self.window_lengths, Sequence) or not self.window_lengths:
            raise BenchError("recipe.window_lengths must be a list, such as [80,128].")
        for length in self.window_lengths:
            require_int("Each of recipe.window_lengths", length, 8)
        try:
            re.compile(self.exclude or "")
        except (re.error, TypeError) as error:
            raise BenchError(f"recipe.exclude is not a regular expression: {error}.") from error

    def train(
        self, runs_dir: str | Path, seed: int = 0, device: str = "auto", precision: str = "auto"
    ) -> Path:
        """Train, or go on from the last checkpoint. Returns the model's folder."""
        hardware = choose_hardware(device, precision)
        limit_threads()
        vocabulary = Vocabulary(self.forward)
        identity = self._identity(vocabulary, seed, hardware)
        folder = recipe_folder(runs_dir, "backward_lm", identity)
        with locked(folder):
            torch.manual_seed(seed)
            student = load_student(self.base, vocabulary, self.rank, hardware.dtype)
            if max(WINDOW, *self.window_lengths) > student.max_tokens:
                raise BenchError(f"'{self.base}' reads windows of {student.max_tokens} at most.")
            sampler, tests = self._load_texts(vocabulary)
            student.to(hardware.device)
            seconds = self._optimise(student, sampler, tests, folder, seed, hardware)
            student.export(folder / "model")
            scores = self._compare(student, tests, hardware)
            record = {"recipe": identity, "seconds": round(seconds), "scores": scores}
            write_json(folder / "training.json", record)
        return folder / "model"

    @property
    def planned_steps(self) -> int:
        return self.steps

    def pretrained_models(self) -> Sequence[str]:
        return [self.forward, self.base]

    def locate(self, runs_dir: Path, seed: int, hardware: Hardware) -> Path:
        identity = self._identity(Vocabulary(self.forward), seed, hardware)
        return recipe_folder(runs_dir, "backward_lm", identity)

    def fetch(self) -> None:
        """Download the models, for a machine with no network."""
        for model in (self.forward, self.base):
            _ = Vocabulary(model).fingerprint
            for name in ("config.json", "model.safetensors"):
                require_file(model, name)

    def _weighted_paths(self) -> list[tuple[Path, float | None]]:
        entries = self.texts if isinstance(self.texts, list | tuple) else [self.texts]
        paths: list[tuple[Path, float | None]] = []
        for entry in entries:
            if not isinstance(entry, Mapping):
                paths.append((Path(str(entry)).expanduser(), None))
            elif set(entry) == {"path", "weight"}:
                weight = require_number("The weight of a text", entry["weight"], 1e-9, 1e9)
                paths.append((Path(entry["path"]).expanduser(), weight))
            else:
                raise BenchError(f"recipe.texts takes paths or {{path, weight}}; got {entry}.")
        if len({weight is None for _, weight in paths}) != 1:
            raise BenchError("recipe.texts needs one file or more, with weights on all or none.")
        for path, _ in paths:
            if not path.is_file():
                raise BenchError(f"No such file: {path}. Name your text with recipe.texts=FILE.")
        return paths

    def _identity(self, vocabulary: Vocabulary, seed: int, hardware: Hardware) -> dict[str, Any]:
        """All that changes the weights, with contents in place of paths."""
        unimportant = ("forward", "test_text", "test_windows", "checkpoint_every")
        return {name: value for name, value in asdict(self).items() if name not in unimportant} | {
            "texts": [[hash_file(path), weight] for path, weight in self._weighted_paths()],
            "base": hash_file(require_file(self.base, "model.safetensors")),
            "vocabulary": vocabulary.fingerprint,
            "seed": seed,
            "precision": hardware.precision,
        }

    def _load_texts(self, vocabulary: Vocabulary) -> tuple[WindowSampler, dict[str, Tensor]]:
        corpora, weights, held_out = [], [], []
        for path, weight in self._weighted_paths():
            training, kept_back = hold_out(read_documents(path, self.exclude))
            corpora.append(Corpus(training, vocabulary))
            weights.append(weight or len(corpora[-1].ids))
            held_out += kept_back
            log.info("%s: %d tokens to train on", path.name, len(corpora[-1].ids))
        tests = {"held_out": held_out} if held_out else {}
        if self.test_text:
            tests["test_text"] = read_documents(Path(self.test_text).expanduser())
        if not tests:
            log.warning("Too little text to hold any out; set recipe.test_text to get scores.")
        mix = WindowMix(self.window_lengths, self.batch_tokens, self.title_share, self.repeat_share)
        return WindowSampler(corpora, weights, vocabulary, mix), {
            name: evaluation_windows(Corpus(documents, vocabulary), self.test_windows)
            for name, documents in tests.items()
        }

    def _optimise(
        self,
        student: Student,
        sampler: WindowSampler,
        tests: dict[str, Tensor],
        folder: Path,
        seed: int,
        hardware: Hardware,
    ) -> float:
        parameters, checkpoint = student.trainable(), folder / "checkpoint.safetensors"
        optimizer = torch.optim.AdamW(
            parameters.values(), betas=(0.9, 0.98), weight_decay=0.0, fused=True
        )
        done, seconds = load_checkpoint(checkpoint, parameters, optimizer)
        log.info("Training in %s, from step %d of %d", folder, done, self.steps)
        started = time.monotonic() - seconds
        with progress("backward_lm", self.steps, done) as advance:
            for step in range(done + 1, self.steps + 1):
                ids = torch.from_numpy(sampler.batch(seed, step)).flip(1).to(hardware.device)
                with autocast(hardware):
                    loss = student(ids).mean()
                descend(loss, optimizer, self.learning_rate, step, self.steps)
                if step % self.checkpoint_every == 0 or step == self.steps:
                    seconds = time.monotonic() - started
                    save_checkpoint(checkpoint, parameters, optimizer, step, seconds)
                    if "held_out" in tests:
                        windows = tests["held_out"][:_MONITORED_WINDOWS].flip(1)
                        log.info("step %d: %s", step, _show(evaluate(student, windows, hardware)))
                advance()
        return seconds

    def _compare(
        self, student: Student, tests: dict[str, Tensor], hardware: Hardware
    ) -> dict[str, Any]:
        """The student beside the forward model, which is run in float32, on the same windows."""
        forward, exact = (
            Gpt2(self.forward).to(hardware.device),
            Hardware(hardware.device, "float32"),
        )
        scores = {}
        for name, windows in tests.items():
            ours = evaluate(student, windows.flip(1), hardware)
            theirs = evaluate(forward, windows, exact)
            log.info("%s: backward %s; forward %s", name, _show(ours), _show(theirs))
            scores[name] = {"windows": len(windows), "backward": ours, "forward": theirs}
        return scores


def _show(scores: dict[str, float]) -> str:
    return ", ".join(f"{name} {value:.3f}" for name, value in scores.items())
