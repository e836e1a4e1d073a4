"""Real architectures, a few thousand times smaller, trained for seconds on the bundled sample."""

import json
import random
from dataclasses import dataclass
from pathlib import Path

import torch
import transformers
import yaml
from tokenizers import ByteLevelBPETokenizer, Tokenizer, processors
from transformers import GPT2Config, GPT2LMHeadModel, RobertaConfig, RobertaForMaskedLM

from bench.core.hardware import Hardware
from bench.data import Sample
from bench.models.lm.loading import LanguageModelFiles
from bench.training import BackwardLMRecipe
from support import ROOT

SETTINGS = {"contexts": 12, "context_length": 16, "samples": 10, "weight_steps": 40}
END_OF_TEXT = "<|endoftext|>"
CPU = torch.device("cpu")


@dataclass(frozen=True)
class Models:
    text: Path
    forward: Path
    roberta: Path

    @property
    def reversed_gpt2(self):
        return self.text.with_name("reversed_gpt2")

    @property
    def two_stream(self):
        return self.text.with_name("two_stream")

    @property
    def vocabulary(self):
        return LanguageModelFiles(str(self.forward)).vocabulary

    def load(self, name, precision="float32", device=CPU):
        files = LanguageModelFiles(str(getattr(self, name)))
        return files.load(self.vocabulary, Hardware(device, precision), name != "forward")

    def settings(self, **changes):
        return {"forward": self.forward, "backward": self.two_stream, **SETTINGS, **changes}

    def overrides(self, **changes):
        return [f"system.{name}={value}" for name, value in self.settings(**changes).items()]

    def recipe(self, **changes):
        defaults = yaml.safe_load((ROOT / "bench/conf/recipe/backward_lm.yaml").read_text())
        del defaults["_target_"]
        small = {"texts": str(self.text), "base": str(self.roberta), "forward": str(self.forward)}
        small |= {"rank": 8, "steps": 12, "learning_rate": 0.01, "batch_tokens": 384}
        small |= {"window_lengths": [48], "test_windows": 8}
        return BackwardLMRecipe(**defaults | small | changes)


def build(folder):
    torch.manual_seed(0)
    models = Models(folder / "text.jsonl", folder / "forward", folder / "roberta")
    documents = _write_text(models.text)
    tokenizer = _write_tokenizers(models, documents)
    _train_forward(models.forward, tokenizer, documents)
    sizes = {"hidden_size": 48, "intermediate_size": 96, "num_attention_heads": 4}
    config = RobertaConfig(
        vocab_size=tokenizer.get_vocab_size() + 4,
        num_hidden_layers=2,
        max_position_embeddings=304,
        type_vocab_size=1,
        initializer_range=0.1,
        **sizes,
    )
    RobertaForMaskedLM(config).save_pretrained(models.roberta)
    recipe = models.recipe(steps=150)
    recipe.train(folder, 0, "cpu", "float32").rename(models.two_stream)
    recipe = models.recipe(steps=150, base=str(models.forward), rank=0)
    recipe.train(folder, 0, "cpu", "float32").rename(models.reversed_gpt2)
    return models


def _write_text(path):
    rng = random.Random(0)
    pairs = [f'"{e.source}" "{e.references[0]}"' for e in Sample().examples()]
    documents = [" ".join(rng.sample(pairs, 6)) for _ in range(100)]
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in documents))
    return documents


def _write_tokenizers(models, documents):
    """RoBERTa gets the same tokens under other ids, as the real one does."""
    tokenizer = ByteLevelBPETokenizer()
    tokenizer.train_from_iterator(documents, 900, special_tokens=["<|endoftext|>"])
    for folder in (models.forward, models.roberta):
        folder.mkdir()
        tokenizer.save_model(str(folder))
    tokenizer.save(str(models.forward / "tokenizer.json"))
    tokens = sorted(tokenizer.get_vocab())
    random.Random(0).shuffle(tokens)
    ids = {token: i for i, token in enumerate(["<s>", "<pad>", "</s>", *tokens, "<mask>"])}
    (models.roberta / "vocab.json").write_text(json.dumps(ids))
    return tokenizer


def _train_forward(folder, tokenizer, documents):
    sizes = {"n_embd": 48, "n_layer": 2, "n_head": 4, "n_positions": 256}
    config = GPT2Config(
        vocab_size=tokenizer.get_vocab_size(), bos_token_id=0, eos_token_id=0, **sizes
    )
    model = GPT2LMHeadModel(config).eval()
    windows = torch.tensor(tokenizer.encode(" ".join(documents)).ids).unfold(0, 48, 1)
    optimizer = torch.optim.Adam(model.parameters(), 0.005)
    for _ in range(150):
        ids = windows[torch.randint(len(windows), (8,))]
        logits = model(ids[:, :-1]).logits
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(logits.transpose(1, 2), ids[:, 1:]).backward()
        optimizer.step()
    model.save_pretrained(folder)


def save_tokenizer(models, folder, closes, **options):
    inner = Tokenizer.from_file(str(models.forward / "tokenizer.json"))
    if closes:
        inner.post_processor = processors.TemplateProcessing(
            f"$A {END_OF_TEXT}", special_tokens=[(END_OF_TEXT, 0)]
        )
    kind = transformers.PreTrainedTokenizerFast
    kind(tokenizer_object=inner, eos_token=END_OF_TEXT, **options).save_pretrained(folder)


def build_t5(models, folder):
    torch.manual_seed(0)
    sizes = {"d_model": 32, "d_kv": 8, "d_ff": 64, "num_layers": 1, "num_heads": 4}
    ids = {"eos_token_id": 0, "pad_token_id": 0, "decoder_start_token_id": 0}
    config = transformers.T5Config(vocab_size=900, **sizes, **ids)
    transformers.T5ForConditionalGeneration(config).save_pretrained(folder)
    save_tokenizer(models, folder, closes=True)
    return folder
