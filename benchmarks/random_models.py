"""Models of each layout with random weights, made with no network and no file of ours."""

import string
from pathlib import Path
from typing import Any

import torch
import transformers
from tokenizers import ByteLevelBPETokenizer
from torch import Tensor

from bench.core.hardware import Hardware
from bench.data import Sample
from bench.models.lm.gpt2 import Gpt2
from bench.models.lm.llama import Llama
from bench.models.lm.model import TreeModel
from bench.models.lm.open_gpt2 import OpenGpt2
from bench.models.lm.two_stream import TwoStreamRoberta
from bench.models.lm.vocabulary import Vocabulary

WIDTH, LAYERS, HEADS = 128, 2, 4
LAYOUTS = ("GPT-2", "OpenGPT2", "Llama", "backward RoBERTa")
_SIZES: dict[str, Any] = {
    "hidden_size": WIDTH,
    "num_hidden_layers": LAYERS,
    "num_attention_heads": HEADS,
    "intermediate_size": 2 * WIDTH,
    "initializer_range": 0.1,
}


def save_vocabulary(folder: Path, size: int) -> Vocabulary:
    """Learned from the bundled sample, and filled up to `size` with words that no text has."""
    tokenizer = ByteLevelBPETokenizer()
    texts = [f'"{text}"' for e in Sample().examples() for text in (e.source, *e.references)]
    markers = ["<s>", "<pad>", "</s>"]
    tokenizer.train_from_iterator(texts, size, show_progress=False, special_tokens=markers)
    tokens = tokenizer.get_vocab()
    tokens |= {f"Ġw{index}": index for index in range(len(tokens), size)}
    folder.mkdir()
    merges = Path(tokenizer.save_model(str(folder))[1]).read_text("utf-8").splitlines()[1:]
    whole = ByteLevelBPETokenizer(tokens, [(a, b) for a, b in map(str.split, merges)])
    whole.add_special_tokens(markers)
    whole.save(str(folder / "tokenizer.json"))
    return Vocabulary(str(folder))


def language_model(layout: str, vocabulary: Vocabulary, hardware: Hardware) -> TreeModel:
    """The same weights at every call."""
    torch.manual_seed(0)
    common = {"vocab_size": len(vocabulary), "bos_token_id": 0, "eos_token_id": 2, **_SIZES}
    if layout == "OpenGPT2":
        return OpenGpt2(common, _open_gpt2_tensors(len(vocabulary)), vocabulary, hardware)
    if layout == "GPT-2":
        gpt2 = transformers.GPT2LMHeadModel(transformers.GPT2Config(**common))
        return Gpt2(gpt2.config.to_dict(), gpt2.state_dict(), vocabulary, hardware)
    if layout == "Llama":
        llama = transformers.LlamaForCausalLM(
            transformers.LlamaConfig(num_key_value_heads=2, **common)
        )
        return Llama(llama.config.to_dict(), llama.state_dict(), vocabulary, hardware)
    roberta = transformers.RobertaForMaskedLM(transformers.RobertaConfig(**common))
    tensors = roberta.state_dict() | {"query": torch.randn(WIDTH) / 10}
    return TwoStreamRoberta(roberta.config.to_dict(), tensors, vocabulary, vocabulary, hardware)


def save_encoders(folder: Path) -> None:
    """A BERT in `bert/`, and a DeBERTa-v3 for NLI in `deberta/`, which read letter by letter."""
    letters = [letter for letter in string.printable if not letter.isspace()]
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{c}" for c in letters)]
    tokenizer = transformers.BertTokenizer({token: i for i, token in enumerate(tokens)})
    relative: dict[str, Any] = {
        "relative_attention": True,
        "position_buckets": 16,
        "pos_att_type": ["p2c", "c2p"],
        "share_att_key": True,
        "norm_rel_ebd": "layer_norm",
        "position_biased_input": False,
        "pooler_hidden_size": WIDTH,
        "id2label": dict(enumerate(["contradiction", "entailment", "neutral"])),
    }
    torch.manual_seed(0)
    deberta = transformers.DebertaV2Config(vocab_size=len(tokens), **_SIZES, **relative)
    models: dict[str, Any] = {
        "bert": transformers.BertModel(transformers.BertConfig(vocab_size=len(tokens), **_SIZES)),
        "deberta": transformers.DebertaV2ForSequenceClassification(deberta),
    }
    for name, model in models.items():
        model.save_pretrained(folder / name)
        tokenizer.save_pretrained(folder / name)


def _open_gpt2_tensors(vocabulary: int) -> dict[str, Tensor]:
    shapes = {"wte": (vocabulary, WIDTH), "wpe": (256, WIDTH)}
    norms = ["ln_embed"]
    for layer in range(LAYERS):
        parts = ("c_attn_q", "c_attn_k", "c_attn_v", "c_proj")
        shapes |= {f"h.{layer}.attn.{part}": (WIDTH, WIDTH) for part in parts}
        shapes[f"h.{layer}.mlp.linear_intermediate"] = 2 * WIDTH, WIDTH
        shapes[f"h.{layer}.mlp.linear_output"] = WIDTH, 2 * WIDTH
        norms += [f"h.{layer}.mlp.ln_{number}" for number in (0, 1)]
    tensors = {f"{name}.weight": torch.randn(shape) / 10 for name, shape in shapes.items()}
    tensors |= {f"{name}.weight": torch.ones(WIDTH) for name in norms}
    return tensors | {
        key.replace("weight", "bias"): torch.zeros(len(t)) for key, t in tensors.items()
    }
