"""A pretrained model's files: finding, hashing and loading them. Torch is imported only to load."""

import logging
import math
import pickle
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache, cached_property, partial, wraps
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from safetensors import SafetensorError, safe_open

from bench.core.errors import BenchError, first_line
from bench.core.offline import NotFetched, no_downloads
from bench.core.storage import hash_file, hash_json, read_json, write_text
from bench.models.hub import find_file, is_on_disk, receipt_for, size_on_hub

log = logging.getLogger(__name__)

Options = ParamSpec("Options")
Model = TypeVar("Model")

# Our fine-tuning leaves these: its base, text and prompt; and a hash of each text that it saw.
ORIGIN, SEEN = "fine_tuning.json", "seen_texts.json"
START = "start_token"  # In the first, if it was tuned with one.
_SAFE, _PICKLED, _SHARDS = "model.safetensors", "pytorch_model.bin", ".index.json"
_VOCABULARIES = (
    *("tokenizer.json", "vocab.json", "vocab.txt", "vocab-src.json"),
    *("spiece.model", "sentencepiece.bpe.model", "tokenizer.model"),
)
_OTHERS = (
    *("config.json", "generation_config.json", "chat_template.jinja", "tokenizer_config.json"),
    *("special_tokens_map.json", "added_tokens.json", "merges.txt", "vocab-tgt.json"),
    *("source.spm", "target.spm", "target_vocab.json", ORIGIN, SEEN),
)


class OnDemand(Mapping[str, Any]):
    """Tensors that are read whenever they are asked for, so that none is held here."""

    def __init__(self, readers: Mapping[str, Callable[[], Any]]) -> None:
        self._readers = readers

    def __getitem__(self, name: str) -> Any:
        return self._readers[name]()

    def __iter__(self) -> Iterator[str]:
        return iter(self._readers)

    def __len__(self) -> int:
        return len(self._readers)


