"""The changes of `rd_plus`, each of which can be turned off. Tuned on Quora's dev split."""

from dataclasses import dataclass

from bench.core.errors import require_bool, require_int, require_number
from bench.systems.base import require_beam
from bench.systems.reflective.settings import Settings

_MOST_RETRIES = 2
_FRAME_TOKENS = 32  # At most, in the words around a restated source.
_OF_CONTEXTS = (
    *("contexts", "context_length", "context_top_p", "allow_copy"),
    *("weight_steps", "weight_rate", "kept_contexts", "min_weight"),
)
_OF_SAMPLING = ("entropy", "samples", "keep_fragments")
_RANGES = {"copy_cost": (0, 100), "word_cost": (0, 100), "max_bleu": (1, 100)}


@dataclass(frozen=True, kw_only=True)
class PlusSettings(Settings):
    as_sentence: bool = True  # The models read the source with a capital and a final mark.
    restate: bool = True  # Contexts restate the source, in place of sampled ones.
    beam: int = 20  # 0 samples, as the paper does.
    copy_cost: float = 1.0  # In nats, for a pair of words that the search copies.
    word_cost: float = 4.0  # In nats, for a content word that is dropped. Other changes cost less.
    keep_facts: bool = True
    max_bleu: float | None = 70.0  # Against the source. None lets even a copy pass.
    predict_source: bool = True  # The ranking, in place of Equation 3.
    retries: int = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("as_sentence", "restate", "keep_facts", "predict_source"):
            require_bool(f"system.{name}", getattr(self, name))
        require_beam(self.beam, minimum=0)
        require_int("system.retries", self.retries, 0, _MOST_RETRIES)
        for name, (low, high) in _RANGES.items():
            if name != "max_bleu" or self.max_bleu is not None:
                number = require_number(f"system.{name}", getattr(self, name), low, high)
                object.__setattr__(self, name, number)

    def changed_in_vain(self) -> list[str]:
        """The paper's settings that were changed, though their stage is replaced."""
        unused = [*(_OF_CONTEXTS if self.restate else ()), *(_OF_SAMPLING if self.beam else ())]
        if self.restate and self.beam:
            unused.append("static_shapes")
        return [name for name in unused if getattr(self, name) != getattr(Settings, name)]

    @property
    def longest_sequence(self) -> int:
        restated = self.max_source_tokens + _FRAME_TOKENS
        longer = restated - self.context_length if self.restate or self.predict_source else 0
        return super().longest_sequence + max(0, longer)
