"""The files of a model that `transformers` runs, found without importing it."""

from functools import cached_property
from pathlib import Path

from bench.errors import BenchError
from bench.hub import find_file, require_file, short_name, weight_files
from bench.storage import hash_file, hash_json, read_json
from bench.systems.fine_tuned import ORIGIN, SEEN, describe_origin, read_origin
from bench.systems.sizes import size_of

_VOCABULARIES = (
    *("tokenizer.json", "vocab.json", "vocab.txt", "vocab-src.json"),
    *("spiece.model", "sentencepiece.bpe.model", "tokenizer.model"),
)
_OTHERS = (
    *("config.json", "generation_config.json", "chat_template.jinja", "tokenizer_config.json"),
    *("special_tokens_map.json", "added_tokens.json", "merges.txt", "vocab-tgt.json"),
    *("source.spm", "target.spm", "target_vocab.json", ORIGIN, SEEN),
)


class HubFiles:
    def __init__(self, name: str) -> None:
        self.name = name

    @property
    def is_encoder_decoder(self) -> bool:
        return bool(read_json(require_file(self.name, "config.json")).get("is_encoder_decoder"))

    @property
    def folder(self) -> Path:
        return self._paths[0].parent

    @cached_property
    def fingerprint(self) -> str:
        return hash_json([[path.name, hash_file(path)] for path in self._paths])

    def describe(self) -> str:
        """`t5-small (61M)`, with the text that our recipe tuned it on."""
        size = size_of(self.name)
        if origin := read_origin(self.folder):
            return describe_origin(origin, size)
        return f"{short_name(self.name)} ({size})"

    @cached_property
    def _paths(self) -> list[Path]:
        """Downloaded one by one, so that a machine with no network knows which do not exist."""
        require_file(self.name, "config.json")
        found = [
            path for name in (*_VOCABULARIES, *_OTHERS) if (path := find_file(self.name, name))
        ]
        # Without one, `transformers` would build an empty tokenizer.
        if not any(path.name in _VOCABULARIES for path in found):
            raise BenchError(f"'{self.name}' has no tokenizer; save one beside its weights.")
        return [*weight_files(self.name), *found]
