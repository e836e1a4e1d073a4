"""How large a model is, for the label of its row."""

import math
from collections.abc import Collection
from pathlib import Path

from safetensors import SafetensorError, safe_open

from bench.errors import BenchError
from bench.hub import weight_files


def count_parameters(path: Path, without: Collection[str] = ()) -> int:
    """From the header of a safetensors file."""
    try:
        with safe_open(path, "numpy") as file:
            names = set(file.keys()).difference(without)
            return sum(math.prod(file.get_slice(name).get_shape()) for name in names)
    except SafetensorError as error:
        raise BenchError(f"{path} is damaged.") from error


def size_of(model: str) -> str:
    """Of a hub model or a folder. Only safetensors tell their parameters without being loaded."""
    paths = weight_files(model)
    if paths[0].suffix == ".safetensors":
        return in_words(sum(map(count_parameters, paths)))
    return f"{sum(path.stat().st_size for path in paths) / 1e6:,.0f} MB of weights"


def in_words(parameters: int) -> str:
    """`4.1M`, `124M`, `1.6B`."""
    size, unit = next(
        (s, u) for s, u in ((1e9, "B"), (1e6, "M"), (1e3, "k"), (1, "")) if parameters >= s
    )
    return f"{parameters / size:.{int(parameters < 10 * size)}f}{unit}"
