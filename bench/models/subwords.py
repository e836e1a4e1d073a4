"""Words cut into smaller units (Kudo and Richardson, 2018), so that any name can be written."""

import io
from collections.abc import Iterable, Sequence

import sentencepiece

from bench.core.errors import BenchError, first_line

WORD_START = "▁"  # It opens the first unit of each word.


class Subwords:
    """A character that the training text lacks is spelled in bytes, so no unit is unknown."""

    def __init__(self, model: bytes) -> None:
        self.model = model
        self._processor = sentencepiece.SentencePieceProcessor(model_proto=model)

    @classmethod
    def learn(cls, sentences: Iterable[str], size: int) -> "Subwords":
        """By byte-pair encoding. There are fewer than `size` units if the text has no more."""
        model = io.BytesIO()
        try:
            sentencepiece.SentencePieceTrainer.train(
                sentence_iterator=iter(sentences),
                model_writer=model,
                model_type="bpe",
                vocab_size=size,
                hard_vocab_limit=False,
                byte_fallback=True,
                character_coverage=0.99999,  # The default leaves Q, X, Y and Z to bytes.
                split_digits=True,  # A number is then copied digit by digit.
                normalization_rule_name="identity",
                bos_id=-1,
                eos_id=-1,
                minloglevel=2,
            )
        except RuntimeError as error:
            raise BenchError(
                f"Subwords need a vocabulary_size of some hundreds: {first_line(error)}"
            ) from error
        return cls(model.getvalue())

    @property
    def units(self) -> list[str]:
        return list(map(self._processor.id_to_piece, range(1, len(self._processor))))  # 0: unknown.

    @staticmethod
    def starts_word(unit: str) -> bool:
        return unit.startswith(WORD_START)

    def split(self, words: Sequence[str]) -> list[str]:
        return list(map(self._processor.id_to_piece, self._processor.encode(" ".join(words))))

    def join(self, units: Sequence[str]) -> list[str]:
        return str(self._processor.decode(list(map(self._processor.piece_to_id, units)))).split()

    def encode(self, text: str, first: int) -> list[int]:
        """To the places in `units`, counted from `first`."""
        return [first + index - 1 for index in self._processor.encode(text)]

    def decode(self, ids: Sequence[int], first: int) -> str:
        return str(self._processor.decode([index - first + 1 for index in ids]))
