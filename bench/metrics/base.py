"""What every metric offers."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bench.core.component import Component
from bench.core.errors import BenchError, require_bool
from bench.data import Example
from bench.metrics import formatting
from bench.models.files import ModelFiles

Floats = NDArray[np.float64]

SOURCE_SUFFIX = "_source"


@dataclass(frozen=True)
class Conditions:
    """What a metric learns from the run, rather than from its own settings."""

    lang: str = "en"
    normalize: bool = False
    device: str = "auto"
    against_source: bool = False
    work_dir: Path | None = None  # Where a metric may keep work that a kill must not lose.

    def words(self, text: str) -> str:
        """As a word-level metric reads it."""
        return formatting.normalize(text, self.lang) if self.normalize else text


class MetricDescription(Component):
    """What a metric says of itself. All of it has a default."""

    needs_references = True
    #: If not, it judges an output on its own.
    needs_source = True
    #: Whether it scores an example's candidates together, as `texts_to_score` joins them.
    needs_candidates = False
    #: For a table's arrow and bold type. With None, a column gets neither.
    higher_is_better: bool | None = None
    #: Whether it measures distance from the source, of which an empty output has the most.
    measures_change = False
    #: The languages in which it has a meaning; None for any.
    languages: ClassVar[tuple[str, ...] | None] = None
    #: Whether it takes an output for a restatement of its source, which an infilling is not.
    needs_paraphrases = False
    #: Whether `normalize=true` applies to the texts that it gets.
    word_level = False
    #: Whether the source can stand in for the references: not if it compares with both.
    has_source_form = True
    #: Whether a run reuses stored statistics with the same signature, rather than recomputing.
    costly = False
    #: Whether an example's statistics change with the other examples that are scored.
    depends_on_sample = False

    @property
    def splits_at_spaces(self) -> bool:
        """If so, it means nothing for a script that has none."""
        return self.word_level and self.settings.get("tokenize") not in ("zh", "char")

    def describe(self) -> dict[str, object]:
        """What the signature must say besides the settings: the variant, a model."""
        return {}

    def versions(self) -> dict[str, str]:
        """The libraries that compute it, for the signature."""
        return {}


class Metric(MetricDescription, ABC):
    """A score is `aggregate` of the summed `statistics`, so it resamples cheaply."""

    #: For a metric that is word-level only in part, and calls `_words` for that part.
    _normalizes_itself = False

    conditions = Conditions()

    @abstractmethod
    def statistics(self, outputs: Sequence[str], examples: Sequence[Example]) -> ArrayLike:
        """One number, or one row of numbers, for each output."""

    def aggregate(self, totals: Floats, count: int) -> float:
        """The score of `count` examples whose statistics sum to `totals`. By default, a mean."""
        return float(totals[0] / count)

    def aggregate_one(self, statistics: Floats) -> float:
        """The score of one example on its own."""
        return self.aggregate(statistics, 1)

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

    def under(self, lang: str = "en", normalize: bool = False, device: str = "auto") -> Self:
        """This metric for a task in `lang`. A run calls it with its own settings."""
        normalize = require_bool("normalize", normalize) and self.word_level
        return self._with(replace(self.conditions, lang=lang, normalize=normalize, device=device))

    def working_in(self, folder: Path) -> Self:
        """The caller must hold the folder's lock."""
        return self._with(replace(self.conditions, work_dir=folder))

    def against_source(self) -> Self:
        """The form `<name>_source`, which has the source as its only reference."""
        if not self.needs_references:
            raise BenchError(f"{self.name} uses no references, so it has no {SOURCE_SUFFIX} form.")
        if not self.has_source_form:
            raise BenchError(f"{self.name} needs both the source and references.")
        metric = self._with(replace(self.conditions, against_source=True))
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
        changed = self.changed_settings | ({"normalize": True} if self.conditions.normalize else {})
        tag = "+".join(f"{key}={value}" for key, value in sorted(changed.items()))
        return f"{self.name}@{tag}" if tag else self.name

    def check(self, examples: Sequence[Example]) -> None:
        """Raise if these examples cannot be scored. A run asks before it generates anything."""
        if self.languages and self.conditions.lang not in self.languages:
            raise BenchError(
                f"{self.name} is defined for {' and '.join(self.languages)}, and the task's "
                f"language is '{self.conditions.lang}'."
            )
        lacking = next((example for example in examples if not example.references), None)
        if self.needs_references and lacking:
            other = f" {self.name}{SOURCE_SUFFIX} needs none." if self.has_source_form else ""
            raise BenchError(
                f"{self.name} needs references, and example {lacking.id} has none.{other}"
            )

    def measure(self, outputs: Sequence[str], examples: Sequence[Example]) -> Floats:
        """`statistics`, checked: [examples, statistics]."""
        if isinstance(outputs, str) or not examples or len(outputs) != len(examples):
            given = "one string" if isinstance(outputs, str) else f"{len(outputs)} outputs"
            raise BenchError(f"{self.name} got {given} for {len(examples)} examples.")
        self.check(examples)
        if self.conditions.against_source:
            examples = [replace(example, references=(example.source,)) for example in examples]
        if self.conditions.normalize and not self._normalizes_itself:
            words, outputs = self._words, list(map(self._words, outputs))
            examples = [
                Example(e.id, words(e.source), tuple(map(words, e.references))) for e in examples
            ]
        rows = np.asarray(self.statistics(outputs, examples), dtype=np.float64)
        if rows.shape[:1] != (len(examples),) or not np.isfinite(rows).all():
            raise BenchError(f"{self.name} must give finite statistics, one row for each example.")
        return rows.reshape(len(examples), -1)

    def score(self, outputs: Sequence[str], examples: Sequence[Example]) -> float:
        return self.aggregate(self.measure(outputs, examples).sum(0), len(examples))

    def segment_scores(self, outputs: Sequence[str], examples: Sequence[Example]) -> list[float]:
        """The score of each output on its own."""
        return list(map(self.aggregate_one, self.measure(outputs, examples)))

    def _spell(self, details: Mapping[str, object]) -> str:
        facts = {**self.describe(), "revision": self.revision, **details}
        if self.conditions.against_source:
            facts["against"] = "source"
        if self.conditions.normalize:
            facts["normalize"] = self.conditions.lang
        return "|".join([type(self).__name__, *(f"{k}:{v}" for k, v in facts.items())])

    def _with(self, conditions: Conditions) -> Self:
        if conditions == self.conditions:
            return self
        metric = copy.copy(self)
        metric.conditions = conditions
        return metric

    def _words(self, text: str) -> str:
        return self.conditions.words(text)