class ModelFiles:
    """`name` is a Hugging Face name or a folder. A file is fetched when it is first asked for."""

    def __init__(self, name: str | Path) -> None:
        self.name = str(name)

    def find(self, *filenames: str) -> Path | None:
        """The first of them that the model has."""
        return next(filter(None, (find_file(self.name, name) for name in filenames)), None)

    def require(self, *filenames: str) -> Path:
        if not (path := self.find(*filenames)):
            raise BenchError(f"The model '{self.name}' has no {' or '.join(filenames)}.")
        return path

    @cached_property
    def config(self) -> dict[str, Any]:
        return read_json(self.require("config.json"))

    @cached_property
    def weights(self) -> list[Path]:
        """One file, or its shards."""
        names = [_SAFE, _SAFE + _SHARDS, _PICKLED, _PICKLED + _SHARDS]
        if is_on_disk(self.name, _PICKLED) and not is_on_disk(self.name, _SAFE + _SHARDS):
            del names[1]  # A machine with no network may never have asked for it.
        if (path := self.require(*names)).suffix != ".json":
            return [path]
        return list(map(self.require, sorted(set(read_json(path)["weight_map"].values()))))

    @cached_property
    def everything(self) -> list[Path]:
        """Fetched one by one, so that a machine with no network knows which do not exist."""
        self.require("config.json")
        found = list(filter(None, map(self.find, (*_VOCABULARIES, *_OTHERS))))
        self._vocabulary()
        return [*self.weights, *found]

    def fetch(self) -> None:
        _ = self.everything

    def is_fetched(self) -> bool:
        """Whether its weights are on disk, or it is a folder. The hub is not asked."""
        try:
            with no_downloads():
                return bool(self.weights)
        except NotFetched:
            return False
        except BenchError:  # An adapter has other files, and a fault is for its job to name.
            return True

    def download_size(self) -> int | None:
        """Of its weights, in bytes."""
        size = size_on_hub(self.name, _SAFE) or size_on_hub(self.name, _PICKLED)
        if not size and size_on_hub(self.name, _SAFE + _SHARDS):
            size = read_json(self.require(_SAFE + _SHARDS)).get("metadata", {}).get("total_size")
        return size

    @property
    def weights_hash(self) -> str:
        hashes = list(map(hash_unchanged, self.weights))
        return hashes[0] if len(hashes) == 1 else hash_json(hashes)

    @property
    def short_hash(self) -> str:
        """Of the weights, for a signature."""
        return self.weights_hash[:12]

    @property
    def fingerprint(self) -> str:
        """A hash of all that makes its outputs, wherever the files lie."""
        return hash_json([[path.name, hash_unchanged(path)] for path in self.everything])

    @property
    def local_edits(self) -> str | None:
        """For a folder, a hash of its configuration and tokenizer, which a user may correct."""
        folder = Path(self.name).expanduser()
        paths = sorted(p for p in folder.glob("*") if p.suffix in (".json", ".txt", ".model"))
        return hash_json([[p.name, hash_unchanged(p)] for p in paths])[:12] if paths else None

    @property
    def origin(self) -> dict[str, Any]:
        """Empty unless our recipe fine-tuned it."""
        return read_json(self.require(ORIGIN)) if is_on_disk(self.name, ORIGIN) else {}

    @property
    def short_name(self) -> str:
        """A recipe leaves its model in `<recipe>-<hash>/model`."""
        folder = Path(self.name)
        return folder.parent.name if folder.name == "model" else folder.name

    def describe(self) -> str:
        """`t5-small (61M)`, with the text that our recipe tuned it on."""
        if origin := self.origin:
            return f"{origin['base']} ({self.size()}, fine-tuned on {origin['text']})"
        return f"{self.short_name} ({self.size()})"

    def size(self, without: Collection[str] = ()) -> str:
        """Only safetensors tell their parameters without being loaded."""
        if self.weights[0].suffix != ".safetensors":
            return f"{sum(path.stat().st_size for path in self.weights) / 1e6:,.0f} MB of weights"
        count = 0
        for path in self.weights:
            with _reading(path), safe_open(path, "numpy") as file:
                names = set(file.keys()).difference(without)
                count += sum(math.prod(file.get_slice(name).get_shape()) for name in names)
        return count_in_words(count)

    def may_hold(self, tensor: str) -> bool:
        """Only safetensors tell for certain without being loaded."""
        for path in self.weights:
            if path.suffix != ".safetensors":
                return True
            with _reading(path), safe_open(path, "numpy") as file:
                if tensor in set(file.keys()):
                    return True
        return False

    def tensors(self, *paths: Path) -> dict[str, Any]:
        """Those of `paths`, or else its weights."""
        import torch
        from safetensors.torch import load_file

        tensors: dict[str, Any] = {}
        for path in paths or self.weights:
            with _reading(path):
                is_safe = path.suffix == ".safetensors"
                tensors |= (
                    load_file(path) if is_safe else torch.load(path, "cpu", weights_only=True)
                )
        return tensors

    def tensors_on_demand(self) -> Mapping[str, Any]:
        """For a large model. The pages of a memory map would all count as used, once touched."""
        if self.weights[0].suffix != ".safetensors":
            return self.tensors()
        readers: dict[str, Callable[[], Any]] = {}
        for path in self.weights:
            with _reading(path):
                file = safe_open(path, "pt", backend="pread")
            readers |= {name: partial(file.get_tensor, name) for name in file.offset_keys()}
        return OnDemand(readers)

    def tokenizer(self) -> Any:
        from transformers import AutoTokenizer

        path = self._vocabulary()
        self.find("tokenizer_config.json")
        if path.name == "vocab.json":
            self.find("merges.txt")
        with loading(self.name):
            return AutoTokenizer.from_pretrained(path.parent, trust_remote_code=False)

    def open(self, kind: Any, use: str, unused: tuple[str, ...] = (), **options: Any) -> Any:
        """With `transformers`. Weights whose names start with one of `unused` may be lacking."""
        self.require("config.json")
        folder = self.weights[0].parent
        with loading(self.name):
            model, report = kind.from_pretrained(
                folder, output_loading_info=True, trust_remote_code=False, **options
            )
        # It would fill the gaps with random numbers.
        if missing := sorted(key for key in report["missing_keys"] if not key.startswith(unused)):
            raise BenchError(f"The model '{self.name}' does not suit {use}: it lacks {missing[0]}.")
        return model.eval()

    def _vocabulary(self) -> Path:
        """Without one, `transformers` would build an empty tokenizer. There may be no network."""
        at_hand = [name for name in _VOCABULARIES if is_on_disk(self.name, name)]
        if not (path := self.find(_VOCABULARIES[0], *at_hand, *_VOCABULARIES)):
            raise BenchError(f"'{self.name}' has no tokenizer; save one beside its weights.")
        return path


