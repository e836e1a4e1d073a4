"""Text in, text out, with an encoder-decoder or a chat model of `transformers`."""

import logging
from collections.abc import Sequence
from typing import Any

import torch

from bench.core.errors import BenchError, ExampleError
from bench.core.hardware import Hardware
from bench.core.text import tidy
from bench.models.files import ModelFiles

MOST_TOKENS = 256  # Of a prompt with its source.
_SPARE_TOKENS = 16


def open_with_tokenizer(files: ModelFiles, dtype: torch.dtype) -> tuple[Any, Any]:
    from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM

    _, tokenizer = files.everything, files.tokenizer()
    kind = AutoModelForSeq2SeqLM if files.config.get("is_encoder_decoder") else AutoModelForCausalLM
    return files.open(kind, "generation", dtype=dtype), tokenizer


class Writer:
    def __init__(self, files: ModelFiles, hardware: Hardware, beam: int) -> None:
        model, self._tokenizer = open_with_tokenizer(files, hardware.dtype)
        self._model, self._is_chat = model.to(hardware.device), not model.config.is_encoder_decoder
        if self._is_chat and not self._tokenizer.chat_template:
            raise BenchError(f"'{files.name}' is neither an encoder-decoder nor a chat model.")
        if self._tokenizer.pad_token is None:
            self._tokenizer.pad_token = self._tokenizer.eos_token
        self._tokenizer.padding_side = "left" if self._is_chat else "right"
        self._window = getattr(model.config, "max_position_embeddings", None) or 4 * MOST_TOKENS
        self._beam = beam

    @torch.inference_mode()
    def write(self, prompts: Sequence[str]) -> list[str]:
        """By beam search, with the model's own other settings."""
        rows = {"input_ids": list(map(self._encode, prompts))}
        batch = self._tokenizer.pad(rows, return_tensors="pt").to(self._model.device)
        width = batch["input_ids"].shape[1]
        given = width if self._is_chat else 1
        reports = logging.getLogger("transformers")  # It would list every setting that we override.
        level = reports.level
        reports.setLevel(logging.ERROR)
        try:
            written = self._model.generate(
                **batch,
                do_sample=False,
                num_beams=self._beam,
                num_return_sequences=1,
                max_new_tokens=min(2 * width + _SPARE_TOKENS, self._window - given),
                pad_token_id=self._tokenizer.pad_token_id,
            )
        finally:
            reports.setLevel(level)
        texts = self._tokenizer.batch_decode(written[:, given:], skip_special_tokens=True)
        return [answer_of(text) if self._is_chat else tidy(text) for text in texts]

    def _encode(self, prompt: str) -> list[int]:
        # Not every tokenizer can read one as plain text, and a chat template needs its own.
        if special := next((t for t in self._tokenizer.all_special_tokens if t in prompt), None):
            raise ExampleError(f"it holds {special}, which the model would take for a command")
        if self._is_chat:
            turns = [{"role": "user", "content": prompt}]
            prompt = self._tokenizer.apply_chat_template(
                turns, add_generation_prompt=True, tokenize=False, enable_thinking=False
            )
        ids = self._tokenizer(prompt, add_special_tokens=not self._is_chat, verbose=False).input_ids
        if len(ids) > (limit := min(MOST_TOKENS, self._window // 2)):
            raise ExampleError(f"too long: the limit is {limit} tokens, and it has {len(ids)}")
        return list(ids)


def answer_of(reply: str) -> str:
    """A chat model's first line that is no preamble, without quotes around all of it."""
    lines = list(filter(None, map(tidy, reply.splitlines())))
    line = next((line for line in lines if not line.endswith(":")), "".join(lines[:1]))
    is_quoted = line[:1] in '"“' and line[-1:] in '"”' and not set(line[1:-1]) & set('"“”')
    return line[1:-1].strip() if is_quoted else line
