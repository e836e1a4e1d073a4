"""The sentences of a text, and the text with other sentences in their places.

Only paragraphs hold sentences, those of lists and quotations included. Markdown's headings, code,
tables and HTML stay as they are.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import regex
from markdown_it import MarkdownIt
from markdown_it.token import Token

Span = tuple[int, int]
#: Finds the spans of a paragraph in which no sentence ends.
Unbreakable = Callable[[str], Iterable[Span]]

_LINE = regex.compile(r"[^\r\n]*(?:\r\n|\r|\n|$)")
_FRONT_MATTER = regex.compile(r"\A---\r?\n\w[\w-]*:.*?\n---(?=\r?\n|\Z)", regex.DOTALL)
_MARKER = regex.compile(r"^\[[ xX]\] +|^\[\^\w+\]: +")  # A checkbox, or a footnote's label.
_DIRECTIVE = regex.compile(r":::|!!!|\[!\w+\]|\$\$")
_BOUNDARY = regex.compile(r"(?<=[.?!…][\"'”’)*_]{0,3})\s+(?=[\"'“‘(\[{*_`#$]*[\p{Lu}\d]|[\[{`])")
_ABBREVIATION = regex.compile(
    r"(?:\b(?:\p{Lu}|\p{L}\.\p{L}|Mrs?|Ms|Mme|Dr|Prof|St|Mt|Jr|Sr|Gen|Gov|Sen|Rep|Rev|Capt|Lt|Sgt|Inc"
    r"|Ltd|Co|Corp|Dept|No|Nos|Rs|Fig|Eq|Sec|Ch|Vol|Ph\.D|vs|cf|al|approx|ca|pp?"
    r"|Jan|Feb|Apr|Aug|Sept?|Oct|Nov|Dec))\.$"
)
_ENCLOSED = regex.compile(r'\([^()]{0,500}\)|"[^"]{0,500}"|“[^“”]{0,500}”')
_WRAPPED_LINE = 50  # A line of fewer characters was probably broken on purpose.


@dataclass(frozen=True)
class Sentence:
    text: str
    spans: Sequence[Span]  # One for each line that it stands on.


def sentences_in(text: str, unbreakable: Unbreakable) -> list[Sentence]:
    """Without those that have no letter but in such spans, as a lone image has not."""
    found = (each for lines in _runs(text) for each in _split(text, lines, unbreakable))
    return [each for each in found if _has_words(each.text, unbreakable(each.text))]


def _has_words(text: str, spans: Iterable[Span]) -> bool:
    covered = {place for start, stop in spans for place in range(start, stop)}
    return any(letter.isalpha() for place, letter in enumerate(text) if place not in covered)


def replaced(text: str, sentences: Sequence[Sentence], new: Sequence[str]) -> str:
    """A sentence that stood on several lines is spread over as many."""
    pieces, end = [], 0
    for sentence, words in zip(sentences, new, strict=True):
        if words == sentence.text:
            continue
        if sentence is not sentences[-1] and words[-1:].isalnum():  # Or it would join the next.
            words += sentence.text[len(sentence.text.rstrip(".?!")) :]
        parts = _spread(words, [stop - start for start, stop in sentence.spans])
        spans = list(sentence.spans[: len(parts)])
        spans[-1] = spans[-1][0], sentence.spans[-1][1]  # It may have fewer words than lines.
        for (start, stop), part in zip(spans, parts, strict=True):
            pieces += [text[end:start], part]
            end = stop
    return "".join([*pieces, text[end:]])


def blocks(lines: Sequence[str], is_markdown: bool) -> list[tuple[range, bool]]:
    """The lines that belong together, and whether they may hold prose.

    Outside Markdown, only the lines of fenced code belong together.
    """
    found = []
    if is_markdown or any(line.lstrip().startswith(("```", "~~~")) for line in lines):
        text = "\n".join(lines)
        if is_markdown and (matter := _FRONT_MATTER.match(text)):
            found.append((range(matter[0].count("\n") + 1), False))
        for token in _parse(text):
            start, stop = token.map or (0, 0)
            is_code = token.type == "fence" and stop > start + 1
            is_closed = is_code and lines[stop - 1].strip().startswith(token.markup)
            if (token.level == 0 and token.map) if is_markdown else is_closed:
                found.append((range(start, stop), token.tag in ("p", "ul", "ol", "blockquote")))
    within = {line for span, _ in found for line in span}
    found += [(range(i, i + 1), not is_markdown) for i in range(len(lines)) if i not in within]
    return sorted(found, key=lambda block: block[0].start)


def _parse(text: str) -> list[Token]:
    parser = MarkdownIt().enable("table").disable("inline")
    if "\n" not in text.rstrip():  # A lone line may be indented, or tagged, or start "# of days".
        parser.disable(["code", "html_block", *(["heading"] if text[2:3].islower() else [])])
    return parser.parse(_FRONT_MATTER.sub(lambda matter: "\n" * matter[0].count("\n"), text))


def _runs(text: str) -> Iterator[list[Span]]:
    """Lines of a paragraph through which a sentence may run on, without their markers."""
    lines = list(_LINE.finditer(text))
    for opening, inline in pairwise(_parse(text)):
        if opening.type != "paragraph_open" or not inline.map or inline.content.startswith("$$"):
            continue
        run: list[Span] = []
        contents = _MARKER.sub("", inline.content).split("\n")
        for line, content in zip(lines[inline.map[0] :], contents, strict=False):
            words = content.strip().removesuffix("\\")
            if not words or words not in line[0] or _DIRECTIVE.match(words):
                yield from filter(None, [run])
                run = []
                continue
            start = line.start() + line[0].rindex(words)
            if run and not _runs_on(text, run[-1], words):
                yield run
                run = []
            run.append((start, start + len(words)))
        yield from filter(None, [run])


def _runs_on(text: str, line: Span, following: str) -> bool:
    is_hard_break = text.startswith(("  ", "\\"), line[1])
    return not is_hard_break and (following[0].islower() or line[1] - line[0] >= _WRAPPED_LINE)


def _split(text: str, lines: list[Span], unbreakable: Unbreakable) -> Iterator[Sentence]:
    joined = " ".join(text[start:stop] for start, stop in lines)
    whole = [*unbreakable(joined), *(found.span() for found in _ENCLOSED.finditer(joined))]
    inside = {place for start, stop in whole for place in range(start + 1, stop)}
    edges = [0]
    for gap in _BOUNDARY.finditer(joined):
        before = joined[max(0, gap.start() - 12) : gap.start()]
        if gap.start() not in inside and not _ABBREVIATION.search(before):
            edges += gap.span()
    edges.append(len(joined))
    offsets = list(accumulate((stop - start + 1 for start, stop in lines), initial=0))
    for first, last in zip(edges[::2], edges[1::2], strict=True):
        spans = [
            (start + max(0, first - offset), min(stop, start + last - offset))
            for (start, stop), offset in zip(lines, offsets, strict=False)
        ]
        yield Sentence(joined[first:last], [(a, b) for a, b in spans if a < b])


def _spread(sentence: str, widths: list[int]) -> list[str]:
    """Broken near where the old one was, and never before what Markdown would take for a marker."""
    gaps = [gap.start() for gap in regex.finditer(r" (?![-+*>#=|~]|\d+[.)])", sentence)]
    cuts = [-1]
    for share in accumulate(width / sum(widths) for width in widths[:-1]):
        if later := [gap for gap in gaps if gap > cuts[-1]]:
            cuts.append(min(later, key=lambda gap: abs(gap - share * len(sentence))))
    return [sentence[cut + 1 : end] for cut, end in pairwise([*cuts, len(sentence)])]
