"""One safetensors file holding all that training needs to go on: weights, optimiser and step."""

from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import nn

from bench.errors import BenchError
from bench.storage import atomic_path

CHECKPOINT_FORMAT = "1"


def save_checkpoint(
    path: Path,
    parameters: dict[str, nn.Parameter],
    optimizer: torch.optim.Optimizer,
    step: int,
    seconds: float,
) -> None:
    tensors = {}
    for name, parameter in parameters.items():
        tensors[f"value/{name}"] = parameter.detach()
        tensors |= {f"{kind}/{name}": state for kind, state in optimizer.state[parameter].items()}
    metadata = {"format": CHECKPOINT_FORMAT, "step": str(step), "seconds": str(seconds)}
    with atomic_path(path) as temporary:
        save_file(tensors, temporary, metadata)


def read_progress(folder: Path) -> tuple[int, float]:
    """The steps done in a recipe's folder, and the seconds they took."""
    if not (path := folder / "checkpoint.safetensors").exists():
        return 0, 0.0
    try:
        with safe_open(path, "pt") as file:
            return int(file.metadata()["step"]), float(file.metadata()["seconds"])
    except SafetensorError as error:
        raise BenchError(f"{path} is damaged ({error}). Delete it to start again.") from error


def load_checkpoint(
    path: Path, parameters: dict[str, nn.Parameter], optimizer: torch.optim.Optimizer
) -> tuple[int, float]:
    """Restore weights and optimiser in place; return the steps done and the seconds they took."""
    if not path.exists():
        return 0, 0.0
    states: dict[str, dict[str, torch.Tensor]] = {name: {} for name in parameters}
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata()
            if metadata["format"] != CHECKPOINT_FORMAT:
                raise BenchError(f"{path} is from a newer paraphrase-bench; upgrade to resume it.")
            for key in file.keys():  # noqa: SIM118 (not a dictionary)
                kind, name = key.split("/", 1)
                states[name][kind] = file.get_tensor(key)
    except SafetensorError as error:
        raise BenchError(f"{path} is damaged ({error}). Delete it to start again.") from error
    with torch.no_grad():
        for name, parameter in parameters.items():
            parameter.copy_(states[name].pop("value"))
    optimizer.load_state_dict(optimizer.state_dict() | {"state": dict(enumerate(states.values()))})
    return int(metadata["step"]), float(metadata["seconds"])
