"""The verb `list`: every system, task, metric, recipe and experiment, with a line on each."""

from pathlib import Path

import yaml
from hydra.core.global_hydra import GlobalHydra
from omegaconf import DictConfig

from bench.cli.display import show_text

_GROUPS = ("system", "task", "metric", "recipe", "experiment")


def list_choices(_: DictConfig) -> None:
    loader, lines = GlobalHydra.instance().config_loader(), []
    folders = [
        Path(source.path) if source.scheme() == "file" else Path(__file__).parents[1] / "conf"
        for source in loader.get_sources()
        if source.scheme() == "file" or source.path == "bench.conf"
    ]
    for group in _GROUPS:
        names = loader.get_group_options(group)
        width = max(map(len, names))
        lines += ["", f"{group}s:"]
        for name in names:
            paths = (folder / group / f"{name}.yaml" for folder in folders)
            path = next((path for path in paths if path.is_file()), None)
            lines.append(f"  {name:<{width}}  {_summary(path) if path else ''}".rstrip())
    show_text("\n".join(lines[1:]))


def _summary(path: Path) -> str:
    """An experiment's title; or else the comment that opens the file."""
    text = path.read_text(encoding="utf-8-sig")
    if path.parent.name == "experiment" and (title := (yaml.safe_load(text) or {}).get("title")):
        return str(title)
    first = text.partition("\n")[0]
    return first[1:].strip() if first.startswith("#") and "@package" not in first else ""
