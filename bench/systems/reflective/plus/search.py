"""A beam search of the product of experts, for text that says all that the source says.

Left alone, a search ends early and drops words. So a hypothesis owes the source's content words,
and pays at its end for those that it has not said. Ids are in the model's reading order.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor

from bench.core.errors import BenchError
from bench.models.lm.model import LanguageModel
from bench.models.lm.nucleus import likeliest
from bench.systems.reflective.plus.words import NEGATION, PERSONS, Lexicon

Ids = tuple[int, ...]

_PROPOSALS = 8  # For a hypothesis: of all plain tokens, and again of the source's.
_START, _END = "<start>", "<end>"
# In nats.
_COMPOUND_BONUS = 1.0  # For content tokens that stay side by side, as the parts of a name do.
_SKIP_COST = 1.0  # While pruning: a word that was passed over is seldom said later.
_ENDING_COST = 1.0  # While pruning: about the least that a sentence costs to end.
# As shares of `word_cost`.
_NEW_FACT = 0.75  # A repeat, or a new person, number or negation.
_NEW_WORD = 0.125  # Perhaps a synonym; the ranking will tell.
_LOST_WORD = 1.25
_LOST_PERSON = 0.5  # "How do I" may become "What is the best way to".
_OWED_WORD = 0.625  # While pruning: it may yet be said.
_ENOUGH_FOUND = 0.7  # Of the beam's width.


class Hypothesis(NamedTuple):
    score: float
    ids: Ids
    owed: Ids  # Places in the source of the content tokens that are not said yet.
    parent: int = 0


class Guide:
    """The costs that the source adds to a hypothesis's log-probability."""

    def __init__(
        self, source: Sequence[int], lexicon: Lexicon, copy_cost: float, word_cost: float
    ) -> None:
        self._source, self._lexicon, self.word_cost = source, lexicon, word_cost
        self._senses = [lexicon.senses[token] for token in source]
        self._places = tuple(place for place, sense in enumerate(self._senses) if sense)
        self.start = Hypothesis(0.0, (), self._places)
        self._skipped: dict[Ids, int] = {}  # By what is owed, which many hypotheses share.
        forms = (token for sense in filter(None, self._senses) for token in lexicon.forms[sense])
        self.tokens = sorted({*source, *forms})
        words = [(lexicon.spellings[token], lexicon.is_content(token)) for token in source]
        self._pair_costs = {
            (first, second): -_COMPOUND_BONUS if is_content and is_too else copy_cost
            for (first, is_content), (second, is_too) in pairwise(
                [(_START, False), *words, (_END, False)]
            )
        }

    def extend(self, old: Hypothesis, token: int, log_p: float, parent: int) -> Hypothesis:
        sense, owed = self._lexicon.senses[token], old.owed
        cost = self._pair_cost(old, self._lexicon.spellings[token])
        if sense is not None:
            place = next((place for place in owed if self._senses[place] == sense), None)
            if place is not None:
                owed = tuple(other for other in owed if other != place)
            elif sense in self._senses or sense == NEGATION or not self._lexicon.is_content(token):
                cost += _NEW_FACT * self.word_cost
            else:
                cost += _NEW_WORD * self.word_cost
        return Hypothesis(old.score + log_p - cost, (*old.ids, token), owed, parent)

    def final_score(self, hypothesis: Hypothesis, log_p_of_end: float) -> float:
        lost = (self._senses[place] for place in hypothesis.owed)
        debt = sum(_LOST_PERSON if sense in PERSONS else _LOST_WORD for sense in lost)
        cost = self._pair_cost(hypothesis, _END) + debt * self.word_cost
        return hypothesis.score + log_p_of_end - cost

    def promise(self, hypothesis: Hypothesis) -> float:
        if (owed := hypothesis.owed) not in self._skipped:
            furthest = max(set(self._places).difference(owed), default=-1)
            self._skipped[owed] = sum(place < furthest for place in owed)
        return hypothesis.score - _SKIP_COST * self._skipped[owed]

    def next_owed(self, hypothesis: Hypothesis) -> list[int]:
        """Always proposed, since a model may find a rare name too unlikely to suggest."""
        return [self._source[place] for place in hypothesis.owed[:1]]

    def spelled(self, hypothesis: Hypothesis) -> tuple[str, ...]:
        return tuple(self._lexicon.spellings[token] for token in hypothesis.ids)

    def _pair_cost(self, hypothesis: Hypothesis, following: str) -> float:
        last = self._lexicon.spellings[hypothesis.ids[-1]] if hypothesis.ids else _START
        return self._pair_costs.get((last, following), 0.0)


