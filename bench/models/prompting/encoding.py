"""From a prompt to a local model's ids."""

import re
from datetime import datetime

from bench.core.errors import BenchError, ExampleError
from bench.models.files import ModelFiles
from bench.models.prompting import Prompt, Sampling

MOST_TOKENS = 256  # Of a question with its source.
SPARE_TOKENS = 16
_TOKENS_OF_A_CHAT = 512  # A reply may start with a preamble, or with reasoning.
#: For a chat template that writes the date. Llama 3's own falls back on this one.
_TODAY = datetime(2024, 7, 26)
_DATE_CALL = re.compile(r"""strftime_now\(\s*(["'])(.*?)\1\s*\)""")


class PromptEncoder:
    """With `is_chat`, through the model's chat template."""

    def __init__(self, files: ModelFiles, is_chat: bool, window: int) -> None:
        self.tokenizer, self.is_chat, self.window = files.tokenizer(), is_chat, window
        if is_chat and not self.tokenizer.chat_template:
            raise BenchError(f"'{files.name}' is neither an encoder-decoder nor a chat model.")

    def encode(self, prompt: Prompt) -> list[int]:
        """Refuses a question that is too long, whatever stands before it."""
        asked = len(self.ids(Prompt(prompt.question)))
        if asked > (limit := min(MOST_TOKENS, self.window // 2)):
            raise ExampleError(f"too long: the limit is {limit} tokens, and it has {asked}")
        if len(ids := self.ids(prompt)) >= self.window:
            raise ExampleError(f"with the examples, it fills the model's {self.window} tokens")
        return ids

    def ids(self, prompt: Prompt) -> list[int]:
        text = prompt.as_text()
        # Not every tokenizer can read one as plain text, and a chat template needs its own.
        if special := next((t for t in self.tokenizer.all_special_tokens if t in text), None):
            raise ExampleError(f"it holds {special}, which the model would take for a command")
        if self.is_chat:
            text = self.tokenizer.apply_chat_template(
                prompt.as_turns(),
                add_generation_prompt=True,
                tokenize=False,
                enable_thinking=False,
                chat_template=_with_fixed_date(self.tokenizer.get_chat_template()),
            )
        encoded = self.tokenizer(text, add_special_tokens=not self.is_chat, verbose=False)
        return list(encoded.input_ids)

    def room(self, prompt: Prompt, sampling: Sampling) -> int:
        """The most tokens of a reply."""
        usual = 2 * len(self.tokenizer.tokenize(prompt.question)) + SPARE_TOKENS
        wanted = sampling.max_tokens or (_TOKENS_OF_A_CHAT if self.is_chat else usual)
        return min(wanted, self.window - len(self.ids(prompt)))

    def endings(self, own: int | list[int] | None) -> set[int]:
        """The ids that end a reply: the model's `own`, and in plain text any with a line break."""
        ends = {self.tokenizer.eos_token_id, *(own if isinstance(own, list) else [own])}
        if not self.is_chat:
            texts = map(self.tokenizer.decode, range(len(self.tokenizer)))
            ends |= {index for index, text in enumerate(texts) if "\n" in text}
        return {index for index in ends if index is not None}

    def decode(self, ids: list[int]) -> str:
        text = str(self.tokenizer.decode(ids, skip_special_tokens=True))
        return text if self.is_chat else text.partition("\n")[0]


def _with_fixed_date(template: str) -> str:
    """`transformers` takes no function in place of its own, so the calls become their results."""
    return _DATE_CALL.sub(lambda call: call[1] + _TODAY.strftime(call[2]) + call[1], template)
