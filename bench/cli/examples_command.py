"""The verb `examples`: one stored row, example by example, as CSV or JSON lines."""

import sys
from pathlib import Path

from omegaconf import DictConfig

from bench.cli.building import import_users_metrics, runs_dir
from bench.core.errors import BenchError, require_choice
from bench.core.storage import atomic_path
from bench.report.examples import examples_as_csv, examples_as_json_lines, read_examples

_AUTO, _CSV = "auto", "csv"
_WRITERS = {_CSV: examples_as_csv, "jsonl": examples_as_json_lines}


def write_examples(config: DictConfig) -> None:
    if config.row is None:
        raise BenchError("Name a row of the leaderboard, such as row=rd@30.")
    path = None if config.output is None else Path(str(config.output)).expanduser()
    form = _choose_format(config.format, path)
    import_users_metrics()
    examples = read_examples(
        runs_dir(config),
        str(config.row),
        task=None if config.task_name is None else str(config.task_name),
        split=config.split,
        seed=config.seed,
        n=config.limit,
    )
    mark = "\ufeff" if path and form == _CSV else ""  # Excel needs it to read UTF-8.
    content = (mark + _WRITERS[form](examples)).encode("utf-8", "backslashreplace")
    if path:
        try:
            _write_new_file(path, content)
        except OSError as error:
            raise BenchError(f"Cannot write {path}: {error}") from error
        print(path)
    else:
        sys.stdout.buffer.write(content)
        sys.stdout.buffer.flush()


def _choose_format(asked: object, path: Path | None) -> str:
    if (form := require_choice("format", asked, [_AUTO, *_WRITERS])) != _AUTO:
        return form
    ending = path.suffix.lower().removeprefix(".") if path else _CSV
    if ending not in _WRITERS:
        raise BenchError(f"output must name a file that ends in .csv or .jsonl; got '{path}'.")
    return ending


def _write_new_file(path: Path, content: bytes) -> None:
    """A file that is there may be a user's data, or an earlier one of ours with their notes."""
    if path.is_file() and path.read_bytes() == content:
        return
    if path.exists() or path.is_symlink():
        raise BenchError(f"{path} exists, and is left as it is. Set another output=, or delete it.")
    with atomic_path(path) as temporary:
        temporary.write_bytes(content)
