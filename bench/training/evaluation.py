"""Held-out loss and copy loss, measured alike for a forward and a backward model."""

import numpy as np
import torch
from torch import Tensor

from bench.core.hardware import Hardware, autocast
from bench.training.corpus import Corpus
from bench.training.students import Student

WINDOW = 80
# In the model's own reading order, the second span is overwritten with the first.
_FIRST_SPAN, _SECOND_SPAN = slice(10, 22), slice(58, 70)


def evaluation_windows(corpus: Corpus, count: int) -> Tensor:
    """[count, WINDOW], left to right; the same for every seed and model."""
    rng = np.random.default_rng(0)
    return torch.from_numpy(np.stack([corpus.random_window(WINDOW, rng) for _ in range(count)]))


@torch.no_grad()
def evaluate(model: Student, windows: Tensor, hardware: Hardware) -> dict[str, float]:
    """Nats per token on `windows`, given in the model's reading order."""
    repeated = windows.clone()
    repeated[:, _SECOND_SPAN] = windows[:, _FIRST_SPAN]

    def losses(ids: Tensor) -> Tensor:
        with autocast(hardware):
            return torch.cat([model(batch.to(hardware.device)) for batch in ids.split(8)])

    on_repeat = losses(repeated[:, : _SECOND_SPAN.stop])[:, _SECOND_SPAN.start - 1 :]
    return {"loss": losses(windows).mean().item(), "copy_loss": on_repeat.mean().item()}
