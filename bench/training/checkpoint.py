"""One safetensors file holding all that training needs to go on: weights, optimiser and step."""

from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import nn

from bench.core.errors import BenchError
from bench.core.storage import atomic_path

CHECKPOINT_FORMAT = "1"
_FILE = "checkpoint.safetensors"


def save_checkpoint(
    folder: Path,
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
    with atomic_path(folder / _FILE) as temporary:
        save_file(tensors, temporary, metadata)


def read_progress(folder: Path) -> tuple[int, float]:
    """The steps done in a recipe's folder, and the seconds they took."""
    if not (path := folder / _FILE).exists():
        return 0, 0.0
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata()
    except SafetensorError as error:
        raise BenchError(f"{path} is damaged ({error}). Delete it to start again.") from error
    if metadata["format"] != CHECKPOINT_FORMAT:
        raise BenchError(f"{path} is from a newer paraphrase-bench; upgrade to resume it.")
    return int(metadata["step"]), float(metadata["seconds"])


def load_checkpoint(
    folder: Path, parameters: dict[str, nn.Parameter], optimizer: torch.optim.Optimizer
) -> tuple[int, float]:
    """Restore weights and optimiser in place, and return `read_progress`."""
    if not (progress := read_progress(folder))[0]:
        return progress
    states: dict[str, dict[str, torch.Tensor]] = {name: {} for name in parameters}
    for key, tensor in load_file(folder / _FILE).items():
        kind, name = key.split("/", 1)
        states[name][kind] = tensor.clone()  # Windows cannot replace a file that is still mapped.
    with torch.no_grad():
        for name, parameter in parameters.items():
            parameter.copy_(states[name].pop("value"))
    optimizer.load_state_dict(optimizer.state_dict() | {"state": dict(enumerate(states.values()))})
    return progress
