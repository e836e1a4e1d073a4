"""A paragraph of methods for an experiment's tables, and the BibTeX entries that it cites."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import yaml

import bench.data
from bench.core.stored import Damaged
from bench.metrics import bootstrap
from bench.metrics.base import SOURCE_SUFFIX
from bench.metrics.names import metric_of
from bench.report.comparison import MEANING
from bench.report.rows import StoredRow
from bench.report.tables.escaping import prose
from bench.report.tables.formats import heading
from bench.report.tables.latex import SUITE, explain_selections
from bench.report.tables.layout import CONTROL, PAPER, Line, Section
from bench.selection import critic
from bench.store.identity import our_class
from bench.store.scores import OLD
from bench.version import __version__

_LIBRARIES = (SUITE, "torch", "transformers")  # Those that bear on outputs.
_OVER_SEEDS = "A row with several seeds shows their mean."
_WITH_THRESHOLDS = (
    "A table with a threshold keeps only the examples on which all its rows reach that score."
)


@cache
def citations() -> dict[str, Any]:
    return dict(yaml.safe_load(Path(__file__).with_name("citations.yaml").read_bytes()))


@cache
def references() -> dict[str, str]:
    """Each entry, by its key."""
    text = Path(__file__).with_name("references.bib").read_text(encoding="utf-8")
    return {entry[1]: entry[0] for entry in re.finditer(r"(?ms)^@\w+\{(.*?),.*?^\}\n", text)}


def as_methods(sections: list[Section], of_verdict: str = "") -> str:
    """`of_verdict` says how two systems were compared at equal novelty, if any were."""
    lines = [line for section in sections for line in section.lines]
    runs = [run for line in lines for run in line.runs]
    systems = [line for line in lines if line.runs and line.kind != CONTROL]
    ours = [line for line in systems if not line.runs[0].manifest.is_users]
    controls = [prose(line.name) for line in lines if line.runs and line.kind == CONTROL]
    metrics, signatures = _metrics(sections)
    sentences = [
        _sentence(f"We evaluate with {SUITE} {__version__} on ", _examples(sections), "; "),
        _sentence("The systems are ", _grouped(systems, _method), "; "),
        _sentence("Their models: ", _grouped(filter(lambda x: x.model, systems), _model), "; "),
        _sentence("Not every system ran on all of these: ", _on_less_data(systems, lines), "; "),
        *map(prose, explain_selections(lines)),
        _sentence("As controls we use ", controls),
        _sentence("Rows marked (paper) are from ", map(_paper, sections), "; "),
        *_generation(runs),
        _sentence("Revisions and precisions: ", _grouped(_told_apart(ours), _revision), "; "),
        _OVER_SEEDS if any(len(line.runs) > 1 for line in lines) else "",
        _WITH_THRESHOLDS if any("threshold" in section.facts for section in sections) else "",
        _sentence("We report ", metrics)
        + _sentence(r"\footnote{\raggedright Signatures: ", signatures, "; ", ".}"),
        f"Intervals are the middle 95\\% of {bootstrap.RESAMPLES:,} bootstrap resamples of the "
        "examples, drawn with a fixed seed. Systems are compared on the same resamples, by a "
        "two-sided test that is not corrected for the number of rows.",
        of_verdict and prose(f"For the verdict, novelty is made equal. {of_verdict}"),
    ]
    head = r"% Needs \usepackage{natbib}, and the entries of table.bib."
    return "\n".join([head, r"\begin{sloppypar}", *filter(None, sentences), r"\end{sloppypar}", ""])


def as_bibliography(methods: str) -> str:
    # A user's text has its backslashes and braces escaped, so it cites nothing.
    keys = {key for keys in re.findall(r"\\citep\{(.*?)\}", methods) for key in keys.split(",")}
    return "\n".join(references()[key] for key in sorted(keys))


def _sentence(start: str, parts: Iterable[str], between: str = ", ", end: str = ".") -> str:
    """Empty if there are no parts. Each is said once."""
    *first, last = list(dict.fromkeys(filter(None, parts))) or [""]
    final = " and " if between == ", " else between
    return last and start + final.join(filter(None, [between.join(first), last])) + end


def _cited(text: str, keys: Iterable[str]) -> str:
    joined = ",".join(dict.fromkeys(keys))
    return prose(text) + (joined and rf" \citep{{{joined}}}")


def _mentioned(text: str) -> list[str]:
    return [key for pattern, key in citations()["mentions"].items() if re.search(pattern, text)]


def _examples(sections: list[Section]) -> Iterator[str]:
    """Tasks of which the same part is used are named together."""
    tasks = defaultdict(list)
    for section in sections:
        if not (run := next((run for line in section.lines for run in line.runs), None)):
            continue
        task, kind = run.identity, None
        with suppress(Damaged):  # Its scores are whole, so the task goes by its name.
            kind = our_class(run.folder.read_config().task.get("_target_"), bench.data)
        name, *keys = citations()["tasks"].get(kind and kind.__name__, [task.task])
        part = f"the first {run.n:,} examples of the {task.split} split ({task.lang}) of "
        tasks[part].append(_cited(name, keys))
    return (_sentence(f"{prose(part.strip())} ", names, end="") for part, names in tasks.items())


def _data_of(line: Line, among: list[Line]) -> str:
    """Its task, with whatever tells its examples from other rows' of that task."""

    def facts(run: StoredRow) -> tuple[str, ...]:
        return run.identity.split, run.identity.lang, f"n = {run.n:,}"

    own, task = facts(line.runs[0]), line.runs[0].identity.task
    others = [facts(x.runs[0]) for x in among if x.runs and x.runs[0].identity.task == task]
    telling = [fact for i, fact in enumerate(own) if any(other[i] != fact for other in others)]
    return f"{task} ({', '.join(telling)})" if telling else task


