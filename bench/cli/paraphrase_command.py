"""The verb `paraphrase`: a user's file in, and the same file with paraphrases out."""

import logging
import os
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from omegaconf import DictConfig, ListConfig

from bench.cli.building import build
from bench.core.errors import BenchError
from bench.core.progress import progress
from bench.core.validation import between, check
from bench.files.text import read_bytes, unpack
from bench.paraphrase import Paraphraser
from bench.paraphrase.output_file import OutputFile
from bench.paraphrase.reading import parse_user_text
from bench.paraphrase.sentences import Result
from bench.paraphrase.user_text import UserText
from bench.systems import System

log = logging.getLogger(__name__)

_MOST_PARAPHRASES = 1000
_AS_THEY_ARE = (
    *("keep_copies", "threshold", "seed", "device", "precision"),
    *("split_sentences", "critic", "style", "attempts"),
)


def paraphrase_input(config: DictConfig) -> None:
    n = check("n", config.n, Annotated[int, between(1, _MOST_PARAPHRASES)])
    system = build(config, "system", System)
    source, store, output = _path(config.input), _path(config.store), None
    texts = _read_input(config, source, n)
    if path := _path(config.output):
        identity = source.stat() if source else os.fstat(sys.stdin.fileno())
        output = OutputFile(path, identity, texts.kind, store)
        store = output.store
    protect = list(config.protect) if isinstance(config.protect, ListConfig) else config.protect
    settings = {key: config[key] for key in _AS_THEY_ARE}
    paraphraser = Paraphraser(system, protect=protect, store=store, **settings)
    counts: Counter[str] = Counter()

    def pieces() -> Iterator[bytes]:
        yield _encoded(texts.heading)
        # On one terminal, a bar would be drawn over the outputs.
        has_bar = output is not None or not sys.stdout.isatty()
        if not has_bar:
            log.info("Starting %s. The first text takes longest.", system.name)
        with progress(system.name, len(texts.passages), bar=has_bar) as advance:
            for index, result in enumerate(paraphraser.reword_file(texts.passages, n)):
                counts.update(_note(result, texts, index, n))
                yield _encoded(texts.render(index, result))
                advance()

    if output:
        output.write(b"".join(pieces()))
        log.info("Wrote %s. Its drafts are in %s, which you may delete.", output.name, store)
    else:
        for piece in pieces():  # At once, so that a kill loses no finished line.
            sys.stdout.buffer.write(piece)
            sys.stdout.buffer.flush()
    _summarise(counts, n)
    if paraphraser.usage:
        log.info("Used: %s.", ", ".join(f"{n} {what}" for what, n in paraphraser.usage.items()))
    if failed := counts["failed"]:
        raise BenchError(f"{failed} of {counts['texts']} texts failed, and got no paraphrase.")


def _path(setting: object) -> Path | None:
    return None if setting is None else Path(str(setting)).expanduser()


def _read_input(config: DictConfig, path: Path | None, n: int) -> UserText:
    field = None if config.field is None else str(config.field)
    has_blocks = check("split_sentences", config.split_sentences, bool)
    settings = (config.format, field, n, config.layout, has_blocks)
    if path:
        return parse_user_text(read_bytes(path), str(path), *settings)
    if sys.stdin.isatty():
        log.info("Type one text a line, then Ctrl-D.")
    name = "standard input"
    return parse_user_text(unpack(sys.stdin.buffer, name), name, *settings)


def _note(result: Result, texts: UserText, index: int, n: int) -> dict[str, int]:
    """Name a text that got no paraphrase, and say what it counts towards."""
    has_no_row = texts.is_long and not result.paraphrases and bool(result.source.strip())
    is_reworded = result.text != result.source
    has_none = has_no_row or result.unchanged is not None
    if has_none:
        log.warning(
            "Line %d%s: %s; %r %s.",
            texts.lines[index],
            " failed" if result.has_failed else "",
            (result.unchanged or "it has no prose").rstrip("."),
            result.source.translate(texts.passages[index].labels)[:60],
            "gives no row" if has_no_row else "is left as it is",
        )
    return {
        "texts": has_none or is_reworded,
        "none": has_none,
        "failed": result.has_failed,
        "fewer": is_reworded and len(result.paraphrases) < n,
        "sentences": result.sentences_left,
    }


def _summarise(counts: Counter[str], n: int) -> None:
    if counts["sentences"]:
        log.warning("In the texts that are reworded, sentences unchanged: %d.", counts["sentences"])
    if counts["none"] or counts["fewer"]:
        fewer = f", and {counts['fewer']} got fewer than {n}" if counts["fewer"] else ""
        log.warning("%d of %d texts got no paraphrase%s.", counts["none"], counts["texts"], fewer)


def _encoded(text: str) -> bytes:
    """UTF-8 whatever the locale."""
    return text.encode("utf-8", "backslashreplace")
