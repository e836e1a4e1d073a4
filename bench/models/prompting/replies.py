"""Finding the answer in what a model wrote."""

import re

from bench.core.text import tidy

_TAGS = r"(?:\w+:)?(?:think|thinking|thought|reasoning|analysis)"
_REASONING = re.compile(
    rf"<{_TAGS}>|\[THINK\]|◁think▷|<\|channel\|?>(?:analysis|thought)|^Thinking\.\.\.", re.I
)
_END_OF_REASONING = re.compile(
    rf"</{_TAGS}>|\[/THINK\]|◁/think▷|<\|channel\|>final<\|message\|>|<channel\|>|done thinking\.",
    re.I,
)
_FRAME = re.compile(r"^\s*```.*|</?answer>", re.MULTILINE)
_OF_THE_TASK = r"(?:reword|paraphras|rephras|rewrit|version|alternative|answer)"
_LABEL = re.compile(rf"^[^:]{{0,60}}{_OF_THE_TASK}[^:]{{0,30}}:[*_]*\s*", re.I)
_ECHO = re.compile(r"\W*(?:original|source|input)\b[^:]{0,12}:", re.I)
_PREAMBLE = re.compile(
    rf"#+ |(?:sure|certainly|of course|okay|absolutely)\W*$|.*\b(?:here|below)\b.*{_OF_THE_TASK}",
    re.I,
)
_LIST_MARK = re.compile(r"^(?:\d{1,2}[.)]|[-*•>])\s+")
_AFTERWORD = re.compile(r"\s*\((?:note|this (?:version|keeps|means))\b[^()]*\)$", re.I)
_UNABLE = r"\bi(?:'m| am)? (?:\w+ )?(?:can(?:no|'?)t|can not|won't|will not|unable|not able)\b"
_STOCK_REFUSAL = re.compile(
    rf"^as an? (?:ai|(?:large )?language model)\b[^.?]*\bi\b|{_UNABLE}(?: to)? "
    r"(?:help|assist|comply|fulfil+|paraphrase|re(?:word|phrase|write))"
    r"(?: you)?(?: with)? (?:that|this|your request)\b",
    re.I,
)
_SAYS_NO = re.compile(
    rf"{_UNABLE}|\b(?:sorry|apolog\w+|not comfortable)\b|\bi (?:must )?(?:decline|refuse|regret)\b",
    re.I,
)
_HAS_A_DENIAL = re.compile(r"n't\b|\b(?:not?|never|cant|fail\w*|trouble|impossible|lost)\b", re.I)


def without_reasoning(reply: str) -> str:
    """What follows a reasoning block. Some templates open the block in the prompt."""
    return _REASONING.split(_END_OF_REASONING.split(reply)[-1])[0]


def answer_of(reply: str) -> str:
    """A chat model's first line that is no preamble, without quotes around all of it."""
    lines = list(filter(None, map(tidy, reply.splitlines())))
    return _unquoted(next((line for line in lines if not line.endswith(":")), "".join(lines[:1])))


def paraphrase_in(reply: str, source: str) -> str:
    """Like `answer_of`, and without labels, echoes and remarks that the source does not have."""
    lines = [tidy(line) for line in _FRAME.sub("", without_reasoning(reply)).splitlines()]
    for pattern in (_LIST_MARK, _LABEL, _AFTERWORD):
        if not pattern.search(source):
            lines = [pattern.sub("", line) for line in lines]
    for pattern in (_ECHO, _PREAMBLE, re.compile(r".*:[*_]*$")):
        if not pattern.match(source):
            lines = [line for line in lines if not pattern.match(line)]
    line = next(filter(None, lines), "")
    return _unquoted(line if "*" in source else line.replace("**", ""))


def is_refusal(answer: str, source: str) -> bool:
    """A source that itself apologises or denies may be reworded to sound like one."""
    answer, source = (text.replace("’", "'") for text in (answer, source))
    if _STOCK_REFUSAL.search(answer) and not _STOCK_REFUSAL.search(source):
        return True
    is_explained = _SAYS_NO.search(source) or _HAS_A_DENIAL.search(source)
    return bool(_SAYS_NO.search(answer)) and not is_explained


def _unquoted(line: str) -> str:
    is_quoted = line[:1] in '"“' and line[-1:] in '"”' and not set(line[1:-1]) & set('"“”')
    return line[1:-1].strip() if is_quoted else line
