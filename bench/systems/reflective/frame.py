"""A source as the models see it, in double quotes, and the way back from ids to a sentence."""

from collections.abc import Sequence
from dataclasses import dataclass

from bench.core.errors import ExampleError
from bench.core.text import tidy
from bench.data.anlg import split_observations
from bench.models.lm.vocabulary import Vocabulary

_LONGEST_TOKEN = 128  # In characters. It lets us refuse a huge source without tokenising it.


@dataclass(frozen=True)
class Frame:
    """X = L + S + R. Only S is rewritten; R usually holds the final punctuation with the quote."""

    left: list[int]
    middle: list[int]
    right: list[int]

    @property
    def ids(self) -> list[int]:
        return self.around(self.middle)

    def around(self, middle: Sequence[int]) -> list[int]:
        return [*self.left, *middle, *self.right]

    def sentence(self, middle: Sequence[int], vocabulary: Vocabulary) -> str:
        """The text of L + middle + R, without the quotes."""
        return " ".join(vocabulary.decode(self.around(middle)).strip()[1:-1].split())


def frame_source(source: str, vocabulary: Vocabulary, max_tokens: int) -> Frame:
    *ids, last = vocabulary.encode(f' "{_tidied(source, max_tokens)}"')
    # A SentencePiece tokenizer may spend a token on the space.
    opening = next((n for n in (1, 2, 3) if '"' in vocabulary.decode(ids[:n])), 1)
    _check_length(len(ids) - opening, max_tokens)
    return Frame(ids[:opening], ids[opening:], [last])


def frame_observations(source: str, vocabulary: Vocabulary, max_tokens: int) -> Frame:
    """For infilling: L and R are the observations, with no quotes, and S is empty."""
    _tidied(source, max_tokens)
    first, second = (vocabulary.encode(f" {text}") for text in split_observations(source))
    _check_length(len(first) + len(second), max_tokens)
    return Frame(first, [], second)


def _tidied(source: str, max_tokens: int) -> str:
    if len(source) > _LONGEST_TOKEN * max_tokens:
        raise _too_long(max_tokens, f"{len(source)} characters")
    # Tabs and line breaks are banned tokens, which the ensemble could never give back.
    text = tidy(source)
    if not any(character.isalnum() for character in text):
        raise ExampleError("the source has no words")
    return text


def _check_length(tokens: int, max_tokens: int) -> None:
    if tokens > max_tokens:
        raise _too_long(max_tokens, str(tokens))


def _too_long(max_tokens: int, size: str) -> ExampleError:
    return ExampleError(
        f"too long: the limit is {max_tokens} tokens (system.max_source_tokens), and it has {size}"
    )