def _on_less_data(systems: list[Line], lines: list[Line]) -> Iterator[str]:
    every, used = {_data_of(line, lines) for line in lines if line.runs}, defaultdict(list)
    for line in systems:
        used[line.system].append(_data_of(line, lines))
    for name, some in used.items():
        if set(some) != every:
            yield _sentence(f"{prose(name)} ran on ", map(prose, some), end=" only")


def _told_apart(lines: list[Line]) -> Iterator[Line]:
    """A row that was made in several ways is named with its data each time."""
    for line in lines:
        is_mixed = any(x.name == line.name and _revision(x) != _revision(line) for x in lines)
        yield replace(line, name=f"{line.system} on {_data_of(line, lines)}") if is_mixed else line


def _grouped(lines: Iterable[Line], describe: Callable[[Line], str]) -> Iterator[str]:
    """The rows that one description fits are named together."""
    names = defaultdict(list)
    for line in lines:
        names[describe(line)].append(prose(line.name))
    return (_sentence("", some, end=about and f" ({about})") for about, some in names.items())


def _method(line: Line) -> str:
    run = line.runs[0]
    name, *keys = citations()["systems"].get(run.identity.kind, [""])
    return "" if run.manifest.is_users else _cited(name, keys)


def _model(line: Line) -> str:
    manifest = line.runs[0].manifest
    keys = [] if manifest.is_users else _mentioned(manifest.model)
    return _cited(line.model, (key for key in keys if key not in _method(line)))


def _revision(line: Line) -> str:
    run = line.runs[0]
    chose = critic.revision_of(run.summary.chosen_by)
    facts = [str(run.identity.revision), run.identity.precision, chose and f"critic {chose}"]
    return prose(", ".join(map(str, filter(None, facts))))


def _paper(section: Section) -> str:
    names = " ".join(line.name for line in section.lines if line.kind == PAPER)
    source, systems = section.source, _mentioned(names)
    cited = _cited(source, _mentioned(source))
    return f"{cited}, {_cited('with its baselines', systems)}" if systems else cited


def _generation(runs: Sequence[StoredRow]) -> Iterator[str]:
    """A user's own outputs were made in ways that the suite cannot know."""
    ours = [run for run in runs if not run.manifest.is_users and not run.manifest.control]
    versions = defaultdict(set)
    for run in ours:
        with suppress(Damaged):
            for environment in run.folder.read_status().environments:
                for library in environment.versions.keys() & _LIBRARIES:
                    versions[library].add(environment.versions[library])
    shipped = sum(bool(run.publication) for run in ours)
    share = "" if shipped == len(ours) else "in part "
    yield f"The suite's outputs are {share}those that it ships." if shipped else ""
    used = [f"{n} {' or '.join(sorted(versions[n]))}" for n in _LIBRARIES if n in versions]
    yield _sentence("Its systems ran under ", map(prose, used))
    seeds = sorted({run.identity.seed for run in runs if run.identity.kind != "Outputs"})
    yield _sentence("The seeds are " if seeds[1:] else "The seed is ", map(str, seeds))


def _metrics(sections: Sequence[Section]) -> tuple[list[str], list[str]]:
    """Their names with citations, and their signatures."""
    names, signatures = [], []
    for section in sections:
        runs = [run for line in section.lines for run in line.runs]
        filled = [c for c in section.columns if any(c in line.cells for line in section.lines)]
        if "threshold" in section.facts:
            filled += [c for r in runs[:1] for c in r.summary.metrics if metric_of(c) == MEANING]
        for label in filled:
            column, name = label.removesuffix(OLD), heading(label, None)
            scored = [r for r in runs if column in r.summary.metrics and r.label(column) == label]
            scores = [run.score(column) for run in scored]
            is_users = any(s.metric and not s.metric.kind.startswith("bench.") for s in scores)
            keys = citations()["metrics"].get(metric_of(column).removesuffix(SOURCE_SUFFIX))
            if is_users or keys is None:
                names.append(prose(name))
            else:
                names.append(_cited(name if keys else f"the suite's own {name}", keys))
            signatures += [prose(f"{name}: {score.signature}") for score in scores]
    return names, signatures
