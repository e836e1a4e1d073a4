"""Contextual token vectors, kept between calls, and BERTScore's greedy matching of them."""

from collections import OrderedDict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache

from torch import Tensor
from torch.nn.functional import normalize

from bench.core.hardware import Hardware
from bench.models.encoder import Encoder, load_encoder

_KEPT_BYTES = 2 * 2**30  # About 35,000 questions with roberta-large.

Weigh = Callable[[int], float]  # From a token's id.


@dataclass(frozen=True)
class Embedded:
    ids: list[int]  # With the special token at each end.
    vectors: Tensor  # [tokens, width], of unit length.
    cut: bool


class TokenVectors:
    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder
        self._kept: OrderedDict[str, Embedded] = OrderedDict()  # Least recently used first.

    def embed(self, texts: Iterable[str]) -> dict[str, Embedded]:
        wanted = list(dict.fromkeys(texts))
        new = [text for text in wanted if text not in self._kept]
        pieces = self.encoder.pieces(new)
        sequences = list(map(self.encoder.enclose, pieces))
        for index, states in self.encoder.states("BERTScore", sequences):
            cut = len(pieces[index]) > self.encoder.room
            self._kept[new[index]] = Embedded(sequences[index], normalize(states, dim=-1), cut)
        for text in wanted:
            self._kept.move_to_end(text)
        found = {text: self._kept[text] for text in wanted}
        size = sum(embedded.vectors.nbytes for embedded in self._kept.values())
        while size > _KEPT_BYTES:
            size -= self._kept.popitem(last=False)[1].vectors.nbytes
        return found


_shared = cache(TokenVectors)


def load_token_vectors(model: str, layer: int, hardware: Hardware) -> TokenVectors:
    return _shared(load_encoder(model, layer, hardware))


def match(output: Embedded, reference: Embedded, weigh: Weigh) -> tuple[float, float, float]:
    """Precision, recall and F1. Special tokens can be matched to, but have no weight."""
    similarity = (output.vectors @ reference.vectors.T).numpy()  # [output, reference]
    means = []
    for text, best in ((output, similarity.max(1)), (reference, similarity.max(0))):
        weights = [weigh(token) for token in text.ids]
        if not any(weights):  # The text is empty.
            return 0.0, 0.0, 0.0
        means.append(float(best @ weights) / sum(weights))
    precision, recall = means
    return precision, recall, 2 * precision * recall / (precision + recall)
