"""From a name or a folder to a language model, and to the hash of what it is made of."""

import logging
import math
from collections.abc import Collection
from functools import cached_property
from pathlib import Path
from typing import Any

from bench.core.errors import BenchError
from bench.core.hardware import INT8, Hardware
from bench.core.storage import hash_json
from bench.core.stored import read
from bench.models.files import START, ModelFiles, count_in_words, hash_unchanged
from bench.models.hub import BUNDLED, OPEN_GPT2, OPENAI_GPT2
from bench.models.lm import adapter
from bench.models.lm.calibration import calibrate
from bench.models.lm.general import GeneralModel
from bench.models.lm.gpt2 import Gpt2
from bench.models.lm.layers import OUTPUT_LAYER
from bench.models.lm.llama import Llama, is_plain_llama
from bench.models.lm.model import LanguageModel
from bench.models.lm.open_gpt2 import OpenGpt2
from bench.models.lm.two_stream import TwoStreamRoberta
from bench.models.lm.vocabulary import Vocabulary
from bench.models.low_rank import merge_adapter

log = logging.getLogger(__name__)

_GPT2 = "openai-community/gpt2"
_GPT2_VOCABULARY_SIZES = {"gpt2": 50257, None: 50271}  # By model type.
_GPT2_LAYOUTS: dict[str | None, type[Gpt2 | OpenGpt2]] = {"gpt2": Gpt2, None: OpenGpt2}
_EMBEDDINGS = ("wte.weight", "embed_tokens.weight")
_UNIMPORTANT_CONFIG = ("_name_or_path", "transformers_version")


