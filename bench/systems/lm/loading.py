"""From a name or a folder to a language model, and to the hash of what it is made of."""

import logging
import math
import pickle
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from bench.errors import BenchError
from bench.hardware import INT8, Hardware
from bench.hub import (
    BUNDLED,
    OPEN_GPT2,
    OPENAI_GPT2,
    find_file,
    require_file,
    short_name,
    weight_files,
)
from bench.storage import hash_file, hash_json, read_json
from bench.systems.fine_tuned import describe_origin, read_origin
from bench.systems.lm import adapter
from bench.systems.lm.calibration import calibrate
from bench.systems.lm.general import GeneralModel
from bench.systems.lm.gpt2 import Gpt2
from bench.systems.lm.model import LanguageModel
from bench.systems.lm.open_gpt2 import OpenGpt2
from bench.systems.lm.two_stream import TwoStreamRoberta
from bench.systems.lm.vocabulary import Vocabulary
from bench.systems.sizes import in_words, size_of

log = logging.getLogger(__name__)

_GPT2 = "openai-community/gpt2"
_GPT2_VOCABULARY_SIZES = {"gpt2": 50257, None: 50271}  # By model type.
_OWN_LAYOUTS: dict[str | None, type[Gpt2 | OpenGpt2]] = {"gpt2": Gpt2, None: OpenGpt2}
_UNIMPORTANT_CONFIG = ("_name_or_path", "transformers_version")


