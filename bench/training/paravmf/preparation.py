"""From corpora to token ids, a lexicon and a table of vectors, in a folder that recipes share."""

import logging
import tempfile
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import save_file

from bench.core.errors import BenchError, require_bool, require_int, require_number
from bench.core.storage import atomic_path, hash_file, locked, write_json
from bench.data.iwslt import IWSLTCorpus
from bench.data.parallel import OpusSample, ParallelCorpus, UserCorpus
from bench.data.tatoeba import TatoebaCorpus
from bench.files.text import stream_lines
from bench.models.subwords import Subwords
from bench.systems.paravmf import moses
from bench.systems.paravmf.checkpoint import Lexicon
from bench.systems.paravmf.translator import MAX_TOKENS
from bench.systems.paravmf.vocabulary import FIRST_WORD, Vocabulary
from bench.training.paravmf import alignment, vectors
from bench.training.paravmf.alignment import Space
from bench.training.recipe import recipe_folder

log = logging.getLogger(__name__)

TENSORS, REPORT = "data.safetensors", "report.json"
_REVISION = 1  # Raise it when a change alters what is prepared.
_OPTIONAL = ("language_gap", "subwords", "vector_noise")
_TRAINED = ("woven", "separate")


@dataclass
class Preparation:
    """The settings are described in `conf/recipe/paravmf.yaml`."""

    corpora: Sequence[str | Sequence[str]]
    langs: Sequence[str]
    vocabulary_size: int
    min_count: int
    vectors: str | Sequence[str]
    vector_size: int
    vector_epochs: int
    seed_dictionary: str | None
    test_dictionary: str | None
    data_dir: str
    language_gap: float = 0
    subwords: bool = False
    vector_noise: float = 0

    def __post_init__(self) -> None:
        least = {"vocabulary_size": 10, "min_count": 1, "vector_size": 16, "vector_epochs": 1}
        for name, minimum in least.items():
            require_int(f"recipe.data.{name}", getattr(self, name), minimum)
        require_number("recipe.data.language_gap", self.language_gap, 0, 2)
        require_number("recipe.data.vector_noise", self.vector_noise, 0, 10)
        if require_bool("recipe.data.subwords", self.subwords) and not (
            self.vectors == "woven" and self.vector_noise
        ):
            raise BenchError(
                "recipe.data.subwords needs recipe.data.vectors=woven, and a vector_noise above 0 "
                "for the units that the text lacks."
            )
        if not _is_two(self.langs) or self.langs[0] == self.langs[1]:
            raise BenchError("recipe.data.langs must be two language codes, such as [en,fr].")
        if self.vectors not in _TRAINED and not _is_two(self.vectors):
            raise BenchError("recipe.data.vectors is woven, separate, or a list of two files.")
        if self.vectors == "woven" and self.seed_dictionary:
            raise BenchError(
                "Woven vectors share one space, and use no recipe.data.seed_dictionary."
            )

    def prepare(self, runs_dir: Path) -> Path:
        """The folder with `TENSORS` and the lexicon, made unless it is there."""
        corpora, folder = self._corpora(), self.locate(runs_dir)
        with locked(folder):
            if not (folder / REPORT).is_file():
                log.info("Preparing text and vectors in %s", folder)
                with tempfile.TemporaryDirectory(dir=folder) as scratch:
                    self._build(corpora, folder, Path(scratch))
        return folder

    def locate(self, runs_dir: Path) -> Path:
        return recipe_folder(runs_dir, "paravmf_data", self._identity(self._corpora()))

    def fetch(self) -> None:
        self._identity(self._corpora())  # Hashing every file finds or downloads it.

    def describe_corpora(self) -> str:
        entries = [self.corpora] if isinstance(self.corpora, str) else self.corpora
        return " and ".join(Path(e if isinstance(e, str) else e[0]).name for e in entries)

    def _corpora(self) -> list[ParallelCorpus]:
        root = Path(self.data_dir).expanduser()
        named: dict[str, list[ParallelCorpus]] = {
            "tatoeba": [TatoebaCorpus(root)],
            "iwslt": [IWSLTCorpus(root)],
            "iwslt_sample": [IWSLTCorpus(root, sample=True)],
            # The paper gives neither its sample nor the two shares.
            "mix_2m": [
                OpusSample(root, "giga-fren", "v2", 10**6),
                OpusSample(root, "OpenSubtitles", "v2018", 10**6),
            ],
        }
        corpora: list[ParallelCorpus] = []
        for entry in [self.corpora] if isinstance(self.corpora, str) else self.corpora or [""]:
            if _is_two(entry):
                corpora.append(UserCorpus(entry))
            elif isinstance(entry, str) and (entry in named or Path(entry).expanduser().is_file()):
                corpora += named.get(entry) or [UserCorpus([entry])]
            elif entry and (files := sorted(Path(str(entry)).expanduser().glob("*.tsv*"))):
                corpora += [UserCorpus([path]) for path in files]
            else:
                raise BenchError(
                    f"Each of recipe.data.corpora is a TSV file, a folder of those, a list of two "
                    f"aligned files, or one of {', '.join(named)}; got {entry!r}."
                )
        if any(corpus.langs not in (None, tuple(self.langs)) for corpus in corpora):
            raise BenchError("The named corpora need recipe.data.langs=[en,fr].")
        return corpora

    def _identity(self, corpora: list[ParallelCorpus]) -> dict[str, Any]:
        """With contents in place of paths."""

        def content(path: object) -> str | None:
            return None if path is None else hash_file(Path(str(path)).expanduser())

        # An unused setting is left out, so that folders made without it are still found.
        settings = {k: v for k, v in asdict(self).items() if v or k not in _OPTIONAL}
        return settings | {
            "corpora": [[type(c).__name__, *map(content, c.files())] for c in corpora],
            "vectors": self.vectors
            if self.vectors in _TRAINED
            else list(map(content, self.vectors)),
            "seed_dictionary": content(self.seed_dictionary),
            "test_dictionary": content(self.test_dictionary),
            "data_dir": None,
            "revision": _REVISION,
        }

    def _build(self, corpora: list[ParallelCorpus], folder: Path, scratch: Path) -> None:
        dictionaries = [_read_dictionary(p) for p in (self.seed_dictionary, self.test_dictionary)]
        raw, texts = ([scratch / f"{kind}{side}" for side in (0, 1)] for kind in ("raw", "text"))
        report: dict[str, Any] = self._tokenize(corpora, raw)
        forms = [moses.learn_truecasing(_sentences(path)) for path in raw]
        for source, target, known in zip(raw, texts, forms, strict=True):
            _write(target, (moses.truecase(words, known) for words in _sentences(source)))
        counts = words = list(map(_count, texts))
        if subwords := self._learn_subwords(texts):
            whole, texts = texts, [scratch / f"units{side}" for side in (0, 1)]
            for source, target in zip(whole, texts, strict=True):
                _write(target, map(subwords.split, _sentences(source)))
            counts = list(map(_count, texts))

        spaces = self._spaces(texts, counts, dictionaries[0], scratch)
        vocabulary = self._vocabulary(counts, spaces, subwords)
        if dictionaries[1]:
            report["alignment"] = alignment.precision_at_1(*spaces, dictionaries[1])
        if subwords:
            _open_lexicon(vocabulary, forms, words, subwords, self.min_count).save(folder)
        else:
            _lexicon(vocabulary, forms, spaces).save(folder)

        table = vectors.output_table(vocabulary, spaces)
        if self.vector_noise:
            table = vectors.with_noise(table, self.vector_noise)
        if self.language_gap:
            table = vectors.with_language_axis(table, vocabulary, self.language_gap)
        tensors = {"table": table.numpy()}
        for side, path in enumerate(texts):
            ids, ends = array("i"), array("q")
            for sentence in _sentences(path):
                ids.extend(vocabulary.encode(sentence))
                ends.append(len(ids))
            tensors |= {f"ids{side}": np.array(ids), f"ends{side}": np.array(ends)}
        with atomic_path(folder / TENSORS) as temporary:
            save_file(tensors, temporary)
        write_json(folder / REPORT, report := report | {"vocabulary": len(vocabulary)})
        log.info("Prepared %s", report)

    def _learn_subwords(self, texts: list[Path]) -> Subwords | None:
        sentences = (" ".join(words) for path in texts for words in _sentences(path))
        return Subwords.learn(sentences, self.vocabulary_size) if self.subwords else None

    def _vocabulary(
        self, counts: list[Counter[str]], spaces: Sequence[Space], subwords: Subwords | None
    ) -> Vocabulary:
        """Every subword, even one that the text lacks; or else the common words with a vector."""
        having = subwords.units if subwords else {word for space in spaces for word in space.words}
        usable = {
            lang: Counter({word: each[word] for word in having})
            for lang, each in zip(self.langs, counts, strict=True)
        }
        if subwords:
            return Vocabulary.of(usable, FIRST_WORD + len(having), 0)
        vocabulary = Vocabulary.of(usable, self.vocabulary_size, self.min_count)
        if len(vocabulary) == FIRST_WORD:
            raise BenchError("No word both has a vector and reaches recipe.data.min_count.")
        return vocabulary

    def _tokenize(self, corpora: list[ParallelCorpus], paths: list[Path]) -> dict[str, int]:
        counts = {"pairs": 0, "blank_or_too_long": 0}
        with (
            paths[0].open("w", encoding="utf-8") as one,
            paths[1].open("w", encoding="utf-8") as other,
        ):
            for pair in chain.from_iterable(corpus.pairs() for corpus in corpora):
                sides = list(map(moses.tokenize, pair, self.langs))
                is_kept = all(0 < len(words) <= MAX_TOKENS for words in sides)
                counts["pairs" if is_kept else "blank_or_too_long"] += 1
                for file, words in zip((one, other), sides, strict=True):
                    file.write(" ".join(words) + "\n" if is_kept else "")
        if not counts["pairs"]:
            raise BenchError(
                f"The corpora hold no pair with 1 to {MAX_TOKENS} tokens on each side."
            )
        return counts

    def _spaces(
        self,
        texts: list[Path],
        counts: list[Counter[str]],
        seed: list[tuple[str, str]] | None,
        scratch: Path,
    ) -> tuple[Space, Space]:
        """Each language's unit vectors, in one space."""
        common = [[word for word, _ in each.most_common()] for each in counts]
        if self.vectors == "woven":
            _write(scratch / "woven", map(vectors.weave, *map(_sentences, texts)))
            both = vectors.train_vectors(scratch / "woven", self.vector_size, self.vector_epochs, 8)
            both = Space(both.words, alignment.standardise(both.vectors))
            return both.only(common[0]), both.only(common[1])
        if self.vectors == "separate":
            one, other = (
                vectors.train_vectors(t, self.vector_size, self.vector_epochs, 5) for t in texts
            )
        else:
            paths = (Path(path).expanduser() for path in self.vectors)
            one, other = map(
                vectors.read_vectors, paths, [c[: self.vocabulary_size] for c in common]
            )
        if not one.vectors.shape[1] == other.vectors.shape[1] >= 16:
            raise BenchError("Both languages' vectors need one size, of 16 or more.")
        return alignment.align(one, other, seed)


