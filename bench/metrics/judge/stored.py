"""A judge's folder: two adapters, and `judge.json`, which names its models and weighs them."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from bench.core.errors import BenchError
from bench.core.storage import atomic_path, hash_json, read_json, write_json
from bench.models.files import ModelFiles, hash_unchanged

JUDGE_FORMAT = 1
BUNDLED = Path(__file__).parents[2] / "weights" / "judge"
_CONFIG = "judge.json"
_ADAPTERS = {"meaning": "meaning.safetensors", "fluency": "fluency.safetensors"}


@dataclass(frozen=True)
class Scale:
    """A score is 100 · sigmoid(weights · evidence + bias), and 50 passes."""

    weights: list[float]
    bias: float


@dataclass(frozen=True)
class StoredJudge:
    folder: Path
    models: dict[str, str]  # `base` and `embedder`.
    hashes: dict[str, str]  # Of their weights.
    meaning: Scale
    fluency: Scale

    @property
    def adapters(self) -> dict[str, Path]:
        return {question: self.folder / name for question, name in _ADAPTERS.items()}

    @property
    def fingerprint(self) -> str:
        """Of all that makes its scores, since it holds the hashes of the two models."""
        scales = [asdict(self.meaning), asdict(self.fluency)]
        return hash_json([self.hashes, scales, *map(hash_unchanged, self.adapters.values())])[:12]

    def check_models(self) -> None:
        for role, name in self.models.items():
            if ModelFiles(name).short_hash != self.hashes[role]:
                raise BenchError(f"The judge was trained on other weights than '{name}' now has.")

    def save(self, adapters: Mapping[str, dict[str, Any]]) -> None:
        from safetensors.torch import save_file

        for question, path in self.adapters.items():
            with atomic_path(path) as temporary:
                save_file(adapters[question], temporary)
        config = {key: value for key, value in asdict(self).items() if key != "folder"}
        write_json(self.folder / _CONFIG, {"format": JUDGE_FORMAT} | config)


def read_judge(name: str) -> StoredJudge:
    """`bundled`, or a folder that `recipe=judge` made."""
    folder = BUNDLED if name == "bundled" else Path(name).expanduser()
    for file in (_CONFIG, *_ADAPTERS.values()):
        if not (folder / file).is_file():
            raise BenchError(f"{folder} is not a judge: it has no {file}.")
    config = read_json(folder / _CONFIG)
    try:
        if config["format"] != JUDGE_FORMAT:
            raise BenchError(f"{folder} is from a newer paraphrase-bench; upgrade to use it.")
        scales = (Scale(**config[question]) for question in _ADAPTERS)
        return StoredJudge(folder, config["models"], config["hashes"], *scales)
    except (KeyError, TypeError) as error:
        raise BenchError(f"{folder / _CONFIG} is damaged ({error!r}).") from error
