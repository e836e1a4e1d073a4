"""From ordinary text to ordinary text in either of a checkpoint's languages."""

from collections.abc import Sequence
from pathlib import Path

import torch

from bench.errors import BenchError, ExampleError
from bench.hardware import Hardware, autocast
from bench.systems.base import Candidate
from bench.systems.paravmf import moses
from bench.systems.paravmf.checkpoint import Checkpoint
from bench.systems.paravmf.search import beam_search
from bench.systems.paravmf.transformer import pad
from bench.systems.paravmf.vocabulary import END, FIRST_WORD

MAX_TOKENS = 100  # Of a source, an output, and a sentence in training.
_LONGEST_TOKEN = 100  # In characters. It lets us refuse a huge source without tokenising it.


class Translator:
    def __init__(self, folder: Path, hardware: Hardware) -> None:
        self._folder, self._hardware = folder, hardware
        self._checkpoint = Checkpoint.load(folder)
        self._checkpoint.model.to(hardware.device)
        self.head = self._checkpoint.model.sizes.head

    def other_language(self, lang: str) -> str:
        langs = self._checkpoint.lexicon.vocabulary.langs
        if lang not in langs:
            raise BenchError(f"{self._folder} was trained on {' and '.join(langs)}, not '{lang}'.")
        return langs[1 - langs.index(lang)]

    def translate(
        self, texts: Sequence[str], source_lang: str, lang: str, beam: int, stray_words: str
    ) -> list[list[Candidate]]:
        """Into `lang`, which is `source_lang` for a paraphrase. Distinct outputs, best first."""
        lexicon, device = self._checkpoint.lexicon, self._hardware.device
        vocabulary, start = lexicon.vocabulary, lexicon.vocabulary.start(lang)
        opening = [start] if self._checkpoint.source_tag else []
        sources = [opening + self._encode(text, source_lang) for text in texts]
        banned = torch.arange(len(vocabulary), device=device) < FIRST_WORD
        banned[END] = False
        if stray_words == "ban":
            banned[vocabulary.foreign_ids(lang)] = True
        with autocast(self._hardware):
            found = beam_search(
                self._checkpoint.model, pad(sources, device), start, banned, beam, MAX_TOKENS
            )
        dictionary, results = lexicon.dictionary[lang] if stray_words == "replace" else {}, []
        for hypotheses in found:
            best: dict[str, float] = {}
            for ids, score in hypotheses:
                words = [dictionary.get(word, word) for word in vocabulary.decode(ids)]
                best.setdefault(moses.detokenize(words, lang), round(score, 4))
            results.append([Candidate(text, score) for text, score in best.items()])
        return results

    def _encode(self, text: str, lang: str) -> list[int]:
        if (
            len(text) > _LONGEST_TOKEN * MAX_TOKENS
            or len(words := moses.tokenize(text, lang)) > MAX_TOKENS
        ):
            raise ExampleError(f"too long: the limit is {MAX_TOKENS} tokens")
        if not words:
            raise ExampleError("there is no text to read")
        lexicon = self._checkpoint.lexicon
        return lexicon.vocabulary.encode(moses.truecase(words, lexicon.truecasing[lang]))
