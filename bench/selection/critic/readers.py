"""What the critic's three models see. Each reads a text, or a pair, once."""

from collections.abc import Container, Sequence
from functools import cached_property

import torch
from torch import Tensor
from torch.nn.functional import normalize

from bench.core.hardware import Hardware
from bench.models.encoder import Encoder, load_encoder
from bench.models.entailment import EntailmentModel, load_entailment_model
from bench.models.files import ModelFiles
from bench.models.lm.decoding import branch_log_probabilities
from bench.models.lm.loading import LanguageModelFiles
from bench.models.lm.model import LanguageModel

Pair = tuple[str, str]  # A source, then a candidate.


class Readers:
    def __init__(self, embedder: str, language_model: str, nli: str, hardware: Hardware) -> None:
        self._embedder_name, self._nli_name, self._hardware = embedder, nli, hardware
        self._files = LanguageModelFiles(language_model)
        self._vectors: dict[str, Tensor] = {}
        self._log_p: dict[str, float] = {}

    def cosines(self, pairs: Sequence[Pair]) -> list[float]:
        """Of the two texts' mean token vectors."""
        new = _unread(pairs, self._vectors)
        sequences = list(map(self._embedder.enclose, self._embedder.pieces(new)))
        for index, states in self._embedder.states("critic", sequences):
            self._vectors[new[index]] = normalize(states.mean(0), dim=0)
        return [float(self._vectors[a] @ self._vectors[b]) for a, b in pairs]

    @torch.inference_mode()
    def added_surprises(self, pairs: Sequence[Pair]) -> list[float]:
        """log p(source) - log p(candidate), each read as a line of its own."""
        encode = self._files.vocabulary.encode
        room = self._language_model.max_tokens - len(encode("\n"))
        # One at a time wastes the products, and all at once is mostly padding.
        new = sorted(_unread(pairs, self._log_p), key=len)
        for part in (new[start : start + 16] for start in range(0, len(new), 16)):
            rows = [encode(f"{text}\n")[:room] for text in part]
            log_p = branch_log_probabilities(self._language_model, encode("\n"), rows)
            self._log_p |= zip(part, log_p.tolist(), strict=True)
        return [self._log_p[source] - self._log_p[candidate] for source, candidate in pairs]

    def entailments(self, pairs: Sequence[Pair]) -> list[float]:
        """The probability that the first text entails the second. 0 for a pair that was cut."""
        judged = self._nli.judge(pairs)
        return [0.0 if judged[pair].cut else judged[pair].probability for pair in pairs]

    @cached_property
    def _embedder(self) -> Encoder:
        depth = ModelFiles(self._embedder_name).config["num_hidden_layers"]
        return load_encoder(self._embedder_name, depth, self._hardware)

    @cached_property
    def _language_model(self) -> LanguageModel:
        return self._files.load(self._files.vocabulary, self._hardware)

    @cached_property
    def _nli(self) -> EntailmentModel:
        return load_entailment_model(self._nli_name, self._hardware)


def _unread(pairs: Sequence[Pair], read: Container[str]) -> list[str]:
    return [text for text in dict.fromkeys(t for pair in pairs for t in pair) if text not in read]
