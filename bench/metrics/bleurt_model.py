"""BLEURT's regressor: a BERT, or for BLEURT-20 a RemBERT with a SentencePiece vocabulary.

`bleurt-pytorch` is not used, since it does not import on `transformers` 5.
"""

import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from bench.core.errors import BenchError
from bench.core.hardware import Hardware
from bench.models.batched import BatchedModel
from bench.models.files import ModelFiles, loaded_once, loading

Pair = tuple[str, str]  # Reference, then output.
Encode = Callable[[str], list[int]]

_SPECIAL_TOKENS = 3  # [CLS] reference [SEP] output [SEP]


class Rated(NamedTuple):
    rating: float
    cut: bool


class BleurtModel:
    def __init__(self, name: str, hardware: Hardware) -> None:
        if Path(name, "bleurt_config.json").expanduser().is_file():
            raise BenchError(
                f"{name} is a TensorFlow checkpoint. Use a PyTorch conversion of it, such as "
                "lucadiliello/BLEURT-20."
            )
        files = ModelFiles(name)
        self._name, self._spm = name, files.find("spm.model")
        self._pieces, self._cls, self._sep = _load_vocabulary(files, self._spm)
        self._model = _load_regressor(files, hardware)
        self._window = self._model.window
        if length := re.search(r"bleurt-[a-z]+-(128|512)\b", name.lower()):
            self._window = int(length[1])  # Only the name says what length it was trained for.
        self._rated: dict[Pair, Rated] = {}

    def require_language(self, lang: str) -> None:
        if lang != "en" and not self._spm:
            raise BenchError(f"'{self._name}' knows English only; BLEURT-20 is multilingual.")

    def rate(self, pairs: Sequence[Pair]) -> dict[Pair, Rated]:
        new = [pair for pair in dict.fromkeys(pairs) if pair not in self._rated]
        ids, segments, cut = [], [], []
        for pair in new:
            reference, output = map(self._pieces, pair)
            excess = len(reference) + len(output) + _SPECIAL_TOKENS - self._window
            for _ in range(excess):
                (reference if len(reference) > len(output) else output).pop()
            ids.append([self._cls, *reference, self._sep, *output, self._sep])
            segments.append([0] * (len(reference) + 2) + [1] * (len(output) + 1))
            cut.append(excess > 0)
        inputs = {"input_ids": ids, "token_type_ids": segments}
        for batch, result in self._model.run("BLEURT", inputs):
            for index, rating in zip(batch, result.logits[:, 0].tolist(), strict=True):
                self._rated[new[index]] = Rated(rating, cut[index])
        return {pair: self._rated[pair] for pair in pairs}


load_bleurt = loaded_once(BleurtModel)


def _load_vocabulary(files: ModelFiles, spm: Path | None) -> tuple[Encode, int, int]:
    if spm is None:
        tokenizer = files.tokenizer()
        encode = partial(tokenizer.encode, add_special_tokens=False, verbose=False)
        return encode, tokenizer.cls_token_id, tokenizer.sep_token_id
    from sentencepiece import SentencePieceProcessor

    with loading(files.name):
        pieces = SentencePieceProcessor(model_file=str(spm))
    return pieces.encode, pieces.piece_to_id("[CLS]"), pieces.piece_to_id("[SEP]")


def _load_regressor(files: ModelFiles, hardware: Hardware) -> BatchedModel:
    """The `bleurt` layout is one of these two under other names."""
    import transformers

    name, stored = files.name, dict(files.config)
    kind, sizes = stored.pop("model_type", None), stored.pop("embedding_size", None)
    if kind not in ("bert", "bleurt"):
        raise BenchError(f"'{name}' is a {kind}, not a BLEURT checkpoint.")
    config: Any
    if sizes:
        config = transformers.RemBertConfig(**stored, input_embedding_size=sizes)
        model: Any = transformers.RemBertForSequenceClassification
    else:
        config = transformers.BertConfig(**stored)
        model = transformers.BertForSequenceClassification
    if config.num_labels != 1:
        raise BenchError(f"'{name}' is a classifier, not a BLEURT checkpoint.")
    renamed = {
        r"^bleurt\.encoder\.embedding_projection": "rembert.encoder.embedding_hidden_mapping_in",
        r"^bleurt\.": f"{model.base_model_prefix}.",
    }
    return BatchedModel(files, model, hardware, config=config, key_mapping=renamed)