class BeamSearch:
    def __init__(self, model: LanguageModel, lexicon: Lexicon) -> None:
        self._model = model
        self._plain_only = torch.full((model.head.size,), -torch.inf, device=model.device)
        self._plain_only[[i for i in lexicon.plain if i < len(self._plain_only)]] = 0

    def __call__(
        self,
        prompts: Sequence[Sequence[int]],
        weights: Sequence[float],
        guide: Guide,
        *,
        end: int,
        width: int,
        length: int,
        accepts: Callable[[Ids], bool],
    ) -> list[Ids]:
        """The best texts that `accepts` takes, best first, of `length` tokens at most and `end`."""
        model, wanted = self._model, math.ceil(_ENOUGH_FOUND * width)
        mix = torch.tensor(weights, dtype=torch.float32, device=model.device)
        slots = max(map(len, prompts)) + width * length
        if len(prompts) * slots > model.cached_tokens:
            raise BenchError(
                "The search does not fit: raise system.memory_gb or lower system.beam."
            )
        cache = model.new_cache(len(prompts), slots, width)
        hidden = model.read(cache, prompts, predict=1)  # [experts, hypotheses, width]
        branch = model.branching(cache, width, static_shapes=False)
        beam, ended = [guide.start], [(-math.inf, Ids())] * wanted  # A heap: the worst is first.
        for step in range(length + 1):
            mixed = torch.einsum("e,ehw->hw", mix, hidden)
            log_q = model.head.sampling_logits(mixed).log_softmax(-1)  # [hypotheses, vocabulary]
            for hypothesis, log_p in zip(beam, log_q[:, end].tolist(), strict=True):
                score = guide.final_score(hypothesis, log_p)
                if score > ended[0][0] and hypothesis.ids and accepts(hypothesis.ids):
                    heapq.heapreplace(ended, (score, hypothesis.ids))
            floor = ended[0][0] + _ENDING_COST
            extended = [new for new in self._extend(beam, log_q, guide) if new.score > floor]
            if step == length or not extended:
                break
            beam = _prune(extended, guide, width)
            last = [(hypothesis.ids[-1], hypothesis.parent) for hypothesis in beam]
            ids, parents = torch.tensor(last, device=model.device).T
            hidden = branch(ids.expand(len(prompts), -1), parents)
        return [ids for _, ids in sorted(ended, reverse=True) if ids]

    def _extend(self, beam: list[Hypothesis], log_q: Tensor, guide: Guide) -> Iterator[Hypothesis]:
        plain_log_ps, plain = likeliest(log_q + self._plain_only, _PROPOSALS)
        of_source = log_q[:, torch.tensor(guide.tokens, device=log_q.device)].tolist()
        rows = zip(beam, plain.tolist(), plain_log_ps.tolist(), of_source, strict=True)
        for parent, (hypothesis, tokens, log_ps, own_log_ps) in enumerate(rows):
            own = dict(zip(guide.tokens, own_log_ps, strict=True))
            chosen = sorted(own, key=own.__getitem__, reverse=True)[:_PROPOSALS]
            chosen += guide.next_owed(hypothesis)
            proposals = dict(zip(tokens, log_ps, strict=True)) | {t: own[t] for t in chosen}
            for token, log_p in proposals.items():
                yield guide.extend(hypothesis, token, log_p, parent)


def _prune(hypotheses: list[Hypothesis], guide: Guide, width: int) -> list[Hypothesis]:
    """Those that owe more have the likelier words, so each is half judged among its equals."""
    by_debt: dict[int, list[tuple[float, Hypothesis]]] = defaultdict(list)
    for hypothesis in hypotheses:
        by_debt[len(hypothesis.owed)].append((guide.promise(hypothesis), hypothesis))
    ranked = []
    for debt, group in by_debt.items():
        best = heapq.nlargest(width, group)
        handicap = (best[0][0] + _OWED_WORD * guide.word_cost * debt) / 2
        ranked += [(promise - handicap, hypothesis) for promise, hypothesis in best]
    distinct: dict[tuple[str, ...], Hypothesis] = {}
    for _, hypothesis in sorted(ranked, reverse=True):
        distinct.setdefault(guide.spelled(hypothesis), hypothesis)
        if len(distinct) == width:
            break
    return list(distinct.values())
