"""Abductive infilling (§2.6): the same ensembles, sampled in the gap between two observations."""

import re

import numpy as np
import torch

from bench.core.text import tidy, wording
from bench.models.lm import decoding
from bench.systems.base import Candidate, Generation
from bench.systems.reflective.candidates import prefixes, suffixes
from bench.systems.reflective.decoder import ReflectiveDecoder, Side
from bench.systems.reflective.frame import Frame, frame_observations

_SENTENCE = re.compile(r"[^\W_][^\ufffd]*[.?!][\"”]?")


class InfillingDecoder(ReflectiveDecoder):
    @torch.inference_mode()
    def infill(self, source: str, rng: np.random.Generator) -> Generation:
        frame = frame_observations(source, self.vocabulary, self.settings.max_source_tokens)
        ensembles, hypotheses = self.propose(frame, rng)
        ranked, is_filtered = self.rank_hypotheses(hypotheses, frame)
        return Generation(ranked, self.describe(ensembles) | {"explains_both": is_filtered})

    def extract(self, frame: Frame, samples: dict[Side, list[list[int]]]) -> list[list[int]]:
        """Whole sentences that repeat no observation, nor each other; or else all the stretches."""
        decode = self.vocabulary.decode
        observations = [wording(decode(ids)) for ids in (frame.left, frame.right)]
        stretches, whole = [], []
        for side, drawn in samples.items():
            cut = suffixes if side.reader.backward else prefixes
            for ids in (ids for sample in drawn for ids in cut(sample, self.vocabulary)):
                if not wording(text := decode(ids).strip()):
                    continue
                stretches.append(ids)
                is_cut_off = side.reader.backward and ids in drawn
                is_new = not any(each in wording(text) for each in observations)
                if _is_sentence(text) and is_new and not is_cut_off and not _loops(text):
                    whole.append(ids)
        return stretches if self.settings.keep_fragments else whole or stretches

    def rank_hypotheses(
        self, hypotheses: list[list[int]], frame: Frame
    ) -> tuple[list[Candidate], bool]:
        """Equation 4, among those that make each observation likelier than no hypothesis does.

        Also whether any does. If none does, all are ranked.
        """
        distinct = [(), *dict.fromkeys(map(tuple, hypotheses))]
        terms = []
        for side in self.sides:
            reader, last = side.reader, side.writer.opening(frame)[::-1]
            prompts = [reader.opening(frame) + reader.order(ids) for ids in distinct]
            log_p = decoding.continuation_log_probabilities(reader.model, prompts, [last])
            terms.append(log_p[:, 0].tolist())
        explained = np.array(terms)  # [observations, 1 + hypotheses]
        scores, passes = explained.sum(0), np.logical_and(*(explained > explained[:, :1]))
        best: dict[str, float] = {}
        for index in np.argsort(-scores, kind="stable"):
            if index and (passes[index] or not passes.any()):
                best.setdefault(tidy(self.vocabulary.decode(distinct[index])), float(scores[index]))
        return [Candidate(text, round(s, 4)) for text, s in best.items()], bool(passes.any())


def _is_sentence(text: str) -> bool:
    is_balanced = len(re.findall('["“”]', text)) % 2 == 0 and text.count("(") == text.count(")")
    return bool(_SENTENCE.fullmatch(text)) and not text[0].islower() and is_balanced


def _loops(text: str) -> bool:
    sentences = [wording(each) for each in re.split(r"(?<=[.?!])\s+", text)]
    return len(set(sentences)) < len(sentences)
