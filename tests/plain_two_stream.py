"""The two-stream model the slow way: one `transformers` pass, left to right, for each token."""

import json

import torch
from safetensors.torch import load_file
from transformers import RobertaForMaskedLM

from bench.models.files import ModelFiles


class PlainTwoStream:
    def __init__(self, name, forward_tokens):
        base = json.loads(ModelFiles(name).require("adapter.json").read_text())["base"]
        changes = load_file(ModelFiles(name).require("adapter.safetensors"))
        changes = {key: tensor.float() for key, tensor in changes.items()}
        self.model = RobertaForMaskedLM.from_pretrained(base, attn_implementation="eager").eval()
        self.model.requires_grad_(False)
        self.query = changes["query"]
        for key, parameter in self.model.named_parameters():
            layer = key.removesuffix(".weight")
            if key in changes:
                parameter.copy_(changes[key])
            elif f"{layer}.up" in changes:
                parameter += changes[f"{layer}.up"] @ changes[f"{layer}.down"]
        self.ids = json.loads(ModelFiles(base).require("vocab.json").read_bytes())
        self.rows = [self.ids[token] for token in forward_tokens]

    def log_probabilities(self, right):
        """Of the token before `right`, which is the forward model's ids, left to right."""
        ids = [self.ids["<s>"], self.ids["<mask>"], *(self.rows[i] for i in right)]
        x = self.model.get_input_embeddings()(torch.tensor([*ids, self.ids["</s>"]]))
        x[1] = self.query
        mask = torch.full((len(x), len(x)), -torch.inf)
        mask[:, [0, -1]] = 0
        for slot in range(1, len(x) - 1):
            mask[slot, slot:] = 0
        positions = torch.tensor([[2, *range(300 - len(right), 302)]])
        output = self.model(
            inputs_embeds=x[None], position_ids=positions, attention_mask=mask[None, None]
        )
        return output.logits[0, 1, self.rows].log_softmax(-1)

    def score(self, left, right):
        """log p(left | right)."""
        text = [*left, *right]
        return sum(self.log_probabilities(text[i + 1 :])[text[i]].item() for i in range(len(left)))
