"""What every metric offers."""

import copy
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bench.core import failures
from bench.core.component import Component
from bench.core.errors import BenchError
from bench.core.text import fold
from bench.core.validation import check
from bench.data import Example
from bench.english import formatting
from bench.models.files import ModelFiles

Floats = NDArray[np.float64]

SOURCE_SUFFIX = "_source"
#: Of what `measure` does for every metric. Raise it whenever that changes a score.
RULES = 2
RULES_MARK = f"|rules:{RULES}"  # It ends every variant and signature.
#: What `normalize=false` adds to a column, and to the key of a selection by novelty.
RAW_SETTING, RAW_SELECTION = "normalize=False", "+raw"
FOLDED = "characters"  # In a signature, if `normalize` only folds.
_RARE_LETTER = "ŧ"  # Tokenisers take it for a letter, and hardly any text has it.
_version_of = cache(metadata.version)


@dataclass(frozen=True)
class Conditions:
    """What a metric learns from the run, rather than from its own settings."""

    lang: str = "en"
    normalize: bool = True
    device: str = "auto"
    against_source: bool = False
    work_dir: Path | None = None  # Where a metric may keep work that a kill must not lose.

    def words(self, text: str) -> str:
        """As a word-level metric reads it."""
        return formatting.normalize(fold(text), self.lang) if self.normalize else text


class MetricDescription(Component):
    """What a metric says of itself. All of it has a default."""

    needs_references = True
    #: If not, it judges an output on its own.
    needs_source = True
    #: Whether it scores an example's candidates together, as `texts_to_score` joins them.
    needs_candidates = False
    #: For a table's arrow and bold type. With None, a column gets neither.
    higher_is_better: bool | None = None
    #: Whether it measures distance from the source. A failed output is then scored as a copy.
    measures_change = False
    #: For a mean, the best that a failed output can get. None stands for the bad end of 0 to 100.
    worst_score: float | None = None
    #: The languages in which it has a meaning; None for any.
    languages: ClassVar[tuple[str, ...] | None] = None
    #: Whether it takes an output for a restatement of its source, which an infilling is not.
    needs_paraphrases = False
    #: Whether `normalize=true` folds, lower-cases and tokenises the texts that it gets.
    word_level = False
    #: Whether `normalize=true` only folds them, as for a model that reads case and spacing.
    character_level = False
    #: Whether the source can stand in for the references: not if it compares with both.
    has_source_form = True
    #: Whether a run reuses stored statistics with the same signature, rather than recomputing.
    costly = False
    #: Whether another process does its work, so that other metrics are measured meanwhile.
    runs_apart = False
    #: Whether an example's statistics change with the other examples that are scored.
    depends_on_sample = False
    #: The distributions that compute it. The signature gives their versions.
    _libraries: Sequence[str] = ()

    @property
    def settings_prefix(self) -> str:  # type: ignore[override]
        return f"metric.{self.name}."

    @property
    def splits_at_spaces(self) -> bool:
        """If so, it means nothing for a script that has none."""
        return self.word_level and self.settings.get("tokenize") not in ("zh", "char")

    def describe(self) -> dict[str, object]:
        """What the signature must say besides the settings: the variant, a model."""
        return {}

    def versions(self) -> dict[str, str]:
        return {library: _version_of(library) for library in self._libraries}


