"""The stages of Reflective Decoding that `rd_plus` changes. With every change off, it is `rd`."""

import numpy as np
import torch

from bench.core.text import tidy
from bench.models.lm import decoding
from bench.systems.base import Candidate, Generation
from bench.systems.reflective.candidates import is_well_formed, starts_mid_sentence
from bench.systems.reflective.decoder import Ensemble, ReflectiveDecoder, Side
from bench.systems.reflective.frame import Frame, frame_source
from bench.systems.reflective.plus.checks import differs_enough, keeps_facts
from bench.systems.reflective.plus.search import BeamSearch, Guide
from bench.systems.reflective.plus.settings import PlusSettings
from bench.systems.reflective.plus.surface import Surface
from bench.systems.reflective.plus.words import Lexicon

_BEFORE = {True: "The question", False: "The sentence"}
_BETWEEN, _AFTER = " can also be phrased as", " or, in other words,"
# In the ranking: nats for each token, or the shortest would win; and the source's weight.
_TOKEN_BONUS, _SOURCE_WEIGHT = 2.0, 0.5
_ADDED_WORD = 0.75  # In the ranking, where a lost one counts 1.


class PlusDecoder(ReflectiveDecoder):
    settings: PlusSettings

    def __post_init__(self) -> None:
        super().__post_init__()
        self._lexicon = Lexicon(self.vocabulary)
        self._searches = {side: BeamSearch(side.reader.model, self._lexicon) for side in self.sides}

    @torch.inference_mode()
    def paraphrase(self, source: str, rng: np.random.Generator) -> Generation:
        """If nothing passes, the source is the only candidate, and the details say so."""
        settings = self.settings
        frame, surface = frame_source(source, self.vocabulary, settings.max_source_tokens), None
        if settings.as_sentence:
            surface = Surface(tidy(source))
            frame = frame_source(surface.sentence, self.vocabulary, settings.longest_sequence)
        ensembles, candidates, retries = self.search(frame, rng, settings.retries)
        details = self.describe(ensembles) | {"retries": retries, "unchanged": not candidates}
        if not candidates:
            return Generation([Candidate(source)], details)
        best: dict[str, float | None] = {}
        for each in self.rank(candidates, frame, ensembles):
            best.setdefault(surface.restore(each.text) if surface else each.text, each.score)
        return Generation([Candidate(text, score) for text, score in best.items()], details)

    def sample_contexts(
        self, side: Side, frame: Frame, rng: np.random.Generator
    ) -> list[list[int]]:
        """One context, which says that the text beside it means the same as the source."""
        if not self.settings.restate:
            return super().sample_contexts(side, frame, rng)
        if side.reader.backward:
            return [self.vocabulary.encode(_AFTER) + frame.ids]
        return [self._before(frame) + frame.ids + self.vocabulary.encode(_BETWEEN)]

    def learn_ensemble(self, side: Side, frame: Frame, contexts: list[list[int]]) -> Ensemble:
        if len(contexts) == 1 and self.settings.beam:  # No weights to learn, and no nucleus.
            return Ensemble(side, contexts, [1.0], top_p=1.0)
        return super().learn_ensemble(side, frame, contexts)

    def sample(
        self, ensemble: Ensemble, frame: Frame, rng: np.random.Generator, retry: int = 0
    ) -> list[list[int]]:
        """Samples, or a search's texts. A retry searches wider, and further from the source."""
        settings, side, reader = self.settings, ensemble.side, ensemble.side.reader
        if not settings.beam:
            return super().sample(ensemble, frame, rng)
        source, copy_cost = reader.order(frame.middle), settings.copy_cost * (1 + retry)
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

    def extract(self, frame: Frame, samples: dict[Side, list[list[int]]]) -> list[list[int]]:
        if self.settings.beam:  # A search's texts are whole, and have passed.
            return [ids for found in samples.values() for ids in found]
        return [ids for ids in super().extract(frame, samples) if self._passes(ids, frame)]

    def _is_whole(self, ids: list[int], frame: Frame) -> bool:
        text, original = self.vocabulary.decode(ids), self.vocabulary.decode(frame.middle)
        ends = ((text[:1], original[:1]), (text[-1:], original[-1:]))
        has_clean_ends = all(ours.isalnum() or ours == theirs for ours, theirs in ends)
        return (
            has_clean_ends
            and is_well_formed(text, original)
            and not starts_mid_sentence(text, original)
        )

    def _passes(self, ids: list[int], frame: Frame) -> bool:
        settings = self.settings
        text, source = (frame.sentence(each, self.vocabulary) for each in (ids, frame.middle))
        if settings.max_bleu is not None and not differs_enough(text, source, settings.max_bleu):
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
        log_p = decoding.branch_token_log_probabilities(self.forward, before, rows).cpu()
        theirs, ranked = self._lexicon.count_senses(frame.ids), []
        for text, ids, row, tokens in zip(texts, quoted, rows, log_p, strict=True):
            ours = self._lexicon.count_senses(ids)
            changes = (theirs - ours).total() + _ADDED_WORD * (ours - theirs).total()
            fluency = float(tokens[: len(ids)].sum()) + _TOKEN_BONUS * len(ids)
            of_source = float(tokens[len(row) - len(frame.ids) :].sum())
            score = fluency + _SOURCE_WEIGHT * of_source - self.settings.word_cost * changes
            ranked.append((round(score, 4), text))
        return [Candidate(text, score) for score, text in sorted(ranked, reverse=True)]

    def _before(self, frame: Frame) -> list[int]:
        return self.vocabulary.encode(_BEFORE["?" in self.vocabulary.decode(frame.ids[-2:])])
