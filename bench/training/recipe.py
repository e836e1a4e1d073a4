"""What every recipe of the suite offers, besides `train`."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bench.hardware import Hardware
from bench.storage import hash_json


class Recipe(ABC):
    @property
    @abstractmethod
    def planned_steps(self) -> int:
        """In the unit that its checkpoints count."""

    @abstractmethod
    def locate(self, runs_dir: Path, seed: int, hardware: Hardware) -> Path | None:
        """The folder that `train` would work in; None if earlier work has yet to decide it."""

    def is_trained(self, folder: Path) -> bool:
        return (folder / "training.json").is_file()

    def pretrained_models(self) -> Sequence[str]:
        """The hub names or folders that it will read."""
        return ()


def recipe_folder(runs_dir: str | Path, name: str, identity: dict[str, Any]) -> Path:
    """`identity` is all that changes what is made there."""
    return Path(runs_dir) / "train" / f"{name}-{hash_json(identity)[:10]}"
