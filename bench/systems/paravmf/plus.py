"""`paravmf_plus`: the same model, decoded for use rather than as in the paper."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bench.core.errors import BenchError, ExampleError, require_number
from bench.core.hardware import Hardware
from bench.core.storage import hash_file
from bench.data import Example
from bench.systems.base import Candidate, Generation
from bench.systems.paravmf.clauses import Clause, Rewording, find_clauses
from bench.systems.paravmf.folders import PHRASES, SUBWORDS
from bench.systems.paravmf.system import ZeroShot

_MOST_CHARACTERS = 10_000


class CheckedRewording(ZeroShot):
    """Rewords each clause if the model's doubt, in nats, is within `tolerance`; else keeps it.

    `sharpness` multiplies κ, since the vMF loss leaves its softmax over words far too flat.
    """

    name = "paravmf_plus"

    def __init__(
        self,
        checkpoint: str | Path | None = None,
        tolerance: float = 9,
        beam: int = 16,
        sharpness: float = 2,
        lang: str = "en",
    ) -> None:
        super().__init__(checkpoint, "vmf", beam, "ban", lang)
        self._tolerance = require_number("system.tolerance", tolerance, 0, 1000)
        self._sharpness = require_number("system.sharpness", sharpness, 0.01, 100)
        self.ranked = False  # Its first candidate is its answer.
        self._phrases = self._folders["checkpoint"] / PHRASES
        if (self._folders["checkpoint"] / SUBWORDS).is_file():
            raise BenchError("paravmf_plus needs a word-level model, and this one has subwords.")
        if not self._phrases.is_file():
            raise BenchError(
                f"{self._phrases} is missing. `train` adds it to a PARAvMF model, without training "
                "further, if you give the settings in that run's training.json."
            )

    def fingerprint(self) -> dict[str, Any]:
        return super().fingerprint() | {"phrases": hash_file(self._phrases)}

    def load(self, hardware: Hardware | None) -> None:
        from bench.systems.paravmf.phrases import Phrases
        from bench.systems.paravmf.rewording import Reworder

        super().load(hardware)
        [translator], phrases = self._translators, Phrases.load(self._phrases, self._lang)
        self._lexicon = translator.lexicon
        self._reword = Reworder(translator, phrases, self._lang, self._beam, self._sharpness)

    def generate(self, examples: Sequence[Example], seed: int) -> list[Generation]:
        texts = [example.source for example in examples]
        if any(len(text) > _MOST_CHARACTERS for text in texts):
            raise ExampleError(f"too long: the limit is {_MOST_CHARACTERS:,} characters")
        clauses = [list(find_clauses(text, self._lang, self._lexicon)) for text in texts]
        found = self._reword([clause for each in clauses for clause in each])
        return [
            self._assemble(text, {clause: found[clause] for clause in each})
            for text, each in zip(texts, clauses, strict=True)
        ]

    def _assemble(self, text: str, found: dict[Clause, list[Rewording]]) -> Generation:
        """The best rewording of each clause; then that with one clause worded otherwise."""
        trusted = {c: [r for r in each if r.doubt <= self._tolerance] for c, each in found.items()}
        best = {clause: each[0] for clause, each in trusted.items() if each}
        others = [best | {clause: other} for clause in best for other in trusted[clause][1:]]
        candidates = [_candidate(text, chosen) for chosen in (best, *others)]
        candidates.sort(key=lambda candidate: -(candidate.score or 0))
        return Generation(candidates, {"clauses": len(found), "reworded": len(best)})


def _candidate(text: str, chosen: dict[Clause, Rewording]) -> Candidate:
    for clause, rewording in reversed(chosen.items()):  # From the end, so that places still hold.
        text = text[: clause.start] + rewording.text + text[clause.end :]
    return Candidate(text, round(0.0 - sum(each.doubt for each in chosen.values()), 4))