class Metric(MetricDescription, ABC):
    """A score is `aggregate` of the summed `statistics`, so it resamples cheaply."""

    #: For a metric that is word-level only in part, and calls `conditions.words` for that part.
    _normalizes_itself = False
    #: For a corpus score, on which a wrong output weighs more than an empty one.
    _counts_wrong_words = False

    _asked = Conditions()

    @property
    def conditions(self) -> Conditions:
        return self._asked if self._heeds_normalize else replace(self._asked, normalize=False)

    @abstractmethod
    def statistics(self, outputs: Sequence[str], examples: Sequence[Example]) -> ArrayLike:
        """One number, or one row of numbers, for each output."""

    def aggregate(self, totals: Floats, count: int) -> float:
        """The score of `count` examples whose statistics sum to `totals`. By default, a mean."""
        return float(totals[0] / count)

    def aggregate_one(self, statistics: Floats) -> float:
        """The score of one example on its own."""
        return self.aggregate(statistics, 1)

    def at_worst(self, statistics: Floats, example: Example) -> Floats:
        """A failed output's statistics, from those of the text that stood in for it.

        Override it if the score is not a mean, and an empty output is not its worst case.
        """
        if self.higher_is_better is None or type(self).aggregate is not Metric.aggregate:
            return statistics
        worse, end = (min, 0.0) if self.higher_is_better else (max, 100.0)
        worst = end if self.worst_score is None else self.worst_score
        return np.array([worse(worst, statistics[0]), *statistics[1:]])

    def texts_to_score(
        self, outputs: Sequence[str], candidates: Sequence[Sequence[str]]
    ) -> Sequence[str]:
        """What a run gives to `statistics`: by default, the selected outputs."""
        return outputs

    def remarks(self, totals: Floats) -> dict[str, int]:
        """Counts that a reader of the score should see, by what they count."""
        return {}

    def explain(self, statistics: Floats) -> str:
        """Why one example scored badly, in a few words. The report shows it beside the output."""
        return ""

    def under(self, lang: str = "en", normalize: bool = True, device: str = "auto") -> Self:
        """This metric for a task in `lang`. A run calls it with its own settings."""
        check("normalize", normalize, bool)
        return self._with(replace(self._asked, lang=lang, normalize=normalize, device=device))

    def working_in(self, folder: Path) -> Self:
        """The caller must hold the folder's lock."""
        return self._with(replace(self._asked, work_dir=folder))

    def against_source(self) -> Self:
        """The form `<name>_source`, which has the source as its only reference."""
        if not self.needs_references:
            raise BenchError(f"{self.name} uses no references, so it has no {SOURCE_SUFFIX} form.")
        if not self.has_source_form:
            raise BenchError(f"{self.name} needs both the source and references.")
        metric = self._with(replace(self._asked, against_source=True))
        metric.name, metric.needs_references = self.name + SOURCE_SUFFIX, False
        return metric

    @property
    def variant(self) -> str:
        """Scores compare if and only if their variants are equal.

        Defaults are left out, so that a new setting does not part new scores from stored ones.
        """
        return self._spell(self.changed_settings)

    @property
    def signature(self) -> str:
        edits = filter(None, (ModelFiles(name).local_edits for name in self.pretrained_models()))
        local = {"files": joined} if (joined := "+".join(edits)) else {}
        return self._spell(self.settings | self.versions() | local)

    @property
    def column(self) -> str:
        """The name, with a tag if any setting is not the default."""
        is_raw = self._heeds_normalize and not self.conditions.normalize
        changed = self.changed_settings | ({"normalize": False} if is_raw else {})
        tag = "+".join(f"{key}={value}" for key, value in sorted(changed.items()))
        return f"{self.name}@{tag}" if tag else self.name

    def check(self, examples: Sequence[Example]) -> None:
        """Raise if these examples cannot be scored. A run asks before it generates anything."""
        if reason := self.why_unsuited(examples):
            raise BenchError(reason)

    def why_unsuited(self, examples: Sequence[Example]) -> str | None:
        """Why it has no meaning for these examples. A sweep then leaves its cell blank."""
        if self.languages and self.conditions.lang not in self.languages:
            return (
                f"{self.name} is defined for {' and '.join(self.languages)}, and the task's "
                f"language is '{self.conditions.lang}'."
            )
        lacking = next((example for example in examples if not example.references), None)
        if self.needs_references and lacking:
            other = f" {self.name}{SOURCE_SUFFIX} needs none." if self.has_source_form else ""
            return f"{self.name} needs references, and example {lacking.id} has none.{other}"
        return None

    def measure(self, outputs: Sequence[str], examples: Sequence[Example]) -> Floats:
        """`statistics`, checked, with the worst for each failed output: [examples, statistics]."""
        if isinstance(outputs, str) or not examples or len(outputs) != len(examples):
            given = "one string" if isinstance(outputs, str) else f"{len(outputs)} outputs"
            raise BenchError(f"{self.name} got {given} for {len(examples)} examples.")
        self.check(examples)
        pairs = enumerate(zip(outputs, examples, strict=True))
        failed = [index for index, (output, e) in pairs if has_failed(output, e)]
        outputs, examples = list(map(self._read_text, outputs)), list(map(self._as_read, examples))
        for index in failed:
            outputs[index], examples[index] = self._stand_in(examples[index])
        rows = np.array(self.statistics(outputs, examples), dtype=np.float64)
        if rows.shape[:1] != (len(examples),) or not np.isfinite(rows).all():
            raise BenchError(f"{self.name} must give finite statistics, one row for each example.")
        rows = rows.reshape(len(examples), -1)
        for index in failed:
            rows[index] = self.at_worst(rows[index], examples[index])
        return rows

    def score(self, outputs: Sequence[str], examples: Sequence[Example]) -> float:
        return self.aggregate(self.measure(outputs, examples).sum(0), len(examples))

    def segment_scores(self, outputs: Sequence[str], examples: Sequence[Example]) -> list[float]:
        """The score of each output on its own."""
        return list(map(self.aggregate_one, self.measure(outputs, examples)))

    def _spell(self, details: Mapping[str, object]) -> str:
        facts = {**self.describe(), "revision": self.revision, **self.own_code, **details}
        if self.conditions.against_source:
            facts["against"] = "source"
        if self.conditions.normalize:
            facts["normalize"] = self.conditions.lang if self.word_level else FOLDED
        return "|".join([type(self).__name__, *(f"{k}:{v}" for k, v in facts.items())]) + RULES_MARK

    @property
    def _heeds_normalize(self) -> bool:
        return self.word_level or self.character_level

    def _as_read(self, example: Example) -> Example:
        references = (example.source,) if self.conditions.against_source else example.references
        return replace(
            example,
            source=self._read_text(example.source),
            references=tuple(map(self._read_text, references)),
        )

    def _read_text(self, text: str) -> str:
        if self.word_level and not self._normalizes_itself:
            return self.conditions.words(text)
        return fold(text) if self.conditions.normalize else text

    def _stand_in(self, example: Example) -> tuple[str, Example]:
        """What is measured in place of a failed output."""
        if self.measures_change:
            return example.source, example
        # On raw text, an empty output gets what the reference programs give it.
        if not (self._counts_wrong_words and self.conditions.normalize):
            return "", example
        # Of references that fit equally badly, a metric takes the first.
        references = tuple(sorted(example.references, key=len, reverse=True))
        return wrong_output(example), replace(example, references=references)

    def _with(self, conditions: Conditions) -> Self:
        if conditions == self._asked:
            return self
        metric = copy.copy(self)
        metric._asked = conditions
        return metric


def has_failed(output: str, example: Example) -> bool:
    return failures.has_failed(output, example.source, example.references)


def wrong_output(example: Example) -> str:
    """It matches nothing, and is as long as the source and the longest reference together."""
    longest = max(example.references, key=len, default="")
    return re.sub(r"\S", _RARE_LETTER, f"{example.source} {longest}")
