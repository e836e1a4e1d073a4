"""Word vectors, read or trained, and the table that the vMF head predicts into.

gensim reads and trains them, since the `fasttext` package needs a compiler.
"""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor
from torch.nn.functional import normalize

from bench.core.errors import BenchError
from bench.core.hardware import usable_cores
from bench.core.progress import progress
from bench.files.text import stream_lines
from bench.systems.paravmf.vocabulary import FIRST_WORD, PAD, UNKNOWN, OpenVocabulary, Vocabulary
from bench.training.paravmf.alignment import Space

_MOST_WORDS = 200_000  # Read from a file. Rarer ones only slow the alignment.
_OFTEN = 2000  # A word that occurs more often is mostly skipped, which halves the time.


def read_vectors(path: Path, wanted: Sequence[str]) -> Space:
    """A `.vec` file; or a `.bin`, whose subwords also give a vector to each of `wanted`."""
    if path.name.removesuffix(".gz").endswith(".bin"):
        from gensim.models.fasttext import load_facebook_vectors

        try:
            model = load_facebook_vectors(str(path))
        except Exception as error:  # gensim asserts, and passes on struct's and the OS's.
            raise BenchError(f"{path} is not a fastText .bin file.") from error
        words = list(dict.fromkeys([*model.index_to_key[:_MOST_WORDS], *wanted]))
        return Space(words, torch.from_numpy(model[words]))
    rows: dict[str, np.typing.NDArray[np.float32]] = {}
    for number, line in enumerate(islice(stream_lines(path), _MOST_WORDS + 1), start=1):
        word, *values = line.rstrip().split(" ")
        if values and not (number == 1 and len(values) == 1):  # That one gives the sizes.
            try:
                rows.setdefault(
                    word,
                    np.array(values, np.float32).reshape(len(next(iter(rows.values()), values))),
                )
            except ValueError as error:
                raise BenchError(
                    f"{path}, line {number}: expected a word and its vector."
                ) from error
    if not rows:
        raise BenchError(f"{path} holds no vectors.")
    return Space(list(rows), torch.from_numpy(np.stack(list(rows.values()))))


def train_vectors(text: Path, size: int, epochs: int, window: int) -> Space:
    """Skip-gram vectors (Mikolov et al., 2013) from a file of words with spaces between them."""
    from gensim.models import Word2Vec
    from gensim.models.word2vec import LineSentence

    model = Word2Vec(
        sg=1, vector_size=size, window=window, min_count=1, sample=_OFTEN, workers=usable_cores()
    )
    model.build_vocab(LineSentence(text))
    total = epochs * model.corpus_count
    with progress("word vectors", total, transient=True) as advance:

        class Passes:  # gensim refuses a generator.
            def __iter__(self) -> Iterator[list[str]]:
                for _ in range(epochs):
                    for words in LineSentence(text):
                        yield words
                        advance()

        model.train(Passes(), total_examples=total, epochs=1)
    return Space(list(model.wv.index_to_key), normalize(torch.from_numpy(model.wv.vectors)))


def weave(one: list[str], other: list[str]) -> Iterator[str]:
    """A pair as one sentence, by relative position, so that translations share their contexts."""
    placed = [
        ((i + 0.5) / len(words), word) for words in (one, other) for i, word in enumerate(words)
    ]
    return (word for _, word in sorted(placed, key=lambda each: each[0]))


def output_table(vocabulary: Vocabulary, spaces: Sequence[Space]) -> Tensor:
    """[vocabulary, m] unit vectors. A spelling that both languages have gets the mean of two."""
    size, kept = spaces[0].vectors.shape[1], set(vocabulary.words)
    table = torch.zeros(len(vocabulary), size)
    # The end and start tokens each need a direction that no word has.
    table[:FIRST_WORD] = torch.randn(FIRST_WORD, size, generator=torch.Generator().manual_seed(0))
    for space, lang in zip(spaces, vocabulary.langs, strict=True):
        found = space.only(vocabulary.known(lang))
        table[vocabulary.encode(found.words, lang)] += found.vectors
    left_out = torch.cat([s.only(w for w in s.words if w not in kept).vectors for s in spaces])
    if len(left_out):
        table[UNKNOWN] = left_out.mean(0)
    table[PAD] = 0
    return normalize(table)


def with_translations(table: Tensor, translations: csr_array) -> tuple[Tensor, Tensor]:
    """The vectors that words are predicted as, and the blurred ones that they are read as.

    Words with like contexts may be opposites (buy, sell). Words with like translations seldom are.
    So a word is predicted as its own vector plus the mean of its translations'. Blurred, it is that
    mean plus the mean of their translations', in which it has only a share.
    """
    across = normalize(torch.from_numpy(translations @ table.numpy()))
    back = normalize(torch.from_numpy(translations @ across.numpy()))
    return normalize(table + across), normalize(across + back)


def with_noise(table: Tensor, noise: float) -> Tensor:
    """Each vector plus a random one of length `noise`. One that had none is then all random.

    Units with like contexts, such as digits, get vectors too close for a vMF head to tell apart.
    """
    random = torch.randn(table.shape, generator=torch.Generator().manual_seed(1))
    random[PAD] = 0
    return normalize(table + noise * normalize(random))


def whitened(table: Tensor, vocabulary: OpenVocabulary) -> Tensor:
    """Spread evenly, with each word weighed by how common it is. What is no word gets a random row.

    Otherwise the common words crowd together, and a prediction between several of them lies
    nearest to some vague word in their midst, which the model then writes again and again.
    """
    counts = torch.tensor(list(vocabulary.counts.values())).sum(0)[vocabulary.placeholders :]
    words, weights = table[-len(counts) :].double(), normalize(counts.double() ** 0.75, p=1, dim=0)
    centred = words - weights @ words
    variances, axes = torch.linalg.eigh(centred.T * weights @ centred)
    even = centred @ axes / variances.clamp(min=1e-6).sqrt() @ axes.T
    shape = len(table) - len(words), table.shape[1]
    marks = torch.randn(shape, generator=torch.Generator().manual_seed(2))
    marks[PAD] = 0
    return normalize(torch.cat([marks, even.float()]))


def with_language_axis(table: Tensor, vocabulary: Vocabulary, gap: float) -> Tensor:
    """One more dimension: +`gap` for a word of the first language, −`gap` for one of the second.

    Woven vectors put translations so close that a decoder mixes the languages without it.
    """
    first, second = torch.tensor([vocabulary.counts[lang] for lang in vocabulary.langs])
    axis = torch.cat(
        [torch.zeros(FIRST_WORD), gap * (first - second) / (first + second).clamp(min=1)]
    )
    return normalize(torch.cat([table, axis[:, None]], 1))
