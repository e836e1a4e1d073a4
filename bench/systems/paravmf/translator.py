"""A checkpoint at work: searching for outputs in either language."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor

from bench.core.errors import BenchError, ExampleError
from bench.core.hardware import Hardware, autocast
from bench.models import moses
from bench.models.beam_search import Hypothesis
from bench.models.subwords import WORD_START
from bench.models.transformer import pad
from bench.systems.base import Candidate
from bench.systems.paravmf.checkpoint import Checkpoint
from bench.systems.paravmf.dial import CopyCost
from bench.systems.paravmf.method import as_source, beam_search
from bench.systems.paravmf.typed_text import as_typed, missing_mark
from bench.systems.paravmf.vocabulary import END, FIRST_WORD, OpenVocabulary

MAX_TOKENS = 100  # Of a source, a sentence in training, and a word-level model's output.
MAX_CHARACTERS = 100 * MAX_TOKENS  # It lets us refuse a huge source without tokenising it.
_MOST_UNITS = 3 * MAX_TOKENS

Ids = list[int]


class Translator:
    def __init__(self, folder: Path, hardware: Hardware) -> None:
        self._folder, self._hardware = folder, hardware
        checkpoint = Checkpoint.load(folder)
        self._model, self._source_tag = checkpoint.model.to(hardware.device), checkpoint.source_tag
        self.lexicon, self.head = checkpoint.lexicon, self._model.sizes.head

    def other_language(self, lang: str) -> str:
        langs = self.lexicon.vocabulary.langs
        if lang not in langs:
            raise BenchError(f"{self._folder} was trained on {' and '.join(langs)}, not '{lang}'.")
        return langs[1 - langs.index(lang)]

    def translate(
        self,
        texts: Sequence[str],
        source_lang: str,
        lang: str,
        beam: int,
        stray_words: str,
        dial: Sequence[float] = (),
    ) -> list[list[Candidate]]:
        """Into `lang`, which is `source_lang` for a paraphrase. Distinct outputs, best first.

        Each cost of the `dial` adds the outputs of one more search, after those of the last.
        """
        sources = [self.encode(text, source_lang) for text in texts]
        # An open lexicon has no dictionary; the nearest unit of the right language stands in.
        bans = stray_words == "ban" or (stray_words == "replace" and self.lexicon.is_open)
        results: list[dict[str, float]] = [{} for _ in texts]
        for cost in (0, *dial):
            # A stray word would dodge the cost, and then be put back as the source's own.
            found = self.search(sources, lang, beam, bans or cost > 0, cost=cost)
            for source, best, hypotheses in zip(texts, results, found, strict=True):
                for ids, score in hypotheses:
                    text = self.text(ids, source, source_lang, lang, stray_words == "replace")
                    best.setdefault(text, round(score, 4))
        return [[Candidate(text, score) for text, score in best.items()] for best in results]

    def search(
        self, sources: Sequence[Ids], lang: str, beam: int, bans_strays: bool, cost: float = 0
    ) -> list[list[Hypothesis]]:
        """`cost` is for repeating each source."""
        source, start = self._tagged(sources, lang), self.lexicon.vocabulary.start(lang)
        banned, copy_cost = self._banned(source, lang, bans_strays), None
        if cost:
            rows = pad(list(sources), source.device).repeat_interleave(beam, 0)
            starts_word = source.new_tensor(self.lexicon.starts_word).bool()
            copy_cost = CopyCost(rows, starts_word, cost, self._free_units(lang))
        longest, steps = None, MAX_TOKENS
        if self.lexicon.is_open:
            longest = source.new_tensor([2 * len(ids) + 10 for ids in sources])
            steps = int(longest.max()) + 1
        with autocast(self._hardware):
            return beam_search(self._model, source, start, banned, beam, steps, copy_cost, longest)

    def _free_units(self, lang: str) -> Ids:
        """To dodge a hyphen, a placeholder or the bare space that opens a number only does harm."""
        units = [WORD_START, WORD_START + moses.HYPHEN] if self.lexicon.subwords else [moses.HYPHEN]
        vocabulary = self.lexicon.vocabulary
        known = vocabulary.known(lang)
        return [*(known[unit] for unit in units if unit in known), *vocabulary.placeholder_ids]

    def _banned(self, source: Tensor, lang: str, bans_strays: bool) -> Tensor:
        """[sources, vocabulary]"""
        vocabulary = self.lexicon.vocabulary
        banned = torch.zeros(len(source), len(vocabulary), dtype=torch.bool, device=source.device)
        if bans_strays and self.lexicon.subwords:
            banned[:] = True
            banned[:, vocabulary.ids_of(lang)] = False
            banned.scatter_(1, source, False)  # A name may be spelled in any units.
        elif bans_strays:
            banned[:, vocabulary.foreign_ids(lang)] = True
        for placeholder in vocabulary.placeholder_ids:
            banned[:, placeholder] = (source != placeholder).all(1)
        banned[:, :FIRST_WORD] = True
        banned[:, END] = False
        return banned

    def _tagged(self, sources: Sequence[Ids], lang: str) -> Tensor:
        start = self.lexicon.vocabulary.start(lang)
        rows = [as_source(ids, start, self._source_tag) for ids in sources]
        return pad(rows, self._hardware.device)

    def text(
        self, ids: Ids, source: str, source_lang: str, lang: str, replaces_strays: bool = False
    ) -> str:
        if isinstance(vocabulary := self.lexicon.vocabulary, OpenVocabulary):
            words = vocabulary.restore(ids, self._words(source, source_lang), source_lang)
        else:
            dictionary = self.lexicon.dictionary[lang] if replaces_strays else {}
            words = [dictionary.get(word, word) for word in self.lexicon.decode(ids)]
        text = moses.detokenize(words, lang)
        # The paper's vocabulary gets none of our mends, here or in `_words`.
        return as_typed(text, source) if self.lexicon.is_open else text

    def can_read(self, text: str, lang: str) -> bool:
        try:
            return bool(self.encode(text, lang))
        except ExampleError:
            return False

    def encode(self, text: str, lang: str) -> Ids:
        ids = self.lexicon.encode(self._words(text, lang), lang)
        if len(ids) > _MOST_UNITS:
            raise ExampleError(f"too long: the limit is {_MOST_UNITS} subwords")
        return ids

    def _words(self, text: str, lang: str) -> list[str]:
        if len(text) > MAX_CHARACTERS or len(words := moses.tokenize(text, lang)) > MAX_TOKENS:
            raise ExampleError(f"too long: the limit is {MAX_TOKENS} tokens")
        if not words:
            raise ExampleError("there is no text to read")
        if self.lexicon.is_open:
            words += missing_mark(text)
        return moses.truecase(words, self.lexicon.truecasing[lang], self.lexicon.is_open)
