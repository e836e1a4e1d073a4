"""The recipe that trains a translation model to paraphrase, with either head."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.numpy import load_file

from bench.core.errors import BenchError
from bench.core.hardware import Hardware, limit_threads
from bench.core.storage import hash_file, locked, write_json
from bench.core.validation import Location, Share, between, check_fields
from bench.systems.paravmf.checkpoint import SINCE_FORMAT_3, Checkpoint, Lexicon
from bench.systems.paravmf.folders import ORIGIN, RECIPES, content_hash, locate, training_text
from bench.systems.paravmf.method import Architecture, SoftmaxHead, Transformer
from bench.systems.paravmf.vocabulary import FIRST_WORD
from bench.training.paravmf.batches import Batches, Text, WordSwap, examples, training_mix
from bench.training.paravmf.inheritance import inherit
from bench.training.paravmf.preparation import REPORT, TENSORS, Preparation
from bench.training.paravmf.processes import join_processes
from bench.training.paravmf.trainer import Schedule, Trainer, has_ended
from bench.training.recipe import RECORD, Recipe, recipe_folder

_MOST_HELD_OUT, _HELD_OUT_SHARE = 1000, 0.02
_OPTIONAL = ("frozen_inputs", *SINCE_FORMAT_3)
_FIXED_BY_WEIGHTS = (
    *("head", "layers", "width", "attention_heads", "feed_forward"),
    *("tie_embeddings", "frozen_inputs", "decoder_layers", "langs"),
)


@dataclass
class ParavmfRecipe(Recipe):
    """The settings are described in `conf/recipe/paravmf.yaml`."""

    data: Preparation
    model: Mapping[str, Any]
    schedule: Schedule
    autoencode: Sequence[str]
    autoencoding_share: Annotated[float, between(0, 0.5)]
    denoise: bool
    source_tag: bool
    start_from: Location | None = None
    swap_shared: Share = 0
    swap_translations: Share = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        if set(self.autoencode) - set(self.data.langs):
            raise BenchError(
                f"recipe.autoencode must be a list of some of {list(self.data.langs)}."
            )
        check_fields(sizes := self._architecture(1, 1), "recipe.model.")
        if sizes.tie_embeddings and sizes.frozen_inputs:
            raise BenchError("recipe.model.tie_embeddings needs recipe.model.frozen_inputs=false.")
        if sizes.blur and not (sizes.frozen_inputs and self.data.placeholders):
            raise BenchError(
                "recipe.model.blur needs recipe.model.frozen_inputs and recipe.data.placeholders."
            )
        if self.swap_translations and not self.data.placeholders:
            raise BenchError("recipe.swap_translations needs recipe.data.placeholders.")
        if sizes.width % (2 * sizes.attention_heads):
            raise BenchError("recipe.model.width must be a multiple of twice attention_heads.")
        self.name, self.steps = RECIPES[sizes.head], self.schedule.steps

    def train(
        self, runs_dir: str | Path, seed: int = 0, device: str = "auto", precision: str = "auto"
    ) -> Path:
        """Train, or go on from the last checkpoint. Returns the model's folder."""
        limit_threads()
        with join_processes(device, precision) as processes:
            if self.schedule.batches_per_step % processes.count:
                raise BenchError(
                    f"{processes.count} processes share each step's batches, so make "
                    "recipe.schedule.batches_per_step a multiple of that."
                )
            start = self._start()
            prepared = self.data.prepare(Path(runs_dir))
            identity = self.identify(Path(runs_dir), seed, processes.hardware)
            folder = recipe_folder(runs_dir, self.name, identity)
            with locked(folder) if processes.is_first else nullcontext():
                if processes.is_first:
                    write_json(folder / RECORD, {"recipe": identity, "data": prepared.name})
                processes.wait()
                tensors, lexicon = load_file(prepared / TENSORS), Lexicon.load(prepared)
                texts = [Text(tensors[f"ids{side}"], tensors[f"ends{side}"]) for side in (0, 1)]
                model = self._new_model(tensors, seed)
                checkpoint = Checkpoint(model, lexicon, self.source_tag)
                if start:
                    inherit(checkpoint, start)
                if processes.is_first:
                    write_json(folder / "model" / ORIGIN, {"text": self._text(len(texts[0].ends))})
                trainer = Trainer(checkpoint, self.schedule, folder, processes, seed)
                trainer.run(*self._batches(texts, tensors, checkpoint, seed))
                processes.wait()
        return folder / "model"

    def locate(self, runs_dir: Path, seed: int, hardware: Hardware) -> Path | None:
        is_prepared = (self.data.locate(runs_dir) / REPORT).is_file()
        return super().locate(runs_dir, seed, hardware) if is_prepared else None

    def is_trained(self, folder: Path) -> bool:
        return has_ended(folder, self.schedule)

    def fetch(self) -> None:
        self.data.fetch()

    def _text(self, pairs: int) -> str:
        text = f"{pairs:,} pairs of {self.data.describe_corpora()}"
        if self.start_from is None:
            return text
        before = training_text(locate(self.start_from, self.model["head"], "recipe.start_from"))
        return f"{before}, then {text}"

    def _start(self) -> Checkpoint | None:
        """Checked now, since preparing the data takes minutes."""
        if self.start_from is None:
            return None
        start = Checkpoint.load(locate(self.start_from, self.model["head"], "recipe.start_from"))
        theirs = asdict(start.model.sizes) | {"langs": start.lexicon.vocabulary.langs}
        ours = asdict(self._architecture(1, 1)) | {"langs": list(self.data.langs)}
        for name in _FIXED_BY_WEIGHTS:
            if ours[name] != theirs[name]:
                raise BenchError(
                    f"recipe.start_from has {name}={theirs[name]}; this recipe has {ours[name]}."
                )
        if bool(ours["blur"]) != bool(theirs["blur"]):
            raise BenchError("Of recipe.start_from and this recipe, only one has a blur.")
        return start

    def _identity(self, runs_dir: Path) -> dict[str, Any]:
        """Unused settings are left out, so that runs which began without them still resume."""
        prepared = self.data.locate(runs_dir)
        identity: dict[str, Any] = asdict(self) | {"data": hash_file(prepared / TENSORS)}
        identity["model"] = {k: v for k, v in self.model.items() if v or k not in _OPTIONAL}
        for name in ("swap_shared", "swap_translations"):
            if not identity[name]:
                del identity[name]
        if start_from := identity.pop("start_from"):
            folder = locate(start_from, self.model["head"], "recipe.start_from")
            identity["start_from"] = content_hash(folder)
        return identity

    def _architecture(self, vocabulary: int, vector_size: int) -> Architecture:
        return Architecture(vocabulary=vocabulary, vector_size=vector_size, **self.model)

    @torch.no_grad()
    def _new_model(self, tensors: dict[str, NDArray[Any]], seed: int) -> Transformer:
        torch.manual_seed(seed)
        table = torch.from_numpy(tensors["table"])
        model = Transformer(self._architecture(*table.shape))
        if hasattr(model.head, "table"):
            model.head.table.copy_(table)
        if model.blurred:  # It has no language axis.
            blurred = torch.from_numpy(tensors["blurred"])
            model.blurred.table[:, : blurred.shape[1]] = blurred
            if isinstance(model.head, SoftmaxHead):  # It starts knowing what the vMF head knows.
                shared = min(table.shape[1], model.sizes.width)
                model.head.outputs.weight[:, :shared] += table[:, :shared]
        return model

    def _batches(
        self, texts: list[Text], tensors: dict[str, NDArray[Any]], checkpoint: Checkpoint, seed: int
    ) -> tuple[Batches, dict[str, Batches]]:
        """For training, and for validation on pairs that are the same for every seed."""
        pairs = np.random.default_rng(0).permutation(len(texts[0].ends))
        if len(pairs) < 2:
            raise BenchError("The corpora hold one pair; validation needs another.")
        size = min(_MOST_HELD_OUT, max(1, int(_HELD_OUT_SHARE * len(pairs))))
        held_out, pairs = pairs[:size], pairs[size:]
        vocabulary, swap_words = checkpoint.lexicon.vocabulary, None
        if self.swap_translations:
            first = FIRST_WORD + checkpoint.model.sizes.sharp_words
            swap_words = WordSwap(tensors["translations"], first, self.swap_translations)
        sides = list(map(vocabulary.langs.index, self.autoencode))
        batches = partial(
            Batches,
            texts,
            vocabulary=vocabulary,
            tokens=self.schedule.batch_tokens,
            source_tag=self.source_tag,
            seed=seed,
        )
        validation = {
            "translation": [examples(held_out, side, 1 - side) for side in (0, 1)],
            "autoencoding": [examples(held_out, side, side) for side in sides or [0]],
        }
        training = batches(
            training_mix(pairs, sides, self.autoencoding_share, seed),
            denoise=self.denoise,
            swapped_share=self.swap_shared,
            swap_words=swap_words,
        )
        return training, {
            name: batches(np.concatenate(rows), denoise=False) for name, rows in validation.items()
        }
