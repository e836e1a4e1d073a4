"""The training loop: updates, validation, early stopping, and checkpoints to resume from."""

import logging
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from bench.errors import BenchError, require_choice, require_int, require_number
from bench.hardware import autocast
from bench.progress import progress
from bench.storage import atomic_path, read_json, write_json
from bench.systems.paravmf.checkpoint import Checkpoint
from bench.systems.paravmf.transformer import pad
from bench.training.checkpoint import load_checkpoint, read_progress, save_checkpoint
from bench.training.paravmf.batches import Batch, Batches
from bench.training.paravmf.processes import Processes

log = logging.getLogger(__name__)

Losses = dict[str, float]  # `step`, and the mean loss of a token in each set.

_WATCHED = "autoencoding"  # The paper's criterion for early stopping.


@dataclass
class Schedule:
    """The settings are described in `conf/recipe/paravmf.yaml`."""

    steps: int
    batch_tokens: int
    batches_per_step: int
    optimizer: str
    learning_rate: float
    warm_up: int
    weight_decay: float
    clip: float
    validate_every: int
    patience: int | None

    def __post_init__(self) -> None:
        for name in ("steps", "batch_tokens", "batches_per_step", "validate_every"):
            require_int(f"recipe.schedule.{name}", getattr(self, name), 1)
        require_int("recipe.schedule.warm_up", self.warm_up, 0)
        require_int("recipe.schedule.patience", 1 if self.patience is None else self.patience, 1)
        require_choice("optimizer", self.optimizer, ("radam", "adam"))
        for name, most in (("learning_rate", 1), ("weight_decay", 1), ("clip", 10**6)):
            require_number(f"recipe.schedule.{name}", getattr(self, name), 0, most)

    def build_optimizer(self, parameters: list[torch.nn.Parameter]) -> torch.optim.Optimizer:
        decay = self.weight_decay
        if self.optimizer == "adam":
            return torch.optim.Adam(parameters, eps=1e-9, weight_decay=decay, fused=True)
        return torch.optim.RAdam(
            parameters,
            betas=(0.9, 0.9995),
            eps=1e-9,
            weight_decay=decay,
            decoupled_weight_decay=True,
        )

    def rate(self, step: int) -> float:
        """A linear warm-up, then a linear fall to zero."""
        falling = (self.steps - step + 1) / max(self.steps - self.warm_up, 1)
        return self.learning_rate * min(step / max(self.warm_up, 1), falling, 1)


