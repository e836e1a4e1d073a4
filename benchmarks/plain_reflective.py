"""Reflective Decoding in plain float32 `transformers`, with a GPT-2 in each direction.

It is batched and cached as a competent user would write it, and shares no code with the engine.
The tests hold the engine to it, and `reflective.py` times the two. Ids are in the reading order of
the model that is given them.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from transformers import GPT2LMHeadModel, TopPLogitsWarper

Ids = Sequence[int]

BATCH = 16


class PlainModel:
    def __init__(self, name: str, banned: Ids, device: str = "cpu") -> None:
        architecture: Any = GPT2LMHeadModel
        self.model = architecture.from_pretrained(name, dtype=torch.float32).to(device).eval()
        self.model.requires_grad_(False)
        self.banned, self.device = list(banned), device

    def contexts(self, source: Ids, count: int, length: int, top_p: float) -> list[list[int]]:
        prompt = self._tensor([source])
        ids: Tensor = self.model.generate(
            prompt,
            attention_mask=torch.ones_like(prompt),
            do_sample=True,
            top_p=top_p,
            top_k=0,
            max_new_tokens=length,
            num_return_sequences=count,
            suppress_tokens=self.banned,
            pad_token_id=0,
        )
        return ids[:, len(source) :].tolist()

    def expert_log_probabilities(self, contexts: Sequence[Ids], source: Ids) -> Tensor:
        """[contexts, source positions, vocabulary], with banned tokens out of the normaliser."""
        rows = self._tensor([[*context, *source[:-1]] for context in contexts])
        parts = [self._logits(part, len(source)) for part in rows.split(BATCH)]
        return torch.cat([self._ban(part).log_softmax(-1) for part in parts])

    def weights(self, experts: Tensor, source: Ids, steps: int, rate: float) -> Tensor:
        theta = torch.zeros(len(experts), device=self.device, requires_grad=True)
        optimizer, targets = torch.optim.Adam([theta], lr=rate), self._tensor([source])[0]
        for _ in range(steps):
            mixed = torch.tensordot(theta.softmax(0), experts, dims=1)
            loss = torch.nn.functional.cross_entropy(mixed, targets, reduction="sum")
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        return theta.detach().softmax(0)

    def calibrate(self, experts: Tensor, weights: Tensor, entropy: float) -> float:
        """The p whose nuclei have the summed entropy nearest `entropy`, after the first token."""
        q = torch.tensordot(weights, experts, dims=1)[1:].softmax(-1).sort(descending=True).values
        likelier = q.cumsum(-1) - q

        def distance(top_p: float) -> float:
            nucleus = q if top_p == 1 else q * (likelier < top_p)
            total = torch.distributions.Categorical(probs=nucleus).entropy().sum()
            return abs(float(total) - entropy)

        return min((tenths / 10 for tenths in range(1, 11)), key=distance)

    def sample(
        self, prompts: Sequence[Ids], weights: Tensor, count: int, length: int, top_p: float
    ) -> list[list[int]]:
        output = self.model(self._tensor(prompts), use_cache=True, logits_to_keep=1)
        cache, nucleus, steps = output.past_key_values, TopPLogitsWarper(top_p), list[Tensor]()
        cache.batch_repeat_interleave(count)
        logits = output.logits.repeat_interleave(count, dim=0)  # [experts · count, 1, vocabulary]
        for step in range(length):
            if step:
                logits = self.model(steps[-1].repeat(len(prompts), 1), past_key_values=cache).logits
            experts = self._ban(logits).log_softmax(-1).view(len(prompts), count, -1)
            mixed: Any = torch.tensordot(weights, experts, dims=1)
            steps.append(torch.multinomial(nucleus(mixed, mixed).softmax(-1), 1))
        return torch.cat(steps, dim=1).tolist()

    def score(self, candidates: Sequence[Ids], contexts: Sequence[Ids]) -> Tensor:
        """Σ over contexts of log p(context | candidate). Each candidate's contexts are a batch."""
        targets, scores = self._tensor(contexts), []
        for candidate in candidates:
            rows = self._tensor([[*candidate, *context[:-1]] for context in contexts])
            log_p = self._logits(rows, targets.shape[1]).log_softmax(-1)
            scores.append(log_p.gather(-1, targets[..., None]).sum())
        return torch.stack(scores)

    def _logits(self, ids: Tensor, last: int) -> Tensor:
        logits: Tensor = self.model(ids, use_cache=False, logits_to_keep=last).logits
        return logits

    def _ban(self, logits: Tensor) -> Tensor:
        logits[..., self.banned] = -1e4  # Finite, or a weight's gradient would be 0 · inf.
        return logits

    def _tensor(self, rows: Sequence[Ids]) -> Tensor:
        return torch.tensor(rows, device=self.device)


def prune(weights: Tensor, keep: int, minimum: float) -> tuple[list[int], Tensor]:
    top = weights.topk(min(keep, len(weights)))
    count = max(1, int((top.values > minimum).sum()))
    return top.indices[:count].tolist(), top.values[:count] / top.values[:count].sum()
