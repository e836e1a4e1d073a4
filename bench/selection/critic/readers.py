"""What the critic's three models see in a pair."""

import math
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import normalize

from bench.core.hardware import Hardware
from bench.english.mood import REQUEST, mood_of
from bench.models.encoder import Encoder, load_encoder
from bench.models.entailment import EntailmentModel, Pair, load_entailment_model
from bench.models.files import ModelFiles
from bench.models.lm.loading import LanguageModelFiles
from bench.models.lm.model import LanguageModel

Evidence = dict[str, float]

_LEAST_COSINE = 0.8  # Under it, hardly one in thirty is sound, so the other models are spared.
_USUAL_SURPRISE = 3.0  # In nats. A token that the candidate copies or rewords seldom costs more.
_SOURCES_KEPT = 256
_EXAMPLES = (  # Model-written.
    "Original: The plan cost too much, so the council rejected it.\n"
    "Reworded: The council turned down the plan because it was too expensive.\n\n"
    "Original: Why do so many students find chemistry hard?\n"
    "Reworded: What makes chemistry difficult for so many students?\n\n"
    "Original"
)


class Readers:
    """Each pair is read once."""

    def __init__(self, embedder: str, language_model: str, nli: str, hardware: Hardware) -> None:
        self._embedder_name, self._nli_name, self._hardware = embedder, nli, hardware
        self._files = LanguageModelFiles(language_model)
        self._vectors: dict[str, Tensor] = {}
        self._seen: dict[Pair, Evidence | None] = {}
        self._surprises_alone = lru_cache(_SOURCES_KEPT)(lambda text: self._surprises(text)[0])

    def evidence(self, pairs: Sequence[Pair]) -> list[Evidence | None]:
        """None for a source and a candidate that lie far apart, or are too long to read."""
        new = [pair for pair in dict.fromkeys(pairs) if pair not in self._seen]
        close = {p: x for p, x in zip(new, self._cosines(new), strict=True) if x >= _LEAST_COSINE}
        both_ways = [*close, *(pair[::-1] for pair in close)]
        judged = self._nli.judge(both_ways) if close else {}
        self._seen |= dict.fromkeys(new)
        for (source, text), cosine in close.items():
            if not judged[source, text].cut:
                self._seen[source, text] = self._by_language_model(source, text) | {
                    "bias": 1.0,
                    "closeness": -math.log(1.001 - cosine),
                    "entailed": _log_odds(judged[source, text].probability),
                    "entails": _log_odds(judged[text, source].probability),
                    "is_request": float(mood_of(source) == REQUEST),
                }
        return [self._seen[pair] for pair in pairs]

    def _cosines(self, pairs: Sequence[Pair]) -> list[float]:
        """Of the two texts' mean token vectors."""
        texts = dict.fromkeys(text for pair in pairs for text in pair)
        if new := [text for text in texts if text not in self._vectors]:
            sequences = list(map(self._embedder.enclose, self._embedder.pieces(new)))
            for index, states in self._embedder.states("critic", sequences):
                self._vectors[new[index]] = normalize(states.mean(0), dim=0)
        return [float(self._vectors[a] @ self._vectors[b]) for a, b in pairs]

    def _by_language_model(self, source: str, text: str) -> Evidence:
        """It writes the source back from the candidate. A detail that is gone then surprises it."""
        (of_text, written_back), alone = (
            self._surprises(text, source),
            self._surprises_alone(source),
        )
        return {
            "lost_detail": float((written_back - _USUAL_SURPRISE).relu().sum()),
            "added_surprise": float((of_text.sum() - alone.sum()).relu()),
            "added_surprise_a_token": float((of_text.mean() - alone.mean()).relu()),
        }

    @torch.inference_mode()
    def _surprises(self, original: str, reworded: str = "") -> tuple[Tensor, Tensor]:
        """-log p of each token of the two, as one more example."""
        encode, (model, examples) = self._files.vocabulary.encode, self._language_model
        first = encode(f" {original}\n")
        label, second = (encode("Reworded:"), encode(f" {reworded}\n")) if reworded else ([], [])
        ids = [*encode(":"), *first, *label, *second]
        count = len(ids) - 1
        hidden = model.read(model.new_cache(1, count, count, examples), [ids[:-1]], count)[0]
        targets = torch.tensor(ids[1:], device=model.device)
        surprises = -model.head.log_probabilities(hidden, targets)
        return surprises[: len(first)], surprises[count - len(second) :]

    @cached_property
    def _embedder(self) -> Encoder:
        depth = ModelFiles(self._embedder_name).config["num_hidden_layers"]
        return load_encoder(self._embedder_name, depth, self._hardware)

    @cached_property
    def _language_model(self) -> tuple[LanguageModel, Any]:
        """With its cache of the examples."""
        model = self._files.load(self._files.vocabulary, self._hardware)
        ids = self._files.vocabulary.encode(_EXAMPLES)
        model.read(examples := model.new_cache(1, len(ids), 1), [ids], predict=1)
        return model, examples

    @cached_property
    def _nli(self) -> EntailmentModel:
        return load_entailment_model(self._nli_name, self._hardware)


def _log_odds(probability: float) -> float:
    return math.log((probability + 1e-6) / (1 - probability + 1e-6))