class Trainer:
    def __init__(
        self,
        checkpoint: Checkpoint,
        schedule: Schedule,
        folder: Path,
        processes: Processes,
        seed: int,
    ) -> None:
        self._checkpoint, self._schedule, self._folder = checkpoint, schedule, folder
        self._processes, self._seed, self._device = processes, seed, processes.hardware.device
        self._model = checkpoint.model.to(self._device)
        self._parameters = dict(self._model.named_parameters())
        self._optimizer = schedule.build_optimizer(list(self._parameters.values()))

    def run(self, training: Batches, validation: dict[str, Batches]) -> None:
        """Leaves the last model in `model/`; or with `patience`, the best."""
        state, steps = self._folder / "checkpoint.safetensors", self._schedule.steps
        done, seconds = load_checkpoint(state, self._parameters, self._optimizer)
        stored = read_json(self._folder / "losses.json")["losses"] if done else []
        history: list[Losses] = [losses for losses in stored if losses["step"] <= done]
        started, recent = time.monotonic() - seconds, []
        log.info(
            "Training in %s, from step %d of %d; an epoch is %d batches",
            self._folder,
            done,
            steps,
            len(training),
        )
        with progress("training", steps, done, bar=self._processes.is_first) as advance:
            for step in range(done + 1, steps + 1):
                if _has_stalled(history, self._schedule):
                    log.info("Stopped early: the %s loss no longer falls.", _WATCHED)
                    break
                recent.append(self._update(training, step))
                if step % self._schedule.validate_every == 0 or step == steps:
                    losses = {name: self._validate(batches) for name, batches in validation.items()}
                    history.append({"step": step, "training": float(np.mean(recent)), **losses})
                    recent.clear()
                    if self._processes.is_first:
                        self._record(history)
                        save_checkpoint(
                            state,
                            self._parameters,
                            self._optimizer,
                            step,
                            time.monotonic() - started,
                        )
                advance()

    def _update(self, training: Batches, step: int) -> float:
        """Processes share a step's batches, so that their number does not change the result."""
        count = self._schedule.batches_per_step
        numbers = range((step - 1) * count, step * count)
        totals = torch.zeros(2, dtype=torch.float64, device=self._device)
        self._model.train()
        for parameter in self._parameters.values():
            parameter.grad = (
                torch.zeros_like(parameter) if parameter.grad is None else parameter.grad.zero_()
            )
        for number in numbers[self._processes.rank :: self._processes.count]:
            torch.manual_seed(int(np.random.default_rng([self._seed, number]).integers(2**62)))
            loss, tokens = self._loss(training[number])
            loss.backward()
            totals += torch.stack([loss.detach().double(), totals.new_tensor(tokens)])
        gradients = [p.grad for p in self._parameters.values() if p.grad is not None]
        self._processes.add_up([totals, *gradients])
        if not totals.isfinite().all():
            raise BenchError(f"Diverged at step {step}; lower recipe.schedule.learning_rate.")
        for gradient in gradients:
            gradient /= totals[1]
        torch.nn.utils.clip_grad_norm_(self._parameters.values(), self._schedule.clip)
        self._optimizer.param_groups[0]["lr"] = self._schedule.rate(step)
        self._optimizer.step()
        return float(totals[0] / totals[1])

    @torch.no_grad()
    def _validate(self, batches: Batches) -> float:
        self._model.eval()
        totals = torch.zeros(2, dtype=torch.float64, device=self._device)
        for number in range(self._processes.rank, len(batches), self._processes.count):
            loss, tokens = self._loss(batches[number])
            totals += totals.new_tensor([float(loss), tokens])
        self._processes.add_up([totals])
        return float(totals[0] / totals[1])

    def _loss(self, batch: Batch) -> tuple[torch.Tensor, int]:
        sources, targets = batch
        with autocast(self._processes.hardware):
            loss = self._model(pad(sources, self._device), pad(targets, self._device))
        return loss, sum(len(target) - 1 for target in targets)

    def _record(self, history: list[Losses]) -> None:
        """Before the checkpoint, so that a kill in between only repeats this."""
        if self._schedule.patience is None or _since_best(history) == 0:
            self._checkpoint.save(self._folder / "model")
        write_json(self._folder / "losses.json", {"losses": history})
        _plot(history, self._folder / "losses.png")
        log.info(", ".join(f"{name} {round(value, 3)}" for name, value in history[-1].items()))


def has_ended(folder: Path, schedule: Schedule) -> bool:
    done = read_progress(folder)[0]
    stored = read_json(folder / "losses.json")["losses"] if done else []
    return done >= schedule.steps or _has_stalled(
        [s for s in stored if s["step"] <= done], schedule
    )


def _has_stalled(history: list[Losses], schedule: Schedule) -> bool:
    return bool(schedule.patience and history and _since_best(history) >= schedule.patience)


def _since_best(history: list[Losses]) -> int:
    return len(history) - 1 - int(np.argmin([losses[_WATCHED] for losses in history]))


def _plot(history: list[Losses], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.subplots()
    for name in list(history[0])[1:]:
        label = name if name == "training" else f"held-out {name}"
        axes.plot(
            [each["step"] for each in history], [each[name] for each in history], ".-", label=label
        )
    axes.set(xlabel="step", ylabel="loss of a token")
    axes.legend()
    with atomic_path(path) as temporary:
        figure.savefig(temporary, format="png")
