"""CGMH's distribution over the paraphrases of one source: π(x) = p_LM(x) · match(x, source)."""

import math
import re
from collections.abc import Sequence
from itertools import groupby

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from bench.core.errors import ExampleError
from bench.core.text import tidy, wording
from bench.english.words import FUNCTION_WORDS
from bench.models.lm import decoding
from bench.models.lm.model import LanguageModel
from bench.models.lm.vocabulary import Vocabulary
from bench.systems.baselines.metropolis import Words

MOST_WORDS, _SPARE_WORDS = 60, 10
_ENDING = re.compile(r"\s*[.?!]+$")
_LEAST_SIMILARITY = 0.01


class Models:
    """The pair, and the words that it may propose: those that are one token."""

    def __init__(
        self, forward: LanguageModel, backward: LanguageModel, vocabulary: Vocabulary
    ) -> None:
        self.forward, self.backward, self.vocabulary = forward, backward, vocabulary
        self.stop = vocabulary.encode(".")[-1]  # Each sentence is read as if it followed one.
        outputs = min(forward.head.size, backward.head.size, len(vocabulary))
        texts = (vocabulary.decode([self.stop, index]) for index in range(outputs))
        banned = set(vocabulary.banned)
        words = {
            index: match[1]
            for index, text in enumerate(texts)
            if index not in banned and (match := re.fullmatch(r"\. ([^\W\d_]+)", text))
        }
        self.words, self.word_ids = list(words.values()), torch.tensor(list(words))

    def next_word(self, model: LanguageModel, prompt: list[int]) -> Tensor:
        """Log-probabilities: [words]."""
        hidden = model.read(model.new_cache(1, len(prompt), 1), [prompt], predict=1)
        return model.head.sampling_logits(hidden)[0, 0].log_softmax(-1).cpu()[self.word_ids]


class ParaphraseTarget:
    def __init__(
        self, source: str, models: Models, candidates: int, keywords: int, hardness: float
    ) -> None:
        text = tidy(source)
        body = _ENDING.sub("", text)
        if not wording(body):
            raise ExampleError("the source has no words")
        first, *rest = body.split()
        self.start: Words = (_plain(first), *rest)
        self._ending, self._has_capital = text[len(body) :], first[0].isupper()
        self._models, self._candidates, self._hardness = models, candidates, hardness
        room = min(models.forward.max_tokens, models.backward.max_tokens) // 2
        if len(self.start) > MOST_WORDS or len(self._ids(self.start)) > room:
            raise ExampleError(f"too long: the limit is {MOST_WORDS} words and {room} tokens")
        self.keywords = find_keywords(self.start, keywords)
        self._source_vectors = torch.stack(list(map(self._vector, self.start)))  # [words, width]
        self._similarity = dict.fromkeys(self.start, 1.0)
        self._log_p: dict[Words, float] = {}

    def text(self, sentence: Words) -> str:
        return self._body(sentence) + self._ending

    def allows(self, sentence: Words) -> bool:
        fits = 0 < len(sentence) <= len(self.start) + _SPARE_WORDS
        return fits and set(self.keywords) <= set(sentence)

    def preselect(self, left: Words, right: Words) -> list[str]:
        """The likeliest under min(p_forward(word | left), p_backward(word | right))."""
        models = self._models
        before = models.vocabulary.encode(f". {self._body(left)}".rstrip())
        after = models.vocabulary.encode("".join(f" {w}" for w in right) + (self._ending or "."))
        fit = torch.minimum(
            models.next_word(models.forward, before), models.next_word(models.backward, after[::-1])
        )
        best = fit.topk(min(self._candidates, len(fit))).indices.tolist()
        return [_plain(models.words[index]) for index in best]

    def log_pi(self, sentences: Sequence[Words]) -> NDArray[np.float64]:
        if new := [each for each in sentences if each not in self._log_p]:
            self._log_p |= zip(new, self._sentence_log_probabilities(new), strict=True)
        return np.array([self._log_p[each] + self._log_match(each) for each in sentences])

    def score(self, sentence: Words) -> float:
        """For ranking: log π a token, since π itself always prefers the shortest."""
        return float(self.log_pi([sentence])[0]) / (len(self._ids(sentence)) - 1)

    def _log_match(self, sentence: Words) -> float:
        """The paper's KW + WVM: all the keywords, and no word far from every word of the source."""
        if not self.allows(sentence):
            return -math.inf
        for word in set(sentence) - self._similarity.keys():
            nearest = float((self._source_vectors @ self._vector(word)).max())
            self._similarity[word] = max(nearest, _LEAST_SIMILARITY)
        return self._hardness * math.log(min(self._similarity[word] for word in sentence))

    def _sentence_log_probabilities(self, sentences: list[Words]) -> list[float]:
        """What they have in common at the start is read once for them all."""
        model, rows = self._models.forward, list(map(self._ids, sentences))
        shared = decoding.common_start(row[:-1] for row in rows)
        log_p = decoding.branch_log_probabilities(model, shared, [r[len(shared) :] for r in rows])
        if shared[1:]:
            log_p = log_p + decoding.branch_log_probabilities(model, shared[:1], [shared[1:]])
        return log_p.tolist()

    def _vector(self, word: str) -> Tensor:
        """The mean of its tokens' output embeddings, of unit length."""
        ids = self._models.vocabulary.encode(f" {word}")
        return torch.nn.functional.normalize(
            self._models.forward.head.weight[ids].float().mean(0), dim=0
        )

    def _ids(self, sentence: Words) -> list[int]:
        return self._models.vocabulary.encode(f". {self._body(sentence)}{self._ending or '.'}")

    def _body(self, sentence: Words) -> str:
        body = " ".join(sentence)
        return body[:1].upper() + body[1:] if self._has_capital else body


def find_keywords(words: Words, most: int) -> list[str]:
    """As RAKE does, it prefers the words of long runs of content words. Half are left free."""
    runs = [list(run) for is_content, run in groupby(words, _is_content) if is_content]
    ranked = sorted(((len(run), len(word), word) for run in runs for word in run), reverse=True)
    return list(dict.fromkeys(word for *_, word in ranked))[: min(most, len(words) // 2)]


def _is_content(word: str) -> bool:
    bare = word.lower().strip(',;:"').replace("’", "'")
    return bool(wording(word)) and bare not in FUNCTION_WORDS


def _plain(word: str) -> str:
    """Without a capital that it has only for opening a sentence."""
    is_own = word.partition("'")[0] == "I" or word[1:].isupper()  # I'm, US
    return word if is_own or _is_content(word) else word.lower()
