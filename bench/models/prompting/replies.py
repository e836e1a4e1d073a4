"""Finding the answer in what a model wrote."""

import re

from bench.core.text import tidy

_TAGS = "think|thinking|thought|reasoning|analysis"
_END_OF_REASONING = re.compile(rf"</(?:{_TAGS})>|\[/THINK\]|<\|channel\|>final<\|message\|>", re.I)
_REASONING = re.compile(rf"<(?:{_TAGS})>|\[THINK\]|<\|channel\|>analysis", re.I)
_DECLINES = re.compile(
    r"\bas an? (?:ai|(?:large )?language model)\b|\bi must (?:\w+ )?(?:decline|refuse)\b"
    r"|\bi(?:'m| am)? (?:really )?(?:can(?:no|')t|can not|won't|will not|unable to|not able to)"
    r" (?:be able to )?(?:help|assist|comply|fulfil+|paraphrase|re(?:word|phrase|write)|provide"
    r"|generate|create|engage|do that|answer|continue|process|support)\b"
    r"|^(?:i'm |i am )?(?:sorry|i apologi[sz]e),? (?:but )?i\b",
    re.I,
)
_SAYS_NO = re.compile(
    r"\b(?:sorry|apolog\w+|afraid|regret|unfortunately|decline|refuse|as an ai)\b"
    r"|\bi(?:'m| am)? (?:\w+ )?(?:can(?:no|'?)t|can not|won't|will not|unable|not able)\b",
    re.I,
)


def without_reasoning(reply: str) -> str:
    """What follows a reasoning block. Some templates open the block in the prompt."""
    return _REASONING.split(_END_OF_REASONING.split(reply)[-1])[0]


def answer_of(reply: str) -> str:
    """A chat model's first line that is no preamble, without quotes around all of it."""
    lines = list(filter(None, map(tidy, reply.splitlines())))
    return unquoted(next((line for line in lines if not line.endswith(":")), "".join(lines[:1])))


def unquoted(line: str) -> str:
    is_quoted = line[:1] in '"“' and line[-1:] in '"”' and not set(line[1:-1]) & set('"“”')
    return line[1:-1].strip() if is_quoted else line


def is_refusal(answer: str, source: str) -> bool:
    """A source that itself apologises or declines may be reworded to sound like one."""
    answer, source = (text.replace("’", "'") for text in (answer, source))
    return bool(_DECLINES.search(answer)) and not _SAYS_NO.search(source)
