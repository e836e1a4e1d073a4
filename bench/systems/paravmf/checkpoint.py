"""A trained model as one self-contained folder."""

from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from bench.core.errors import BenchError
from bench.core.storage import atomic_path, read_json, read_versioned, write_json
from bench.systems.paravmf.folders import CONFIG, LEXICON, WEIGHTS
from bench.systems.paravmf.transformer import Architecture, Transformer
from bench.systems.paravmf.vocabulary import Vocabulary

CHECKPOINT_FORMAT = 1


@dataclass(frozen=True)
class Lexicon:
    """All that turns text into ids and back."""

    vocabulary: Vocabulary
    truecasing: dict[str, dict[str, str]]  # For each language.
    dictionary: dict[str, dict[str, str]]  # For each language, from stray words of the other.

    def save(self, folder: Path) -> None:
        write_json(folder / LEXICON, asdict(self), indent=None)

    @classmethod
    def load(cls, folder: Path) -> "Lexicon":
        stored = read_json(folder / LEXICON)
        return cls(Vocabulary(**stored["vocabulary"]), stored["truecasing"], stored["dictionary"])


@dataclass(frozen=True)
class Checkpoint:
    model: Transformer
    lexicon: Lexicon
    source_tag: bool  # Whether the start token opens the source too.

    def save(self, folder: Path) -> None:
        # `named_parameters` lists tied weights once.
        named = {**dict(self.model.named_parameters()), **dict(self.model.named_buffers())}
        with atomic_path(folder / WEIGHTS) as temporary:
            save_file({k: v.detach().to("cpu", torch.float16) for k, v in named.items()}, temporary)
        self.lexicon.save(folder)
        config = {"architecture": asdict(self.model.sizes), "source_tag": self.source_tag}
        write_json(folder / CONFIG, {"format": CHECKPOINT_FORMAT, **config})

    @classmethod
    def load(cls, folder: Path) -> "Checkpoint":
        config = read_versioned(folder / CONFIG, CHECKPOINT_FORMAT)
        try:
            model = Transformer(Architecture(**config["architecture"]))
            stored = load_file(folder / WEIGHTS)
            with torch.no_grad():
                for name, tensor in (*model.named_parameters(), *model.named_buffers()):
                    tensor.copy_(stored[name])
            return cls(model.eval(), Lexicon.load(folder), config["source_tag"])
        except (KeyError, TypeError, RuntimeError, SafetensorError) as error:
            raise BenchError(f"The checkpoint in {folder} is damaged or incomplete.") from error
