"""Who won: the rows of a split, ranked on the examples that they share."""

import math
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Self

from bench.core.errors import BenchError, unknown_name
from bench.core.stored import Stored, read_if_there, write
from bench.metrics import bootstrap
from bench.metrics.base import Floats
from bench.metrics.names import metric_of, standard_metrics
from bench.report.listed import LeaderboardRow
from bench.report.matching import Cut, cheap_metrics
from bench.report.notes import last_used

RANKINGS, AUTO = "leaderboards", "auto"
_PREFERRED = "quality"
_CHOICE, _MATCHED = "choice.json", ".matched"
_MORE_THAN_A_TRIAL = 30  # Examples.
_OF_THE_JUDGE = (_PREFERRED, "meaning", "fluency", "reworded")

Sizes = list[LeaderboardRow]  # One run and selection, at each n that was scored. The longest last.


class _Choice(Stored):
    rank_by: str = AUTO


@dataclass
class Standing:
    cut: Cut
    column: str  # What its group is ranked by.
    shown: list[str]  # The columns that its group shows.
    is_main: bool  # Whether its group is the split's ranking, and not one for a row's own size.
    longest: int  # The most examples that its run and selection were scored on.
    rank: int | None = None  # None for a control, and if outdated, doubted or without the score.
    rivals: int = 0  # How many have a rank.
    leader: str = ""
    p: float | None = None  # Against the leader, corrected for the number of rows.
    beats_controls: bool | None = None
    notes: list[str] = field(default_factory=list)  # On what could not be tested.

    @property
    def row(self) -> LeaderboardRow:
        return self.cut.row

    @property
    def is_behind(self) -> bool | None:
        return None if self.p is None else self.p < bootstrap.SIGNIFICANCE

    @property
    def verdict(self) -> str:
        """Of one that has a rank."""
        parts = [f"ranks {self.rank} of {self.rivals} by {self.column}"]
        if self.rank != 1 and self.is_behind is not None:
            parts.append(f"{'' if self.is_behind else 'not '}significantly behind {self.leader}")
        if self.beats_controls is not None:
            parts.append(f"{'beats' if self.beats_controls else 'does not beat'} every control")
        return "; ".join(parts)


Group = list[Standing]  # Rows on the same examples, from the best down.


@dataclass(frozen=True)
class _Measured:
    """A row's score and its resamples, signed so that more is better."""

    standing: Standing
    value: float
    samples: Floats

    def lead_over(self, other: Self) -> tuple[float, Floats]:
        return bootstrap.gap_between(self.value, other.value), self.samples - other.samples


def choose_metric(root: Path, rank_by: str, rows: Sequence[LeaderboardRow]) -> None:
    """It holds for all later commands, since each run writes the ranking anew."""
    names = {name for row in rows for c in row.directions for name in (c, metric_of(c))}
    if rank_by not in (AUTO, *names):
        raise unknown_name("metric to rank by", rank_by, [AUTO, *names])
    write(root / RANKINGS / _CHOICE, _Choice(rank_by=rank_by))


def rank_rows(root: Path, rows: Sequence[LeaderboardRow]) -> list[Group]:
    """The split with the most rows comes first.

    A split's main group is followed by one for each other size that some of its rows have.
    """
    chosen = (read_if_there(root / RANKINGS / _CHOICE, _Choice) or _Choice()).rank_by
    splits: dict[object, dict[str, Sizes]] = defaultdict(lambda: defaultdict(list))
    for row in sorted(rows, key=lambda row: row.stored.n):
        split = tuple(value for name, value in row.examples.items() if name != "n")
        splits[split][row.stored.address].append(row)
    ordered = sorted(splits.values(), key=len, reverse=True)
    kept_in = root / RANKINGS / _MATCHED
    return [group for split in ordered for group in _groups([*split.values()], chosen, kept_in)]


def _groups(runs: list[Sizes], chosen: str, kept_in: Path) -> Iterator[Group]:
    longest = [sizes[-1] for sizes in runs]
    shared = _shared_size(longest)
    for n in [shared, *sorted({row.stored.n for row in longest} - {shared}, reverse=True)]:
        covering = [[row for row in sizes if row.stored.n >= n] for sizes in runs]
        covering = list(filter(None, covering))
        served = [sizes for sizes in covering if n in (shared, sizes[-1].stored.n)]
        if not any(_competes(sizes[-1]) for sizes in served):
            covering = served  # They get no rank, so they need no rivals.
        rows = [row for sizes in covering for row in sizes]
        column = _column(rows, [row for sizes in served for row in sizes], chosen)
        best = [_best_scored(sizes, column) for sizes in covering]
        shown = _shown_columns(best, column)
        cheap = cheap_metrics(rows, [column, *shown])
        standings = [
            Standing(Cut(row, n, cheap, kept_in), column, shown, n == shared, sizes[-1].stored.n)
            for row, sizes in zip(best, covering, strict=True)
        ]
        higher = next((row.directions[column] for row in rows if column in row.directions), True)
        yield _rank_group(standings, 1 if higher else -1)


