"""Finding a checkpoint's folder and naming it by its content, without importing torch."""

from pathlib import Path
from typing import Literal

from bench.core.errors import BenchError
from bench.core.storage import hash_file, hash_json
from bench.core.stored import Stored, read
from bench.models.files import ModelFiles
from bench.models.hub import BUNDLED
from bench.systems.paravmf.vocabulary import OpenVocabulary, Vocabulary

CONFIG, WEIGHTS, LEXICON = "paravmf.json", "model.safetensors", "lexicon.json"
SUBWORDS = "subwords.model"  # A word-level checkpoint has none.
ORIGIN = "origin.json"  # The training text, for labels. A checkpoint may lack it.
HeadName = Literal["vmf", "softmax"]
RECIPES = {"vmf": "paravmf", "softmax": "parace"}  # For each head; also the bundled folders.


class StoredLexicon(Stored):
    vocabulary: OpenVocabulary | Vocabulary
    truecasing: dict[str, dict[str, str]]
    dictionary: dict[str, dict[str, str]]


class _Origin(Stored):
    text: str


def locate(checkpoint: str | Path | None, head: str, setting: str) -> Path:
    if checkpoint in (None, BUNDLED):
        return Path(__file__).parents[2] / "weights" / RECIPES[head]
    folder = Path(str(checkpoint)).expanduser()
    if not all((folder / name).is_file() for name in (CONFIG, WEIGHTS, LEXICON)):
        raise BenchError(
            f"{folder} is not a checkpoint. Train one with `python -m bench train "
            f"recipe={RECIPES[head]}`, and give the folder that it prints as {setting}."
        )
    return folder


def content_hash(folder: Path) -> str:
    paths = [*(folder / name for name in (CONFIG, LEXICON, WEIGHTS)), *folder.glob(SUBWORDS)]
    return hash_json(list(map(hash_file, paths)))


def languages(folder: Path) -> list[str]:
    return read(folder / LEXICON, StoredLexicon).vocabulary.langs


def training_text(folder: Path) -> str:
    path = folder / ORIGIN
    return read(path, _Origin).text if path.is_file() else "unrecorded text"


def describe(folder: Path) -> str:
    """The word vectors are not trained with the model, and are not counted."""
    size = ModelFiles(folder).size(without=["head.table", "blurred.table"])
    return f"{size}, {training_text(folder)}"
