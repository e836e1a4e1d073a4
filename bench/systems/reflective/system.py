"""Reflective Decoding as a system of the suite. Torch is imported once the models are needed."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import asdict, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any

from bench.data import Example
from bench.errors import BenchError, unknown_name
from bench.hardware import Hardware
from bench.hub import BUNDLED, OPENAI_GPT2
from bench.systems.base import Generation, System, example_rng
from bench.systems.reflective.settings import Settings

if TYPE_CHECKING:
    from bench.systems.lm.loading import ModelFiles

log = logging.getLogger(__name__)


class ReflectiveDecoding(System):
    """`forward` and `backward` are hub names or folders; `settings` are those of `Settings`."""

    name = "rd"
    revision = 2
    ranked = True
    uses_torch = True
    kinds = ("paraphrasing",)

    def __init__(
        self, forward: str = "openai-community/gpt2", backward: str = "bundled", **settings: Any
    ) -> None:
        valid = [field.name for field in fields(Settings)]
        if unknown := sorted(settings.keys() - set(valid)):
            raise unknown_name("setting of rd", unknown[0], ["forward", "backward", *valid])
        self._names = (str(forward), str(backward))
        self._method = Settings(**settings)

    def languages(self) -> Sequence[str] | None:
        """Of a user's own pair, nothing is known."""
        forward, backward = self._names
        return ["en"] if backward == BUNDLED or forward.startswith(OPENAI_GPT2) else None

    def describe_model(self) -> str:
        return " and ".join(files.describe() for files in self._files)

    def fetch(self) -> None:
        for files in self._files:
            files.fetch()

    def fingerprint(self) -> dict[str, Any]:
        forward, backward = self._files
        return asdict(self._method) | {
            "forward": forward.fingerprint,
            "backward": backward.fingerprint,
            "tokenizer": forward.vocabulary.fingerprint,
        }

    def load(self, hardware: Hardware | None) -> None:
        from bench.systems.reflective.decoder import ReflectiveDecoder

        assert hardware is not None
        vocabulary = self._files[0].vocabulary
        forward, backward = (files.load(vocabulary, hardware) for files in self._files)
        room = min(forward.max_tokens, backward.max_tokens)
        if self._method.longest_sequence > room:
            raise BenchError(
                f"These models read {room} tokens at most, but system.context_length, "
                f"max_source_tokens and extra_length need {self._method.longest_sequence}."
            )
        self.decoder = ReflectiveDecoder(forward, backward, vocabulary, self._method)

    def generate(self, examples: Sequence[Example], seed: int) -> list[Generation]:
        return [self.decoder.paraphrase(e.source, example_rng(seed, e)) for e in examples]

    @cached_property
    def _files(self) -> tuple[ModelFiles, ModelFiles]:
        from bench.systems.lm.loading import ModelFiles

        forward, backward = map(ModelFiles, self._names)
        if forward.is_adapter:
            raise BenchError(f"'{forward.name}' reads right to left; it cannot be system.forward.")
        if forward.fingerprint == backward.fingerprint:
            log.warning(
                "system.backward should be trained on reversed text, but is system.forward."
            )
        return forward, backward
