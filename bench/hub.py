"""Finding a model's files, given a Hugging Face name or a folder."""

from contextlib import suppress
from pathlib import Path

from huggingface_hub import hf_hub_download, try_to_load_from_cache
from huggingface_hub.errors import HFValidationError, RemoteEntryNotFoundError

from bench.errors import BenchError
from bench.offline import NotFetched, about_to_download, no_downloads
from bench.storage import read_json, write_text

BUNDLED = "bundled"
OPENAI_GPT2 = ("openai-community/gpt2", "gpt2")  # How their names start, in all sizes.
OPEN_GPT2 = "danyaljj/opengpt2_pytorch_"  # Mirrors of the authors' forward and backward models.
_WEIGHT_FILES = (
    "model.safetensors",
    "model.safetensors.index.json",
    "pytorch_model.bin",
    "pytorch_model.bin.index.json",
)
_BUNDLED_FOLDER = Path(__file__).parent / "weights" / "backward_lm"


def find_file(model: str, filename: str) -> Path | None:
    """The local path of one of the model's files, or None if the model has no such file.

    A cached file is used without asking the hub, so compute nodes need no network.
    """
    folder = _BUNDLED_FOLDER if model == BUNDLED else Path(model).expanduser()
    if folder.is_dir():
        return folder / filename if (folder / filename).is_file() else None
    try:
        cached = try_to_load_from_cache(model, filename)
        if cached is not None:
            return Path(cached) if isinstance(cached, str) else None
        about_to_download(model)
        return Path(hf_hub_download(model, filename))
    except RemoteEntryNotFoundError:
        return None
    except HFValidationError as error:
        raise BenchError(f"'{model}' is neither a folder nor a Hugging Face model name.") from error
    except Exception as error:  # The hub client raises its own, its HTTP library's and the OS's.
        if _note_absence(model, filename, error):
            return None
        reason = (str(error).strip() or type(error).__name__).splitlines()[0]
        raise BenchError(
            f"'{model}' is not a folder, and its {filename} could not be fetched from the "
            f"Hugging Face hub: {reason}"
        ) from error


def require_file(model: str, *filenames: str) -> Path:
    """The first of `filenames` that the model has."""
    for filename in filenames:
        if path := find_file(model, filename):
            return path
    raise BenchError(f"The model '{model}' has no {' or '.join(filenames)}.")


def weight_files(model: str) -> list[Path]:
    """One file, or its shards."""
    path = require_file(model, *_WEIGHT_FILES)
    if path.suffix != ".json":
        return [path]
    shards = sorted(set(read_json(path)["weight_map"].values()))
    return [require_file(model, shard) for shard in shards]


def is_fetched(model: str) -> bool:
    """Whether its weights are on disk. The hub is not asked."""
    if model == BUNDLED or Path(model).expanduser().is_dir():
        return True
    try:
        with no_downloads():
            weight_files(model)
    except NotFetched:
        return False
    return True


def short_name(model: str) -> str:
    """For a label. A recipe leaves its model in `<recipe>-<hash>/model`."""
    folder = Path(model)
    return folder.parent.name if folder.name == "model" else folder.name


def _note_absence(model: str, filename: str, error: Exception) -> bool:
    """A mirror may answer a bare 404. Record it as the hub's client would, for use offline."""
    status = getattr(getattr(error.__cause__, "response", None), "status_code", None)
    if status != 404 or not isinstance(config := try_to_load_from_cache(model, "config.json"), str):
        return False
    snapshot = Path(config).parent  # <model>/snapshots/<commit>
    with suppress(OSError):
        write_text(snapshot.parents[1] / ".no_exist" / snapshot.name / filename, "")
    return True
