"""Small random BERTs with a real vocabulary, saved as `transformers` saves them."""

import string
from dataclasses import dataclass
from pathlib import Path

import torch
from transformers import BertConfig, BertForSequenceClassification, BertModel, BertTokenizer

from oracle_cases import EXAMPLES

WINDOW = 256
SIZES = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2}
SIZES |= {"intermediate_size": 48, "max_position_embeddings": WINDOW, "initializer_range": 0.2}


@dataclass(frozen=True)
class Encoders:
    bert: Path
    nli: Path
    regressor: Path


def build(root):
    letters = [c for c in string.printable if not c.isspace()]
    words = sorted({w for e in EXAMPLES for w in e.source.split() if w.isalpha()} - set(letters))
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *words]
    tokens += [f"##{letter}" for letter in letters]
    vocabulary = {token: number for number, token in enumerate(tokens)}
    tokenizer = BertTokenizer(vocabulary, do_lower_case=False, model_max_length=WINDOW)
    labels = dict(enumerate(["neutral", "ENTAILMENT"]))
    torch.manual_seed(0)
    for name, kind, more in [
        ("bert", BertModel, {}),
        ("nli", BertForSequenceClassification, {"id2label": labels}),
        ("regressor", BertForSequenceClassification, {"num_labels": 1}),
    ]:
        kind(BertConfig(vocab_size=len(tokens), **SIZES, **more)).save_pretrained(root / name)
        tokenizer.save_pretrained(root / name)
    return Encoders(root / "bert", root / "nli", root / "regressor")
