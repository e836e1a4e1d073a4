"""Small random BERTs with a real vocabulary, saved as `transformers` saves them."""

import string
from dataclasses import dataclass
from pathlib import Path

import torch
from transformers import (
    BertConfig,
    BertForSequenceClassification,
    BertModel,
    BertTokenizer,
    DebertaV2Config,
    DebertaV2ForSequenceClassification,
)

from bench.metrics.judge.stored import FEATURES, Scale, StoredJudge
from bench.models.files import ModelFiles
from oracle_cases import EXAMPLES

WINDOW = 256
SIZES = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2}
SIZES |= {"intermediate_size": 48, "max_position_embeddings": WINDOW, "initializer_range": 0.2}
DEBERTA_V3 = {"relative_attention": True, "position_buckets": 16, "pos_att_type": ["p2c", "c2p"]}
DEBERTA_V3 |= {"share_att_key": True, "norm_rel_ebd": "layer_norm", "position_biased_input": False}
DEBERTA_V3 |= {"pooler_hidden_size": 32, "id2label": dict(enumerate(["no", "entailment", "maybe"]))}


@dataclass(frozen=True)
class Encoders:
    bert: Path
    nli: Path
    regressor: Path
    deberta: Path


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
    config = DebertaV2Config(vocab_size=len(tokens), **SIZES, **DEBERTA_V3)
    DebertaV2ForSequenceClassification(config).save_pretrained(root / "deberta")
    tokenizer.save_pretrained(root / "deberta")
    return Encoders(root / "bert", root / "nli", root / "regressor", root / "deberta")


def build_judge(folder, encoders):
    """Its verdicts mean nothing, but some outputs pass and some fail."""
    models = {"base": str(encoders.deberta), "embedder": str(encoders.bert)}
    hashes = {role: ModelFiles(name).short_hash for role, name in models.items()}
    meaning, fluency = Scale([0.1] * (len(FEATURES) - 1) + [4], -4), Scale([1], 0)
    closeness = Scale([1, 1, 1, 1], -2)
    torch.manual_seed(0)
    adapter = {"layers.2.mix.down": torch.randn(2, 32), "layers.2.mix.up": torch.randn(32, 2)}
    adapter["classify.weight"] = torch.randn(3, 32) / 8
    StoredJudge(folder, models, hashes, meaning, fluency, closeness, both_orders=False).save(
        {"meaning": adapter, "fluency": adapter}
    )
    return folder
