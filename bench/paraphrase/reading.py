"""From the bytes of a user's file to its texts, in the layout that its output will have."""

import codecs
import logging
import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from bench.core.errors import BenchError, require_choice
from bench.files.documents import JSON, TABLE, UNSURE, read_document
from bench.files.formats import kinds
from bench.files.formats.html import html_passages
from bench.files.formats.kinds import HTML, MARKDOWN, RASA, TEXT, TSV
from bench.files.formats.lines import line_passages
from bench.files.formats.markdown import markdown_passages
from bench.files.formats.mdx import mdx_passages
from bench.files.formats.passage import Passage
from bench.files.formats.rasa import rasa_passages
from bench.files.formats.subtitles import srt_passages, vtt_passages
from bench.files.text import decode, format_suffix, split_lines, text_lines
from bench.paraphrase.user_text import InPlace, JsonLines, Listed, Rows, UserText

log = logging.getLogger(__name__)

_AUTO = "auto"
_DEFAULT_FIELDS = ("source", "text")
_READERS: dict[str, Callable[[str, str], Iterator[Passage]]] = {
    MARKDOWN: markdown_passages,
    kinds.MDX: mdx_passages,
    HTML: html_passages,
    kinds.SRT: srt_passages,
    kinds.VTT: vtt_passages,
    RASA: rasa_passages,
}
_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def parse_user_text(
    data: bytes,
    name: str,
    form: str,
    field: str | None,
    n: int,
    layout: str = "wide",
    has_blocks: bool = True,
) -> UserText:
    is_long = require_choice("layout", layout, ("wide", "long")) == "long"
    kind = require_choice("format", form, [_AUTO, *kinds.SUPPORTED])
    if kind == _AUTO and (named := kinds.kind_of_name(name)):
        kind = kinds.require_supported(named, name)
    if field is not None and (kind == TEXT or kind in _READERS):
        raise BenchError(f"field={field} needs JSON lines or a table, but {name} is {kind}.")
    if kind in _READERS:
        return _document(data, decode(data, name), name, kind, n, is_long)
    is_plain = kind == _AUTO and field is None and format_suffix(name) == "txt"
    fields = _DEFAULT_FIELDS if field is None else (field,)
    document = read_document(data, name, TEXT if is_plain else kind, fields, is_scored=False)
    if document.form == JSON:
        return JsonLines(document, is_long)
    if document.form == TABLE or field is not None:
        return Rows(replace(document, form=TABLE), n, is_long, is_tsv=kind == TSV)
    if kind == _AUTO and (found := kinds.kind_of_text("\n".join(split_lines(document.text)))):
        return _document(
            data, document.text, name, kinds.require_supported(found, name), n, is_long
        )
    if document.form == UNSURE:
        log.warning("Reading the input as one text a line. If it is a table, set field=.")
    file = "".join(f"{line}\n" for line in text_lines(document.text, name))
    passages = line_passages(file, has_blocks, finds_wrapping=has_blocks and kind == _AUTO)
    if n > 1 or is_long:
        return Listed(file, passages, is_long)
    return InPlace(file, passages, TEXT, adds=False, mark="", ending="\n")


def _document(data: bytes, text: str, name: str, kind: str, n: int, is_long: bool) -> UserText:
    ending = first[0] if (first := re.search(r"\r\n?|\n", text)) else "\n"
    file, has_several = re.sub(r"\r\n?", "\n", text), n > 1 or is_long
    passages = list(_READERS[kind](file, name))
    if has_several and kind == MARKDOWN:
        return Listed(file, passages, is_long)
    if has_several and kind != RASA:
        raise BenchError(
            f"{name} is {kind}, which has room for one wording of each text. Leave out n= and "
            "layout=, and set another seed= for another. If each line is a text, set format=text."
        )
    if not passages:
        log.warning("%s has no prose to reword.", name)
    needs_mark = data.startswith(_BYTE_ORDER_MARKS) or (kind == HTML and not _is_utf8(data, text))
    mark = "\ufeff" if needs_mark else ""  # To a browser, it overrules what a page declares.
    texts = InPlace(file, passages, kind, has_several, mark, ending)
    for passage, line in zip(passages, texts.lines, strict=True):
        if has_several and not passage.item:
            raise BenchError(
                f"{name}, line {line}: examples cannot be added to this form. Write them one a "
                "line under `examples: |`, or leave out n= and layout=."
            )
    return texts


def _is_utf8(page: bytes, text: str) -> bool:
    """In fact and by its own word, as the output will be."""
    from bs4.dammit import EncodingDetector  # It is slow to import.

    declared = EncodingDetector.find_declared_encoding(page, is_html=True)
    return declared in (None, "utf-8", "utf8") and text.encode() == page
