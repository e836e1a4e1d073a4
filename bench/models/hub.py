"""Finding a model's files, given a Hugging Face name or a folder."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from huggingface_hub import (
    constants,
    get_hf_file_metadata,
    hf_hub_download,
    hf_hub_url,
    try_to_load_from_cache,
)
from huggingface_hub.errors import HFValidationError, RemoteEntryNotFoundError

from bench.core.errors import BenchError, first_line
from bench.core.offline import NotFetched, about_to_download, no_downloads
from bench.core.storage import hash_json, write_text

BUNDLED = "bundled"
OPENAI_GPT2 = ("openai-community/gpt2", "gpt2")  # How their names start, in all sizes.
OPEN_GPT2 = "danyaljj/opengpt2_pytorch_"  # Mirrors of the authors' forward and backward models.
_BUNDLED_FOLDER = Path(__file__).parents[1] / "weights" / "backward_lm"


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
        return Path(hf_hub_download(model, filename, revision=snapshot_of(model)))
    except RemoteEntryNotFoundError:
        return None
    except HFValidationError as error:
        raise BenchError(f"'{model}' is neither a folder nor a Hugging Face model name.") from error
    except Exception as error:  # The hub client raises its own, its HTTP library's and the OS's.
        if _note_absence(model, filename, error):
            return None
        raise BenchError(
            f"'{model}' is not a folder, and its {filename} could not be fetched from the "
            f"Hugging Face hub: {first_line(error)}"
        ) from error


def size_on_hub(model: str, filename: str) -> int | None:
    """In bytes. None if the hub does not say, in which case a download will name the cause."""
    with suppress(Exception):
        return get_hf_file_metadata(hf_hub_url(model, filename, revision=snapshot_of(model))).size
    return None


def snapshot_of(model: str) -> str | None:
    """The commit of the hub that its first file came from. All others are taken from that one."""
    reference = Path(constants.HF_HUB_CACHE, f"models--{model.replace('/', '--')}", "refs", "main")
    return (
        reference.read_text().strip() if reference.is_file() and not Path(model).is_dir() else None
    )


def receipt_for(path: Path, stamp: Sequence[int]) -> Path:
    """Where to note that a file with this size and these times holds what its name says."""
    return Path(constants.HF_ASSETS_CACHE, "paraphrase-bench", hash_json([str(path), *stamp]))


def is_on_disk(model: str, filename: str) -> bool:
    with suppress(NotFetched), no_downloads():
        return find_file(model, filename) is not None
    return False


def _note_absence(model: str, filename: str, error: Exception) -> bool:
    """A mirror may answer a bare 404. Record it as the hub's client would, for use offline."""
    status = getattr(getattr(error.__cause__, "response", None), "status_code", None)
    if status != 404 or not isinstance(config := try_to_load_from_cache(model, "config.json"), str):
        return False
    snapshot = Path(config).parent  # <model>/snapshots/<commit>
    with suppress(OSError):
        write_text(snapshot.parents[1] / ".no_exist" / snapshot.name / filename, "")
    return True
