"""The trained part of the span parser: a BiLSTM over a frozen encoder's word vectors."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from bench.metrics.parsing.spans import Chain


@dataclass(frozen=True)
class Inventory:
    """What one language's trees are made of."""

    chains: list[Chain]  # The first is empty: not a constituent.
    tags: list[str]


class SpanNetwork(nn.Module):
    """Languages share all but their output layers. A batch has one language and one length."""

    def __init__(
        self, features: int, width: int, inventories: dict[str, Inventory], dropout: float = 0.0
    ) -> None:
        super().__init__()
        self.inventories, self.dropout = inventories, nn.Dropout(dropout)
        self.project = nn.Linear(features, 2 * width)
        self.context = nn.LSTM(
            2 * width, width, 2, batch_first=True, bidirectional=True, dropout=dropout
        )
        self.start, self.end = nn.Linear(4 * width, width), nn.Linear(4 * width, width)
        self.chains = nn.ModuleDict(
            {f"lang_{lang}": nn.Linear(width, len(i.chains)) for lang, i in inventories.items()}
        )
        self.tags = nn.ModuleDict(
            {f"lang_{lang}": nn.Linear(4 * width, len(i.tags)) for lang, i in inventories.items()}
        )

    def forward(self, features: Tensor, lang: str) -> tuple[Tensor, Tensor]:
        """From [batch, words + 2, features] to logits for `all_spans` and for each word's tag."""
        words = self.dropout(self.project(features).float())
        with torch.autocast(features.device.type, enabled=False):
            states = self.dropout(self.context(words)[0])  # [batch, words + 2, 2 * width]
        gaps = torch.cat([states[:, :-1], states[:, 1:]], -1)  # [batch, words + 1, 4 * width]
        starts, ends = all_spans(gaps.shape[1] - 1).to(features.device)
        spans = self.start(gaps).index_select(1, starts) + self.end(gaps).index_select(1, ends)
        chains = self.chains[f"lang_{lang}"](spans.relu())  # [batch, spans, chains]
        tags = self.tags[f"lang_{lang}"](torch.cat([words, states], -1)[:, 1:-1])
        return chains.float(), tags.float()  # tags: [batch, words, tags]


def all_spans(words: int) -> Tensor:
    """[2, spans]: every start, and every end after it."""
    return torch.triu_indices(words + 1, words + 1, 1)