def announce_downloads(names: Iterable[str]) -> None:
    """Say which of these models are not here yet, and how large they are."""
    absent = (files for files in map(ModelFiles, dict.fromkeys(names)) if not files.is_fetched())
    if sizes := {files.name: size for files in absent if (size := files.download_size())}:
        log.warning(
            "Downloading %.1f GB, once, to the Hugging Face cache: %s.",
            sum(sizes.values()) / 1e9,
            ", ".join(f"{name} ({size / 1e9:.1f} GB)" for name, size in sizes.items()),
        )


def hash_unchanged(path: Path) -> str:
    """`hash_file`, once for as long as the file stays as it is: every job of a sweep asks."""
    status = path.stat()
    return _hash(path.resolve(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@cache
def _hash(path: Path, *stamp: int) -> str:
    """The hub's cache names weights by their hash. Once that is checked, no process reads them."""
    receipt = receipt_for(path, stamp)
    with suppress(OSError):
        if receipt.exists():
            return path.name
    if (digest := hash_file(path)) == path.name:
        with suppress(OSError):  # With a read-only cache, each process checks for itself.
            write_text(receipt, "")
    return digest


def loaded_once(
    load: Callable[Concatenate[str, Options], Model],
) -> Callable[Concatenate[str, Options], Model]:
    """For a loader that takes a model's name first. A folder that has changed is loaded again."""
    loaded: dict[Any, tuple[Any, Model]] = {}

    @wraps(load, updated=())  # It may be a class, whose methods are not the wrapper's.
    def wrapper(name: str, /, *arguments: Options.args, **keywords: Options.kwargs) -> Model:
        key, paths = (name, arguments, *keywords.items()), sorted(Path(name).expanduser().glob("*"))
        stamp = [(path.name, path.stat().st_size, path.stat().st_ctime_ns) for path in paths]
        if key not in loaded or loaded[key][0] != stamp:
            loaded[key] = stamp, load(name, *arguments, **keywords)
        return loaded[key][1]

    return wrapper


def count_in_words(parameters: int) -> str:
    """`4.1M`, `124M`, `1.6B`."""
    units = ((1e9, "B"), (1e6, "M"), (1e3, "k"), (1, ""))
    size, unit = next((size, unit) for size, unit in units if parameters >= size)
    digits = 1 if parameters < 10 * size else 0
    return f"{parameters / size:.{digits}f}{unit}"


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Silence the reports of `transformers`, and make its faults one line."""
    from transformers.utils import logging as reports

    verbosity, bars = reports.get_verbosity(), reports.is_progress_bar_enabled()
    reports.set_verbosity(logging.ERROR)
    reports.disable_progress_bar()
    try:
        yield
    except Exception as error:  # Its own, safetensors', pickle's and the OS's.
        raise BenchError(f"Cannot load the model '{name}': {first_line(error)}") from error
    finally:
        reports.set_verbosity(verbosity)
        if bars:
            reports.enable_progress_bar()


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (SafetensorError, pickle.UnpicklingError, RuntimeError, EOFError) as error:
        raise BenchError(f"{path} is damaged, or holds something other than tensors.") from error