class LanguageModelFiles(ModelFiles):
    """A causal model, or a two-stream adapter with the RoBERTa that it names."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        path = self.require("config.json", adapter.ADAPTER_CONFIG)
        self.is_adapter = path.name == adapter.ADAPTER_CONFIG
        self._base: ModelFiles = self  # What has the architecture.
        if self.is_adapter:
            self.config = read(path, adapter.AdapterConfig).model_dump()
            self.weights = [self.require(adapter.ADAPTER_WEIGHTS)]
            self._base = ModelFiles(self.config["base"])
        self._type = self.config.get("model_type")  # OpenGPT2 has none.
        if not self.is_adapter and not self._is_causal():
            raise BenchError(
                f"'{name}' is a {self._type or 'model of unknown type'}, not a GPT-2, another "
                "causal model, or one made by `python -m bench train recipe=backward_lm`."
            )

    @property
    def fingerprint(self) -> str:
        """A hash of the weights and architecture, wherever the files lie."""
        if self.is_adapter:
            return hash_json([self.weights_hash, self.config["base_sha256"]])
        config = {k: v for k, v in self.config.items() if k not in _UNIMPORTANT_CONFIG}
        # Most models have neither, and keep the hashes that are stored.
        special = filter(None, [self.start_ids, self.overrides_tie])
        return hash_json([config, *map(hash_unchanged, self.weights), *special])

    @cached_property
    def start_ids(self) -> list[int]:
        """What it reads before every text. A model that we have tuned says whether it did."""
        if self.is_adapter or not self._type or not self.find("tokenizer.json"):
            return []
        return [] if self.origin and START not in self.origin else self.vocabulary.start

    @cached_property
    def overrides_tie(self) -> bool:
        """Whether our engine finds an output layer of its own, where the configuration has none."""
        is_tied = self.config.get("tie_word_embeddings", self._type == "gpt2")
        if not (is_tied and self.layout in (Gpt2, Llama) and self.may_hold(OUTPUT_LAYER)):
            return False
        tensors = self.tensors()
        inputs = (tensors[name] for name in tensors if name.endswith(_EMBEDDINGS))
        return OUTPUT_LAYER in tensors and not all(map(tensors[OUTPUT_LAYER].equal, inputs))

    @cached_property
    def vocabulary(self) -> Vocabulary:
        if self.is_adapter or self.find("tokenizer.json", "vocab.json"):
            return Vocabulary(self._base.name)
        if self.config.get("vocab_size") != _GPT2_VOCABULARY_SIZES.get(self._type, 0):
            raise BenchError(f"'{self.name}' has no tokenizer; save one beside its weights.")
        if self._type:  # OpenGPT2 never has one.
            log.warning(
                "'%s' has GPT-2's vocabulary size and no tokenizer; using GPT-2's.", self.name
            )
        return Vocabulary(_GPT2)

    def describe(self) -> str:
        """`gpt2 (124M, WebText)`. The text is given where it is known."""
        if self.is_adapter:
            text = "1.3M tokens of open text" if self.name == BUNDLED else "your text"
            return f"{self._base.short_name} ({self.size()}, reversed on {text})"
        if self.name.startswith((*OPENAI_GPT2, OPEN_GPT2)) and not Path(self.name).is_dir():
            text = "OpenWebText" if self.name.startswith(OPEN_GPT2) else "WebText"
            return f"{self.short_name} ({self.size()}, {text})"
        return super().describe()

    def size(self, without: Collection[str] = ()) -> str:
        """From the configuration where we know it: GPT-2's files count its masks too."""
        if not self._has_gpt2_sizes:
            return super().size(without)
        config = self._base.config
        layers, width = _layers_and_width(config)
        positions = config.get("n_positions") or config["max_position_embeddings"]
        inner = config.get("n_inner") or config.get("intermediate_size") or 4 * width
        in_layers = layers * (4 * width + 2 * inner)
        return count_in_words(width * (config["vocab_size"] + positions + in_layers))

    def cache_gb(self, tokens: int) -> float:
        """Of their keys and values in float32. Infinite where GPT-2's formula does not hold."""
        if not self._has_gpt2_sizes:
            return math.inf
        layers, width = _layers_and_width(self._base.config)
        return tokens * 2 * layers * width * 4 / 2**30

    def fetch(self) -> None:
        _ = self.vocabulary, self._base.config, self._base.weights

    def load(
        self, vocabulary: Vocabulary, hardware: Hardware, backward: bool = False, bare: bool = False
    ) -> LanguageModel:
        """The model, taking and predicting the ids of `vocabulary`.

        It reads its start token by itself, unless `bare`: for prompts that bring their own.
        """
        try:
            load = self._load_two_stream if self.is_adapter else self._load_causal
            model = load(vocabulary, hardware)
            if not bare and self.start_ids:
                model.start_with(self.start_ids)
            if hardware.precision == INT8:
                calibrate(model, vocabulary, backward)
        except KeyError as error:
            raise BenchError(f"The model '{self.name}' is incomplete: it lacks {error}.") from error
        return model

    def _load_causal(self, vocabulary: Vocabulary, hardware: Hardware) -> LanguageModel:
        if self.vocabulary.tokens != vocabulary.tokens:
            raise BenchError(f"'{self.name}' does not share the forward model's tokenizer.")
        if self.layout:
            return self.layout(self.config, self.tensors_on_demand(), vocabulary, hardware)
        if hardware.precision == INT8:
            raise BenchError(
                f"precision=int8 is for GPT-2's layouts and Llama's; '{self.name}' has another."
            )
        return GeneralModel(self, vocabulary, hardware)

    @property
    def layout(self) -> type[Gpt2 | OpenGpt2 | Llama] | None:
        """Of a causal model. None for one that runs through `transformers`."""
        return Llama if is_plain_llama(self.config) else _GPT2_LAYOUTS.get(self._type)

    @property
    def _has_gpt2_sizes(self) -> bool:
        return self.is_adapter or self._type in _GPT2_LAYOUTS

    def _is_causal(self) -> bool:
        if self._type is None:
            return "hidden_size" in self.config
        names = self.config.get("architectures") or []
        return self._type == "gpt2" or any(n.endswith(("CausalLM", "LMHeadModel")) for n in names)

    def _load_two_stream(self, vocabulary: Vocabulary, hardware: Hardware) -> LanguageModel:
        base = self._base
        if base.weights_hash != self.config["base_sha256"]:
            raise BenchError(
                f"{base.weights[0]} is not the '{base.name}' that '{self.name}' was trained on."
            )
        tensors = merge_adapter(base.tensors(), self.tensors())
        return TwoStreamRoberta(base.config, tensors, vocabulary, self.vocabulary, hardware)


def forward_files(name: str) -> LanguageModelFiles:
    if (files := LanguageModelFiles(name)).is_adapter:
        raise BenchError(f"'{name}' reads right to left; it cannot be a forward model.")
    return files


def _layers_and_width(config: dict[str, Any]) -> tuple[int, int]:
    layers = config.get("n_layer") or config["num_hidden_layers"]
    return layers, config.get("n_embd") or config["hidden_size"]
