"""Replies from a model whose layout our engine knows."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

import numpy as np
import torch

from bench.core.hardware import Hardware
from bench.core.storage import read_json
from bench.models.files import ModelFiles
from bench.models.lm.completion import Request, complete
from bench.models.lm.loading import LanguageModelFiles
from bench.models.lm.model import TreeModel
from bench.models.prompting import CUT_OFF, Prompt, Replies, Reply, Respondent, Sampling
from bench.models.prompting.encoding import PromptEncoder
from bench.models.prompting.writer import Writer


def runs_on_engine(files: ModelFiles) -> bool:
    is_known = files.config.get("model_type") in ("gpt2", "llama") and files.find("tokenizer.json")
    return bool(is_known and LanguageModelFiles(files.name).layout)


def load_local(files: ModelFiles, hardware: Hardware, is_chat: bool) -> Respondent:
    if runs_on_engine(files):
        return Engine(LanguageModelFiles(files.name), hardware, is_chat)
    return Writer(files, hardware, plain=not is_chat)


class Engine:
    """What stands before the question is computed once, and kept for as long as it stays."""

    def __init__(self, files: LanguageModelFiles, hardware: Hardware, is_chat: bool) -> None:
        model = files.load(files.vocabulary, hardware)
        assert isinstance(model, TreeModel)
        self._model, self._encoder = model, PromptEncoder(files, is_chat, model.max_tokens)
        settings = read_json(files.require("generation_config.json", "config.json"))
        self._endings = self._encoder.endings(settings.get("eos_token_id"))
        self._trunk_ids: list[int] = []
        self._trunk = model.new_cache(1, 0, 0)

    @torch.inference_mode()
    def ask(
        self, prompts: Sequence[Prompt], sampling: Sampling, rngs: Sequence[np.random.Generator]
    ) -> list[Replies]:
        rows = list(map(self._encoder.encode, prompts))
        unasked = self._encoder.ids(replace(prompts[0], question="?"))
        self._read_trunk(_common_start([unasked, *(ids[:-1] for ids in rows)]))
        requests = [
            Request(ids[len(self._trunk_ids) :], self._encoder.room(prompt, sampling), rng)
            for ids, prompt, rng in zip(rows, prompts, rngs, strict=True)
        ]
        settings = (sampling.count, sampling.temperature, sampling.top_p, self._endings)
        completions = complete(self._model, self._trunk, requests, *settings)
        return [Replies([self._reply(c.ids, c.log_p) for c in each]) for each in completions]

    def _read_trunk(self, ids: list[int]) -> None:
        if ids != self._trunk_ids:
            trunk = self._model.new_cache(1, len(ids), 1)
            if ids:
                self._model.read(trunk, [ids], predict=1)
            self._trunk_ids, self._trunk = ids, trunk

    def _reply(self, ids: list[int], log_p: float) -> Reply:
        fault = None if ids[-1] in self._endings else CUT_OFF
        return Reply(self._encoder.decode(ids), log_p / len(ids), fault)


def _common_start(rows: list[list[int]]) -> list[int]:
    columns = zip(*rows, strict=False)
    return [column[0] for column in takewhile(lambda column: len(set(column)) == 1, columns)]