def _shared_size(rows: list[LeaderboardRow]) -> int:
    """That of most published rows, or else of most rows; less, if all the user's own have less."""
    rows = list(filter(_is_sound, rows)) or rows
    published = [row.stored.n for row in rows if row.stored.publication]
    beyond_trials = [row.stored.n for row in rows if row.stored.n >= _MORE_THAN_A_TRIAL]
    sizes = published or beyond_trials or [max(row.stored.n for row in rows)]
    usual = max(sorted(set(sizes)), key=sizes.count)
    own = max((row.stored.n for row in rows if row.is_own), default=0)
    return own if _MORE_THAN_A_TRIAL <= own < usual else usual


def _best_scored(sizes: Sizes, column: str) -> LeaderboardRow:
    """Of equals, the shortest."""
    return max(sizes, key=lambda row: (column in row.directions, len(row.directions)))


def _column(rows: list[LeaderboardRow], served: list[LeaderboardRow], chosen: str) -> str:
    """The chosen one; else `quality`; else the first of those that most rows have.

    The user's own rows decide, so that what is published never leaves them without a rank.
    """
    if column := _variant(chosen, rows):
        return column
    deciding = [row for row in served if row.is_own and _is_sound(row) and row.directions] or served
    counts = Counter(column for row in deciding for column in row.directions)
    column = _variant(_PREFERRED, deciding) or max(counts, key=counts.__getitem__, default="")
    usual = metric_of(column)
    return usual if cheap_metrics(rows, [usual]) else column


def _variant(name: str, rows: list[LeaderboardRow]) -> str | None:
    """The column of that name. Else of its variants, such as two judges', the one used last."""
    columns = dict.fromkeys(column for row in rows for column in row.directions)

    def when_used(column: str) -> datetime:
        return max(last_used(row.stored.folder) for row in rows if column in row.scores)

    if name in columns:
        return name
    variants = [column for column in columns if metric_of(column) == name]
    return max(variants, key=when_used) if variants[1:] else next(iter(variants), None)


def _shown_columns(rows: list[LeaderboardRow], ranked_by: str) -> list[str]:
    """One variant of each standard metric that any row has, and whatever else all of them have."""
    has_references = any(metric_of(c) in ("sari", "bleu") for row in rows for c in row.directions)
    names = dict.fromkeys([*_OF_THE_JUDGE, *standard_metrics(has_references)])
    standard = (
        ranked_by if name == metric_of(ranked_by) else _variant(name, rows) for name in names
    )
    common = [c for c in rows[0].directions if all(c in row.directions for row in rows)]
    return [*filter(None, standard), *(c for c in common if metric_of(c) not in names)]


def _is_sound(row: LeaderboardRow) -> bool:
    return not (row.is_outdated or row.stored.summary.open_warnings)


def _competes(row: LeaderboardRow) -> bool:
    return _is_sound(row) and not row.stored.manifest.control


def _rank_group(standings: list[Standing], sign: int) -> Group:
    values = [sign * float(each.cut.value(each.column) or math.nan) for each in standings]
    merits = [-math.inf if math.isnan(value) else value for value in values]
    ordered = sorted(zip(merits, standings, strict=True), key=lambda pair: pair[0], reverse=True)
    scored = [(merit, s) for merit, s in ordered if merit > -math.inf and _is_sound(s.row)]
    systems = [(merit, each) for merit, each in scored if _competes(each.row)]
    rising = sorted(merit for merit, _ in systems)
    for merit, each in systems:
        each.rank = 1 + len(rising) - bisect_right(rising, merit)
        each.rivals, each.leader = len(systems), systems[0][1].row.cells["system"]
    if systems and len(scored) > 1 and standings[0].cut.n >= bootstrap.FEWEST_TO_TEST:
        measured = list(filter(None, (_measure(each, sign) for _, each in scored)))
        tricks = {each.row.cells["system"] for each in standings if _is_trick(each.row)}
        _test_against_leader([each for each in measured if each.standing.rank])
        _test_against_tricks(measured, tricks)
    return [each for _, each in ordered]


def _is_trick(row: LeaderboardRow) -> bool:
    """`reference` shows what a person gets, and need not be beaten."""
    return row.stored.manifest.control and row.stored.identity.kind != "Reference"


def _test_against_leader(systems: list[_Measured]) -> None:
    if systems and systems[0].standing.rank == 1:
        gaps = [systems[0].lead_over(other) for other in systems[1:]]
        for each, p in zip(systems, [1.0, *bootstrap.corrected_p_values(gaps)], strict=True):
            each.standing.p = p


def _test_against_tricks(measured: list[_Measured], names: set[str]) -> None:
    """A system must pass every one of these tests, so they need no correction."""
    tricks = [each for each in measured if _is_trick(each.standing.row)]
    untested = sorted(names - {each.standing.row.cells["system"] for each in tricks})
    # Most controls are the same with every seed.
    distinct = {(each.value, each.samples.tobytes()): each for each in tricks}.values()
    for system in (each for each in measured if each.standing.rank):
        leads = map(system.lead_over, distinct)
        if not all(
            gap > 0 and bootstrap.p_value(gap, gaps) < bootstrap.SIGNIFICANCE for gap, gaps in leads
        ):
            system.standing.beats_controls = False
        elif untested:
            system.standing.notes.append(f"not tested against {', '.join(untested)}")
        elif tricks:
            system.standing.beats_controls = True


def _measure(standing: Standing, sign: int) -> _Measured | None:
    try:
        value, samples = standing.cut.resampled(standing.column)
    except BenchError as error:
        standing.notes.append(f"not tested: {error}")
        return None
    return _Measured(standing, sign * value, sign * samples)
