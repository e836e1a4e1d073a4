"""The critic: does a candidate keep the meaning, is it grammatical, and is it really reworded?

It shares no model with the judge, and only the rule for a trivial change. `docs/critic.md` says how
its limits were set.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING

from bench.core.hardware import exact_hardware
from bench.core.storage import hash_json
from bench.core.text import tidy
from bench.metrics.rewording import is_reworded
from bench.selection.critic.rules import broken_rule

if TYPE_CHECKING:
    from bench.selection.critic.readers import Pair, Readers

LANGUAGE = "en"
MODELS = (
    "sentence-transformers/all-mpnet-base-v2",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "facebook/bart-large-mnli",
)
LEAST_COSINE = 0.85
LEAST_ENTAILMENT = 0.9  # Both ways.
MOST_ADDED_SURPRISE = 9.0  # In nats, over the source's.
_REVISION = 1  # Raise it whenever a change to the code changes a verdict.


def signature() -> str:
    """Choices that are stored under it are not made again. The models count by name."""
    limits = [LEAST_COSINE, LEAST_ENTAILMENT, MOST_ADDED_SURPRISE]
    return hash_json([_REVISION, MODELS, limits])[:12]


def passing(
    sources: Sequence[str], candidates: Sequence[Sequence[str]], device: str, wanted: int = 1
) -> list[list[int]]:
    """For each source, the ranks of its first `wanted` candidates that pass.

    Each round reads only as many as are still wanted, for all the sources at once.
    """
    unread = [
        _by_the_rules(source, texts) for source, texts in zip(sources, candidates, strict=True)
    ]
    found: list[list[int]] = [[] for _ in sources]
    while asked := [
        (index, rank)
        for index, ranks in enumerate(unread)
        for rank in islice(ranks, wanted - len(found[index]))
    ]:
        pairs = [(tidy(sources[index]), tidy(candidates[index][rank])) for index, rank in asked]
        passed = set(by_the_models(pairs, device))
        for (index, rank), pair in zip(asked, pairs, strict=True):
            if pair in passed:
                found[index].append(rank)
    return found


def passes_the_rules(candidate: str, source: str) -> bool:
    return is_reworded(candidate, source) and not broken_rule(candidate, source)


def _by_the_rules(source: str, texts: Iterable[str]) -> Iterator[int]:
    return (rank for rank, text in enumerate(texts) if passes_the_rules(text, source))


def by_the_models(pairs: Sequence["Pair"], device: str) -> list["Pair"]:
    """The pairs that pass. The cheapest model reads first, and the next only what is left."""
    readers = _readers(device)
    cosines = zip(pairs, readers.cosines(pairs), strict=True)
    pairs = [pair for pair, cosine in cosines if cosine >= LEAST_COSINE]
    surprises = zip(pairs, readers.surprises(pairs), strict=True)
    pairs = [pair for pair, (old, new) in surprises if sum(new) - sum(old) <= MOST_ADDED_SURPRISE]
    # Backwards first: most candidates that fail have lost something.
    back = zip(pairs, readers.entailments([(b, a) for a, b in pairs]), strict=True)
    pairs = [pair for pair, entailment in back if entailment >= LEAST_ENTAILMENT]
    forth = zip(pairs, readers.entailments(pairs), strict=True)
    return [pair for pair, entailment in forth if entailment >= LEAST_ENTAILMENT]


@cache
def _readers(device: str) -> "Readers":
    from bench.selection.critic.readers import Readers

    return Readers(*MODELS, exact_hardware(device))