class ModelFiles:
    """A causal model, or a two-stream adapter with the RoBERTa that it names."""

    def __init__(self, name: str) -> None:
        self.name = name
        config = require_file(name, "config.json", adapter.ADAPTER_CONFIG)
        self.is_adapter = config.name == adapter.ADAPTER_CONFIG
        self._config: dict[str, Any] = read_json(config)
        if self.is_adapter and self._config.get("format") != adapter.ADAPTER_FORMAT:
            raise BenchError(f"'{name}' is from a newer paraphrase-bench; upgrade to use it.")
        self._type = self._config.get("model_type")  # OpenGPT2 has none.
        if not self.is_adapter and not self._is_causal():
            raise BenchError(
                f"'{name}' is a {self._type or 'model of unknown type'}, not a GPT-2, another "
                "causal model, or one made by `python -m bench train recipe=backward_lm`."
            )

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the weights and architecture, wherever the files lie."""
        if self.is_adapter:
            weights = hash_file(require_file(self.name, adapter.ADAPTER_WEIGHTS))
            return hash_json([weights, self._config["base_sha256"]])
        config = {k: v for k, v in self._config.items() if k not in _UNIMPORTANT_CONFIG}
        return hash_json([config, *map(hash_file, weight_files(self.name))])

    @cached_property
    def vocabulary(self) -> Vocabulary:
        if self.is_adapter:
            return Vocabulary(self._config["base"])
        if find_file(self.name, "tokenizer.json") or find_file(self.name, "vocab.json"):
            return Vocabulary(self.name)
        if self._config.get("vocab_size") != _GPT2_VOCABULARY_SIZES.get(self._type, 0):
            raise BenchError(f"'{self.name}' has no tokenizer; save one beside its weights.")
        if self._type:  # OpenGPT2 never has one.
            log.warning(
                "'%s' has GPT-2's vocabulary size and no tokenizer; using GPT-2's.", self.name
            )
        return Vocabulary(_GPT2)

    def describe(self) -> str:
        """`gpt2 (124M, WebText)`. The text is given where it is known."""
        base = self._config["base"] if self.is_adapter else self.name
        if self.is_adapter or self._type in _OWN_LAYOUTS:
            facts = [in_words(_parameters(read_json(require_file(base, "config.json"))))]
        else:
            facts = [size_of(self.name)]
        if self.is_adapter:
            text = "1.3M tokens of open text" if self.name == BUNDLED else "your text"
            facts.append(f"reversed on {text}")
        elif self.name.startswith((*OPENAI_GPT2, OPEN_GPT2)) and not Path(self.name).is_dir():
            facts.append("OpenWebText" if self.name.startswith(OPEN_GPT2) else "WebText")
        elif origin := read_origin(self.name):
            return describe_origin(origin, facts[0])
        return f"{short_name(base)} ({', '.join(facts)})"

    def cache_gb(self, tokens: int) -> float:
        """Of their keys and values in float32. Infinite for a layout that is not ours."""
        if not self.is_adapter and self._type not in _OWN_LAYOUTS:
            return math.inf
        base = self._config["base"] if self.is_adapter else self.name
        layers, width = _layers_and_width(read_json(require_file(base, "config.json")))
        return tokens * 2 * layers * width * 4 / 2**30

    def fetch(self) -> None:
        _ = self.fingerprint, self.vocabulary
        if self.is_adapter:
            for name in ("config.json", "model.safetensors"):
                require_file(self._config["base"], name)

    def load(
        self, vocabulary: Vocabulary, hardware: Hardware, backward: bool = False
    ) -> LanguageModel:
        """The model, taking and predicting the ids of `vocabulary`."""
        try:
            load = self._load_two_stream if self.is_adapter else self._load_causal
            model = load(vocabulary, hardware)
        except KeyError as error:
            raise BenchError(f"The model '{self.name}' is incomplete: it lacks {error}.") from error
        if hardware.precision == INT8:
            calibrate(model, vocabulary, backward)
        return model

    def _load_causal(self, vocabulary: Vocabulary, hardware: Hardware) -> LanguageModel:
        if self.vocabulary.tokens != vocabulary.tokens:
            raise BenchError(f"'{self.name}' does not share the forward model's tokenizer.")
        paths = weight_files(self.name)
        if self._type in _OWN_LAYOUTS:
            tensors = {k: v for path in paths for k, v in _tensors(path).items()}
            return _OWN_LAYOUTS[self._type](self._config, tensors, vocabulary, hardware)
        if hardware.precision == INT8:
            raise BenchError(f"precision=int8 is for GPT-2's layouts; '{self.name}' has another.")
        return GeneralModel(self.name, paths[0].parent, vocabulary, hardware)

    def _is_causal(self) -> bool:
        if self._type is None:
            return "hidden_size" in self._config
        names = self._config.get("architectures") or []
        return self._type == "gpt2" or any(n.endswith(("CausalLM", "LMHeadModel")) for n in names)

    def _load_two_stream(self, vocabulary: Vocabulary, hardware: Hardware) -> LanguageModel:
        base = self._config["base"]
        weights = require_file(base, "model.safetensors")
        if hash_file(weights) != self._config["base_sha256"]:
            raise BenchError(f"{weights} is not the '{base}' that '{self.name}' was trained on.")
        changes = _tensors(require_file(self.name, adapter.ADAPTER_WEIGHTS))
        tensors = adapter.merge_adapter(_tensors(weights), changes)
        config = read_json(require_file(base, "config.json"))
        return TwoStreamRoberta(config, tensors, vocabulary, self.vocabulary, hardware)


def forward_files(name: str) -> ModelFiles:
    if (files := ModelFiles(name)).is_adapter:
        raise BenchError(f"'{name}' reads right to left; it cannot be a forward model.")
    return files


def _layers_and_width(config: dict[str, Any]) -> tuple[int, int]:
    layers = config.get("n_layer") or config["num_hidden_layers"]
    return layers, config.get("n_embd") or config["hidden_size"]


def _parameters(config: dict[str, Any]) -> int:
    layers, width = _layers_and_width(config)
    positions = config.get("n_positions") or config["max_position_embeddings"]
    inner = config.get("n_inner") or config.get("intermediate_size") or 4 * width
    return int(width * (config["vocab_size"] + positions + layers * (4 * width + 2 * inner)))


def _tensors(path: Path) -> dict[str, Tensor]:
    try:
        if path.suffix == ".safetensors":
            return load_file(path)
        return dict(torch.load(path, map_location="cpu", weights_only=True))
    except (SafetensorError, pickle.UnpicklingError, RuntimeError, EOFError) as error:
        raise BenchError(f"{path} is damaged, or holds something other than tensors.") from error
