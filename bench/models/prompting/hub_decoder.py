"""An encoder-decoder of `transformers` under our beam search, where a caller can pick prefixes."""

from typing import Any

import torch
from torch import Tensor

from bench.models.beam_search import Decoder
from bench.models.lm.general import cache_argument


class HubDecoder(Decoder):
    """For one source, [1, tokens]. Its count of tokens before `end` is among `lengths`."""

    def __init__(self, model: Any, source: Tensor, beam: int, end: int, lengths: range) -> None:
        self._model, self._end, self._lengths = model, end, lengths
        with torch.no_grad():
            self._states = model.get_encoder()(source).last_hidden_state.expand(beam, -1, -1)
        self._cache: Any = None
        self._cache_name = cache_argument(model)

    def scores(self, tokens: Tensor) -> Tensor:
        output = self._model(
            encoder_outputs=(self._states,),
            decoder_input_ids=tokens[:, -1:],
            use_cache=True,
            **{self._cache_name: self._cache},
        )
        self._cache = getattr(output, self._cache_name)
        log_p: Tensor = output.logits[:, -1].float().log_softmax(-1)
        if (written := tokens.shape[1] - 1) < self._lengths[0]:
            log_p[:, self._end] = -torch.inf
        elif written == self._lengths[-1]:
            log_p[:, : self._end] = log_p[:, self._end + 1 :] = -torch.inf
        return log_p

    def reorder(self, parents: Tensor) -> None:
        self._cache.self_attention_cache.reorder_cache(parents)  # All rows have the one source.

    def keep(self, rows: Tensor) -> None:
        self._states = self._states[rows]
        self._cache.batch_select_indices(rows)