def _lexicon(
    vocabulary: Vocabulary, forms: list[dict[str, str]], spaces: Sequence[Space]
) -> Lexicon:
    known, langs = set(vocabulary.words), vocabulary.langs
    own = [
        s.only(vocabulary.decode(vocabulary.ids_of(lang)))
        for s, lang in zip(spaces, langs, strict=True)
    ]
    truecasing, dictionary = {}, {}
    for side, lang in enumerate(langs):
        truecasing[lang] = {lower: form for lower, form in forms[side].items() if form in known}
        stray = vocabulary.decode(vocabulary.foreign_ids(lang))
        dictionary[lang] = alignment.translate(stray, own[1 - side], own[side])
    return Lexicon(vocabulary, truecasing, dictionary)


def _open_lexicon(
    vocabulary: Vocabulary,
    forms: list[dict[str, str]],
    words: list[Counter[str]],
    subwords: Subwords,
    min_count: int,
) -> Lexicon:
    """It has no dictionary for stray words, since the vectors are not of words."""
    truecasing = {
        lang: {lower: form for lower, form in known.items() if counts[form] >= min_count}
        for lang, known, counts in zip(vocabulary.langs, forms, words, strict=True)
    }
    return Lexicon(vocabulary, truecasing, {lang: {} for lang in vocabulary.langs}, subwords)


def _count(path: Path) -> Counter[str]:
    return Counter(chain.from_iterable(_sentences(path)))


def _read_dictionary(path: str | None) -> list[tuple[str, str]] | None:
    """MUSE's format: a word and one translation a line."""
    if path is None:
        return None
    rows = [line.split() for line in stream_lines(Path(path).expanduser()) if line.strip()]
    if not rows or any(len(row) != 2 for row in rows):
        raise BenchError(f"{path} must have a word and its translation on each line.")
    return [(word, translation) for word, translation in rows]


def _is_two(value: object) -> bool:
    return isinstance(value, list | tuple) and [type(each) for each in value] == [str, str]


def _sentences(path: Path) -> Iterator[list[str]]:
    with path.open(encoding="utf-8") as file:
        yield from map(str.split, file)


def _write(path: Path, sentences: Iterable[Iterable[str]]) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(" ".join(words) + "\n" for words in sentences)
