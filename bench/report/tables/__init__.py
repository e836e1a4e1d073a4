"""An experiment's tables, in `<runs_dir>/tables/<name>/`."""

import logging
import shutil
from collections.abc import Mapping
from contextlib import suppress
from datetime import date
from pathlib import Path

from bench.core.storage import atomic_path, hash_json, locked, safe_name, write_text
from bench.core.stored import Damaged, passing_over
from bench.report.tables.across import across
from bench.report.tables.building import build_sections
from bench.report.tables.formats import as_markdown, as_spreadsheet
from bench.report.tables.latex import as_latex
from bench.report.tables.layout import Section
from bench.report.tables.methods import as_bibliography, as_methods
from bench.report.tables.short import shorten
from bench.report.tables.verdict import METHOD, verdict
from bench.store.study import rates_by_row
from bench.store.table_plan import PLAN, TablePlan

log = logging.getLogger(__name__)

_INCOMPLETE, _EARLIER = "incomplete", "earlier"
_FIGURE = "svg"


def write_tables(root: Path, plan: TablePlan) -> dict[str, Path]:
    """Store the plan, and return the table's file in each format."""
    folder = root / "tables" / safe_name(plan.name)
    with locked(folder):
        texts = _render_plan(root, plan)
        if plan.has_failures and _is_whole(folder):
            folder = folder / _INCOMPLETE
            log.warning("A row failed, so the last whole table stays, and this one goes beside it.")
        else:
            shutil.rmtree(folder / _INCOMPLETE, ignore_errors=True)
            _keep_earlier(folder, texts)
        paths = _write(folder, texts)
        plan.save(folder)
    return paths


def write_sections(root: Path, name: str, title: str, sections: list[Section]) -> dict[str, Path]:
    """A table that comes from no run folders, and so has no plan."""
    with locked(folder := root / "tables" / safe_name(name)):
        texts = _as_data(title, sections) | {"tex": as_latex(title, sections)}
        _keep_earlier(folder, texts)
        return _write(folder, texts)


def rebuild_tables(root: Path) -> list[Path]:
    """Those of every stored plan. A damaged one is passed over."""
    paths: list[Path] = []
    for folder in sorted(path.parent for path in root.glob(f"tables/*/{PLAN}")):
        with passing_over(f"Not rebuilt: {folder}"), locked(folder):
            plan = TablePlan.load(folder)
            paths += _write(folder, _render_plan(root, plan)).values()
    return paths


def _is_whole(folder: Path) -> bool:
    with suppress(Damaged):
        return not TablePlan.load(folder).has_failures
    return False


def sections_of(root: Path, plan: TablePlan) -> list[Section]:
    rates = rates_by_row(root)
    return [section for table in plan.tables for section in build_sections(root, table, rates)]


def _render_plan(root: Path, plan: TablePlan) -> dict[str, str]:
    sections, is_full = sections_of(root, plan), plan.latex.full
    printed = sections if is_full else [shorten(section, plan.latex) for section in sections]
    found = verdict(plan, sections) if plan.versus else None
    methods = as_methods(printed, METHOD if found else "")
    first = [found.section] if found else []
    texts = _as_data(plan.title, first + _with_summary(plan, sections)) | {
        "tex": as_latex(plan.title, first + _with_summary(plan, printed), with_models=is_full),
        "methods.tex": methods,
        "bib": as_bibliography(methods),
    }
    if found and found.matches:
        from bench.report.tables.figure import verdict_figure  # Matplotlib is slow to import.

        texts[_FIGURE] = verdict_figure(found.matches)
    return texts


def _with_summary(plan: TablePlan, sections: list[Section]) -> list[Section]:
    spanned = [each for each in sections if each.name in (plan.across_tables or [each.name])]
    return [across(spanned, plan.across), *sections] if plan.across else sections


def _as_data(title: str, sections: list[Section]) -> dict[str, str]:
    return {"csv": as_spreadsheet(title, sections), "md": as_markdown(title, sections)}


def _write(folder: Path, texts: Mapping[str, str]) -> dict[str, Path]:
    paths = {suffix: folder / f"table.{suffix}" for suffix in texts}
    for suffix, text in texts.items():
        write_text(paths[suffix], text)
    if _FIGURE not in texts:  # It would be that of an earlier table.
        (folder / f"table.{_FIGURE}").unlink(missing_ok=True)
    return paths


def _keep_earlier(folder: Path, texts: Mapping[str, str]) -> None:
    """Copy aside the table that these would replace, unless it is the same."""
    stored = {path: path.read_bytes() for path in sorted(folder.glob("table.*"))}
    new = {folder / f"table.{suffix}": text.encode() for suffix, text in texts.items()}
    if all(stored.get(path, content) == content for path, content in new.items()):
        return
    day = date.fromtimestamp(max(path.stat().st_mtime for path in stored))
    copy = folder / _EARLIER / f"{day}-{hash_json([each.hex() for each in stored.values()])[:8]}"
    for path in [*stored, *folder.glob(PLAN)]:
        with atomic_path(copy / path.name) as temporary:
            shutil.copyfile(path, temporary)
    log.info("The table that this one replaces is kept in %s", copy)
