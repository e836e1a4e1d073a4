"""The stages of Reflective Decoding that `rd_plus` changes. With every change off, it is `rd`."""

import numpy as np
import torch

from bench.data.text import tidy
from bench.systems.base import Candidate, Generation
from bench.systems.lm import decoding
from bench.systems.lm.model import LanguageModel
from bench.systems.lm.vocabulary import Vocabulary
from bench.systems.reflective.candidates import is_well_formed, starts_mid_sentence
from bench.systems.reflective.decoder import Ensemble, ReflectiveDecoder, Side
from bench.systems.reflective.frame import Frame, frame_source
from bench.systems.reflective.plus.checks import is_reworded, keeps_facts
from bench.systems.reflective.plus.search import BeamSearch, Guide
from bench.systems.reflective.plus.settings import PlusSettings
from bench.systems.reflective.plus.surface import Surface
from bench.systems.reflective.plus.words import Lexicon

_BEFORE = {True: "The question", False: "The sentence"}
_BETWEEN, _AFTER = " can also be phrased as", " or, in other words,"
# In the ranking: nats for each token, or the shortest would win; and the source's weight.
_TOKEN_BONUS, _SOURCE_WEIGHT = 2.0, 0.5


class PlusDecoder(ReflectiveDecoder):
    settings: PlusSettings

    def __init__(
        self,
        forward: LanguageModel,
        backward: LanguageModel,
        vocabulary: Vocabulary,
        settings: PlusSettings,
    ) -> None:
        super().__init__(forward, backward, vocabulary, settings)
        self._forward, self._lexicon = forward, Lexicon(vocabulary)
        self._searches = {side: BeamSearch(side.reader.model, self._lexicon) for side in self.sides}

    @torch.inference_mode()
    def paraphrase(self, source: str, rng: np.random.Generator) -> Generation:
        """If nothing passes, the source is the only candidate, and the details say so."""
        limit = self.settings.max_source_tokens
        frame_source(
            source, self.vocabulary, limit
        )  # It is refused as it was given, or not at all.
        surface = Surface(tidy(source))
        frame = frame_source(surface.sentence, self.vocabulary, limit + 2)
        ensembles, candidates = self._propose_from_both(frame, rng)
        retries = 0
        while not candidates and retries < self.settings.retries:
            retries += 1
            candidates = [ids for e in ensembles for ids in self._find(e, frame, rng, retries)]
        details = self.describe(ensembles) | {"retries": retries, "unchanged": not candidates}
        best: dict[str, float | None] = {}
        for candidate in self.rank(candidates, frame, ensembles) if candidates else []:
            best.setdefault(surface.restore(candidate.text), candidate.score)
        return Generation(
            [Candidate(*each) for each in best.items()] or [Candidate(source)], details
        )

    def _propose_from_both(
        self, frame: Frame, rng: np.random.Generator
    ) -> tuple[list[Ensemble], list[list[int]]]:
        if not self.settings.beam:
            ensembles, candidates = self.propose(frame, rng)
            return ensembles, [ids for ids in candidates if self._passes(ids, frame)]
        written = ((side, self.sample_contexts(side, frame, rng)) for side in self.sides)
        ensembles = [self.learn_ensemble(side, frame, ids) for side, ids in written if ids]
        return ensembles, [ids for e in ensembles for ids in self._find(e, frame, rng, 0)]

    def sample_contexts(
        self, side: Side, frame: Frame, rng: np.random.Generator
    ) -> list[list[int]]:
        """One context, which says that the text beside it means the same as the source."""
        if not self.settings.restate:
            return super().sample_contexts(side, frame, rng)
        if side.reader.backward:
            return [self.vocabulary.encode(_AFTER) + frame.ids]
        return [self._before(frame) + frame.ids + self.vocabulary.encode(_BETWEEN)]

    def _find(
        self, ensemble: Ensemble, frame: Frame, rng: np.random.Generator, retry: int
    ) -> list[list[int]]:
        """Candidates that pass. A retry searches twice as widely, and further from the source."""
        settings, side, reader = self.settings, ensemble.side, ensemble.side.reader
        if not settings.beam:
            drawn = self.extract(frame, {side: self.sample(ensemble, frame, rng)})
            return [ids for ids in drawn if self._passes(ids, frame)]
        source, copy_cost = reader.order(frame.middle), settings.copy_cost + retry
        found = self._searches[side](
            [reader.order(context) + reader.opening(frame) for context in ensemble.contexts],
            ensemble.weights,
            Guide(source, self._lexicon, copy_cost, settings.word_cost),
            end=side.writer.opening(frame)[-1],
            width=settings.beam * 2**retry,
            length=len(source) + settings.extra_length,
            accepts=lambda ids: (
                self._is_whole(text := reader.order(ids), frame) and self._passes(text, frame)
            ),
        )
        return [reader.order(ids) for ids in found]

    def _is_whole(self, ids: list[int], frame: Frame) -> bool:
        text, original = self.vocabulary.decode(ids), self.vocabulary.decode(frame.middle)
        has_clean_ends = all(text[i].isalnum() or text[i] == original[i] for i in (0, -1))
        return (
            has_clean_ends
            and is_well_formed(text, original)
            and not starts_mid_sentence(text, original)
        )

    def _passes(self, ids: list[int], frame: Frame) -> bool:
        settings = self.settings
        text, source = (frame.sentence(each, self.vocabulary) for each in (ids, frame.middle))
        if settings.max_bleu is not None and not is_reworded(text, source, settings.max_bleu):
            return False
        return not settings.keep_facts or keeps_facts(text, source, self.vocabulary)

    def rank(
        self, candidates: list[list[int]], frame: Frame, ensembles: list[Ensemble]
    ) -> list[Candidate]:
        """log p(candidate) + 0.5 · log p(source | candidate), less the words dropped and added."""
        if not self.settings.predict_source:
            return super().rank(candidates, frame, ensembles)
        encode, before = self.vocabulary.encode, self._before(frame)
        # Encoded afresh, since a model finds an unusual split of a word unlikely.
        texts = list(dict.fromkeys(frame.sentence(ids, self.vocabulary) for ids in candidates))
        room = len(frame.ids) + self.settings.extra_length
        quoted = [encode(f' "{text}"')[:room] for text in texts]
        rows = [ids + encode(_BETWEEN) + frame.ids for ids in quoted]
        log_p = decoding.branch_token_log_probabilities(self._forward, before, rows).cpu()
        theirs, ranked = self._lexicon.count_senses(frame.ids), []
        for text, ids, row, tokens in zip(texts, quoted, rows, log_p, strict=True):
            ours = self._lexicon.count_senses(ids)
            changes = (theirs - ours).total() + 0.75 * (ours - theirs).total()
            fluency = float(tokens[: len(ids)].sum()) + _TOKEN_BONUS * len(ids)
            of_source = float(tokens[len(row) - len(frame.ids) :].sum())
            score = fluency + _SOURCE_WEIGHT * of_source - self.settings.word_cost * changes
            ranked.append((round(score, 4), text))
        return [Candidate(text, score) for score, text in sorted(ranked, reverse=True)]

    def _before(self, frame: Frame) -> list[int]:
        return self.vocabulary.encode(_BEFORE["?" in self.vocabulary.decode(frame.ids[-2:])])
