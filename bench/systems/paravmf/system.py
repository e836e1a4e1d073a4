"""The paper's systems, and a preset of ours. Torch is imported once the models are needed."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, Literal

from bench.core.errors import BenchError
from bench.core.hardware import Hardware
from bench.core.text import wording
from bench.core.validation import Location, between
from bench.data import Example, Split
from bench.data.base import PARAPHRASING
from bench.systems.base import Beam, Candidate, Generation, System
from bench.systems.paravmf.folders import (
    HeadName,
    content_hash,
    describe,
    languages,
    locate,
)

if TYPE_CHECKING:
    from bench.systems.paravmf.translator import Translator

StrayWords = Literal["replace", "ban", "keep"]


class ZeroShot(System):
    """PARAvMF, or with `head="softmax"` ParaCE: ask a translation model for the source's language.

    Without a `checkpoint`, it uses the bundled model.
    `stray_words` says what becomes of the other language's words: `replace`, `ban` or `keep`.
    `lang` is for a `Paraphraser`; a run uses its task's.
    `dial` lists costs of repeating the source, each of which adds a bolder candidate.
    """

    name, _softmax_name = "paravmf", "parace"
    revision = 2
    uses_torch = True
    block_size = 32
    kinds = (PARAPHRASING,)
    supervision = "bilingual"

    def __init__(
        self,
        checkpoint: Location | None = None,
        head: HeadName = "vmf",
        beam: Beam = 1,
        stray_words: StrayWords = "replace",
        lang: str = "en",
        dial: Sequence[Annotated[float, between(0, 1000)]] | None = None,
    ) -> None:
        self._head, self._lang, self._stray_words, self._beam = head, lang, stray_words, beam
        self._folders = {"checkpoint": locate(checkpoint, head, "system.checkpoint")}
        self._dial = sorted(dial or [])
        self.ranked = beam > 1 or bool(self._dial)
        if head == "softmax":
            self.name = self._softmax_name

    def languages(self) -> Sequence[str]:
        return self._languages

    @cached_property
    def _languages(self) -> list[str]:
        return languages(self._folders["checkpoint"])

    def describe_model(self) -> str:
        return " and ".join(map(describe, dict.fromkeys(self._folders.values())))

    def see_split(self, split: Split) -> None:
        self._lang = split.lang

    def fingerprint(self) -> dict[str, Any]:
        contents = {setting: content_hash(folder) for setting, folder in self._folders.items()}
        # An empty dial is left out, so that stored hashes stay valid.
        settings = {k: v for k, v in self.settings.items() if k != "dial" or self._dial}
        return settings | contents | {"lang": self._lang}

    def load(self, hardware: Hardware | None) -> None:
        from bench.systems.paravmf.translator import Translator

        assert hardware is not None
        loaded = {folder: Translator(folder, hardware) for folder in set(self._folders.values())}
        for folder, translator in loaded.items():
            translator.other_language(self._lang)
            if translator.head != self._head:
                raise BenchError(
                    f"{self.name} needs a {self._head} head; {folder} has {translator.head}."
                )
        self._translators: list[Translator] = [loaded[each] for each in self._folders.values()]

    def generate(self, examples: Sequence[Example], seed: int) -> list[Generation]:
        sources, lang = [example.source for example in examples], self._lang
        [translator] = self._translators
        found = translator.translate(sources, lang, lang, self._beam, self._stray_words, self._dial)
        return list(map(Generation, found))


class CheckedRewording(ZeroShot):
    """PARAvMF along the dial. The critic takes one of its candidates, or else the source stays."""

    name = "paravmf_plus"
    revision = 4
    least_soundness = 0.7  # Above the critic's own limit, since a miss is only a copy.

    def __init__(
        self, checkpoint: Location | None = None, *, beam: Beam = 4, lang: str = "en"
    ) -> None:
        super().__init__(checkpoint, "vmf", beam, "ban", lang, dial=[0.005, 0.01, 0.03])
        self.ranked = False

    def generate(self, examples: Sequence[Example], seed: int) -> list[Generation]:
        [translator], generations = self._translators, []
        readable = [each for each in examples if translator.can_read(each.source, self._lang)]
        written = iter(super().generate(readable, seed) if readable else [])
        for example in examples:
            candidates = next(written).candidates if example in readable else []
            others = [each for each in candidates if wording(each.text) != wording(example.source)]
            generations.append(Generation([*others, Candidate(example.source)]))
        return generations


class Pivot(ZeroShot):
    """BP-vMF and BP-CE: into the other language and back, with `back` or the same checkpoint."""

    name, _softmax_name = "bp_vmf", "bp_ce"

    def __init__(
        self,
        checkpoint: Location | None = None,
        back: Location | None = None,
        head: HeadName = "vmf",
        beam: Beam = 1,
        stray_words: StrayWords = "replace",
        lang: str = "en",
    ) -> None:
        super().__init__(checkpoint, head, beam, stray_words, lang)
        self._folders["back"] = locate(checkpoint if back is None else back, head, "system.back")

    def load(self, hardware: Hardware | None) -> None:
        super().load(hardware)
        if len({translator.other_language(self._lang) for translator in self._translators}) > 1:
            raise BenchError("system.checkpoint and system.back must share both languages.")

    def generate(self, examples: Sequence[Example], seed: int) -> list[Generation]:
        (out, back), options = self._translators, (self._beam, self._stray_words)
        lang, other = self._lang, out.other_language(self._lang)
        translated = out.translate([example.source for example in examples], lang, other, *options)
        pivots = [candidates[0].text for candidates in translated]
        found = back.translate(pivots, other, lang, *options)
        return [
            Generation(each, {"pivot": pivot}) for each, pivot in zip(found, pivots, strict=True)
        ]
