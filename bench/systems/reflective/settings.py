"""The settings of Reflective Decoding. The defaults are the paper's for paraphrasing (Table 3)."""

from dataclasses import dataclass

from bench.core.errors import require_bool, require_int, require_number

_RANGES = {
    "context_top_p": (0.001, 1),
    "min_weight": (0, 1),
    "weight_rate": (0, 100),
    "entropy": (0, 10_000),
}
# Table 3's other column. S is empty, so `extra_length` is the whole length of a sample.
FOR_INFILLING = {
    "contexts": 50,
    "context_top_p": 0.9,
    "entropy": 6.0,
    "samples": 20,
    "extra_length": 20,
}


@dataclass(frozen=True, kw_only=True)
class Settings:
    contexts: int = 80  # n_c, on each side
    context_length: int = 50  # len_c
    context_top_p: float = 0.7  # p_c
    allow_copy: bool = False  # Whether to keep contexts that quote the source.
    weight_steps: int = 160
    weight_rate: float = 0.1
    kept_contexts: int = 6  # k_c
    min_weight: float = 0.05
    entropy: float = 4.0  # h_sample, in nats
    samples: int = 30  # n_s, in each direction
    extra_length: int = 5  # len_s - len(S)
    keep_fragments: bool = False  # Ours: the authors keep them.
    max_source_tokens: int = 100  # Ours: time grows with the square of the length.
    static_shapes: bool = False  # Ours: sampling steps are replayed as CUDA graphs.

    def __post_init__(self) -> None:
        for name in ("contexts", "context_length", "kept_contexts", "samples", "max_source_tokens"):
            require_int(f"system.{name}", getattr(self, name), 1)
        for name in ("weight_steps", "extra_length"):
            require_int(f"system.{name}", getattr(self, name), 0)
        for name, (low, high) in _RANGES.items():
            # As a float, so that entropy=4 and entropy=4.0 are one run.
            value = require_number(f"system.{name}", getattr(self, name), low, high)
            object.__setattr__(self, name, value)
        for name in ("allow_copy", "keep_fragments", "static_shapes"):
            require_bool(f"system.{name}", getattr(self, name))

    @property
    def longest_sequence(self) -> int:
        """In tokens: a context beside the longest candidate in its two quotes."""
        return self.context_length + self.max_source_tokens + self.extra_length + 2

    @property
    def most_cached_tokens(self) -> int:
        """At once, if no work is split: all the contexts, or every expert's samples."""
        return max(self.contexts, self.kept_contexts * self.samples) * self.longest_sequence
