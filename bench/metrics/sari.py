"""SARI (Xu et al., 2016), as the authors' sentence-level script computes it, where 0/0 is 0."""

from collections import Counter
from collections.abc import Sequence

import sacrebleu
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

from bench.data import Example
from bench.metrics.base import Metric

Ngrams = Counter[tuple[str, ...]]

_ORDERS = (1, 2, 3, 4)
_tokenize = Tokenizer13a()


class SARI(Metric):
    name = "sari"

    def describe(self) -> dict[str, object]:
        return {"variant": "xu", "level": "sentence mean", "lowercase": True, "tokenize": "13a"}

    def versions(self) -> dict[str, str]:
        return {"sacrebleu": sacrebleu.__version__}

    def statistics(self, outputs: Sequence[str], examples: Sequence[Example]) -> list[float]:
        pairs = zip(outputs, examples, strict=True)
        return [sentence_sari(e.source, output, e.references) for output, e in pairs]


def sentence_sari(source: str, output: str, references: Sequence[str]) -> float:
    total = 0.0
    for n in _ORDERS:
        # Source and output count once for each reference, so that the three counts compare.
        before = _ngrams([source] * len(references), n)
        after = _ngrams([output] * len(references), n)
        wanted = _ngrams(references, n)

        kept, deleted = before & after, before - after
        keep = _f1(_share(kept & wanted, kept), _share(kept & wanted, before & wanted))
        delete = _share(deleted - wanted, deleted)  # Precision only.
        added = Counter(after.keys() - before.keys())
        to_add = Counter(wanted.keys() - before.keys())
        add = _f1(_share(added & to_add, added), _share(added & to_add, to_add))
        total += (keep + delete + add) / 3
    return 100 * total / len(_ORDERS)


def _ngrams(texts: Sequence[str], n: int) -> Ngrams:
    # Splitting on one space makes an empty text one empty token, as in the original.
    sentences = (_tokenize(text.lower()).split(" ") for text in texts)
    return Counter(
        tuple(words[i : i + n]) for words in sentences for i in range(len(words) - n + 1)
    )


def _share(good: Ngrams, among: Ngrams) -> float:
    """The mean, over the distinct n-grams of `among`, of the part of their count that is good."""
    return sum(good[gram] / among[gram] for gram in good) / len(among) if among else 0.0


def _f1(precision: float, recall: float) -> float:
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0
