"""Which of two systems is better at equal novelty: a table, and a sentence for each task."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from bench.metrics.bootstrap import (
    SIGNIFICANCE,
    Difference,
    Paired,
    paired_bootstrap,
    paired_bootstraps,
)
from bench.report.tables.equal_novelty import (
    EQUAL_WITHIN,
    JUDGED,
    METRICS,
    NOVELTY,
    Match,
    Side,
    is_equal,
    match_tables,
)
from bench.report.tables.layout import DIFFERENCE, P_VALUE, SYSTEM, Cell, Line, Section
from bench.store.status import Status
from bench.store.table_plan import TablePlan

_SECONDS = "seconds"
METHOD = (
    "In each table, the two systems' rows that are nearest in novelty are taken. If those differ "
    f"by more than {EQUAL_WITHIN} points, the sources on which the more novel row is furthest "
    "ahead are left out until the gap closes, and then likewise in a pool. Novelty alone decides, "
    "on these same sources, and is equal in total, not source by source. Other rows are for scale, "
    "at their own novelty. The table's p-values and intervals are of each paired test alone. A "
    "winner is named by a p that is corrected for all the tests at equal novelty, by Holm's method."
)


@dataclass(frozen=True)
class Verdict:
    section: Section
    sentences: list[str]
    matches: list[Match]


def verdict(plan: TablePlan, sections: Sequence[Section]) -> Verdict:
    matches = match_tables(plan, sections)
    gaps = _test_together([match for match in matches if match.is_equal])
    sentences = [_sentence(match, gaps.get(match.name)) for match in matches]
    covered = {table for match in matches for table in match.pairs}
    if lacking := [table.name for table in plan.tables if table.name not in covered]:
        sentences.append(
            f"Left out, as a row lacks a score or has a warning: {', '.join(lacking)}."
        )
    columns: dict[str, bool | None] = {NOVELTY: None}
    for metric in JUDGED:
        columns |= {metric: True, f"{P_VALUE}@{metric}": None}
    lines = [line for match in matches for block in _blocks(match) for line in _lines(*block)]
    notes = [*sentences, METHOD, *_details(matches, sections)]
    section = Section("verdict", {}, columns | {_SECONDS: False}, lines, notes)
    return Verdict(section, sentences, matches)


def _paired(sides: list[Side], metric: str) -> Paired:
    a, b = sides[:2]
    return a.metrics[metric], a.statistics[metric], b.statistics[metric]


def _test_together(matches: Sequence[Match]) -> dict[str, dict[str, Difference]]:
    """By match, and then by metric."""
    pairs = {f"{x.name}: {metric}": _paired(x.equal, metric) for x in matches for metric in JUDGED}
    tested = paired_bootstraps(pairs)
    return {x.name: {metric: tested[f"{x.name}: {metric}"] for metric in JUDGED} for x in matches}


def _blocks(match: Match) -> Iterator[tuple[str, list[Side]]]:
    """Where sources were left out, all of them are shown too."""
    if match.is_equal:
        yield match.name, match.equal
    if not match.is_equal or match.equal[0].n < match.whole[0].n:
        how = "all sources" if is_equal(*match.whole[:2]) else "unequal novelty"
        yield f"{match.name} ({how})", match.whole


def _lines(block: str, sides: list[Side]) -> Iterator[Line]:
    for side in sides:
        cells = {metric: side.cell(metric) for metric in METRICS}
        if seconds := _seconds(side):
            cells[_SECONDS] = Cell(seconds)
        yield Line(f"{block}: {side.name}", SYSTEM, "", side.n, 1, cells, runs=side.runs)
    a, b = sides[:2]
    line = Line(f"{block}: {a.system} minus {b.system}", DIFFERENCE, "", a.n, 1)
    for metric in METRICS:
        gap = paired_bootstrap(*_paired(sides, metric))
        is_tested = not math.isnan(gap.p)
        line.cells[metric] = Cell(gap.a - gap.b, (gap.low, gap.high) if is_tested else None)
        if is_tested and metric in JUDGED:
            line.cells[f"{P_VALUE}@{metric}"] = Cell(gap.p_alone)
    yield line


def _sentence(match: Match, gaps: dict[str, Difference] | None) -> str:
    tables = "" if [*match.pairs] == [match.name] else f" ({', '.join(match.pairs)})"
    a, b = (match.equal if gaps else match.whole)[:2]
    rows = f"{a.name} against {b.name}"
    novelty = f"{a.score(NOVELTY):.1f} and {b.score(NOVELTY):.1f}"
    if not gaps:
        return f"On {match.name}{tables}, {rows} has no verdict: their novelties are {novelty}."
    total = match.whole[0].n
    sources = f"{total}" if a.n == total else f"{a.n} of {total}"
    findings = "; ".join(_finding(metric, gap, a, b) for metric, gap in gaps.items())
    ours, theirs = _seconds(a), _seconds(b)
    cost = f" A source takes {ours:.2f} against {theirs:.2f} seconds." if ours and theirs else ""
    where = f"On {match.name}{tables}, {rows}, at a novelty of {novelty} on {sources} sources"
    return f"{where}: {findings}.{cost}"


def _finding(metric: str, gap: Difference, a: Side, b: Side) -> str:
    scores = f"{gap.a:.1f} against {gap.b:.1f}"
    if math.isnan(gap.p):
        return f"too few to test {metric} ({scores})"
    evidence = f"({scores}, corrected p = {gap.p:.3f})"
    if gap.p >= SIGNIFICANCE:
        return f"no significant gap in {metric} {evidence}"
    return f"{a.system if gap.a > gap.b else b.system} is ahead in {metric} {evidence}"


def _timings(side: Side) -> list[Status]:
    """A run without a precision ran no model here, so its time says nothing."""
    return [run.folder.read_status() for run in side.runs if run.identity.precision]


def _seconds(side: Side) -> float | None:
    seconds = [each for status in _timings(side) if (each := status.seconds_per_example)]
    return fmean(seconds) if len(seconds) == len(side.runs) else None


def _details(matches: Sequence[Match], sections: Sequence[Section]) -> Iterator[str]:
    for match in (each for each in matches if len(each.pairs) > 1):
        kept = match.count_kept()
        pairs = (
            f"{table}, {a.name} and {b.name} on {kept[table]} of {a.n} sources"
            for table, (a, b) in match.pairs.items()
        )
        yield f"Pooled in {match.name}: {'; '.join(pairs)}."
    if timed := [each for match in matches for side in match.whole for each in _timings(side)]:
        yield (
            f"Seconds are those that each run recorded ({Status().plus(*timed).hardware}), for "
            "all of a source's candidates and without a critic. The runs were not timed side by "
            "side, so trust only a large ratio."
        )
    if any(line.runs[1:] for section in sections for line in section.lines):
        yield "This table is of the first seed alone."
