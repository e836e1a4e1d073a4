"""What the metrics that run one pretrained model share."""

from abc import abstractmethod
from collections.abc import Sequence

from bench.core.hardware import Hardware, exact_hardware
from bench.data import Example
from bench.metrics.base import Floats, Metric
from bench.models.files import ModelFiles

CUT = "cut to the model's window"


class ModelMetric(Metric):
    """An example's statistics are its score, and whether any of its texts was cut."""

    higher_is_better = True
    character_level = True
    costly = True
    _name: str  # The model's.

    @abstractmethod
    def _model(self) -> object:
        """Loaded once, whichever metrics ask. Import torch only in here."""

    def pretrained_models(self) -> Sequence[str]:
        return [self._name]

    def check(self, examples: Sequence[Example]) -> None:
        super().check(examples)
        self._model()

    def remarks(self, totals: Floats) -> dict[str, int]:
        return {CUT: round(totals[1])}

    @property
    def _hardware(self) -> Hardware:
        return exact_hardware(self.conditions.device)

    @property
    def _tag(self) -> str:
        """For the signature."""
        return f"{self._name}#{ModelFiles(self._name).short_hash}"
