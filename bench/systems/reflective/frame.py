"""A source as the models see it, in double quotes, and the way back from ids to a sentence."""

from collections.abc import Sequence
from dataclasses import dataclass

from bench.data.text import tidy
from bench.errors import ExampleError
from bench.systems.lm.vocabulary import Vocabulary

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
    too_long = f"too long: the limit is {max_tokens} tokens (system.max_source_tokens)"
    if len(source) > _LONGEST_TOKEN * max_tokens:
        raise ExampleError(f"{too_long}, and it has {len(source)} characters")
    # Tabs and line breaks are banned tokens, which the ensemble could never give back.
    text = tidy(source)
    if not any(character.isalnum() for character in text):
        raise ExampleError("the source has no words")
    first, *middle, last = vocabulary.encode(f' "{text}"')
    if len(middle) > max_tokens:
        raise ExampleError(f"{too_long}, and it has {len(middle)}")
    return Frame([first], middle, [last])
