"""What the fine-tuning recipe and the systems that run its models agree on."""

import re
from pathlib import Path

from bench.core.errors import BenchError
from bench.core.storage import hash_json
from bench.core.text import tidy, wording
from bench.data.anlg import split_observations

SOURCE, FIRST, SECOND = "{source}", "{first}", "{second}"
_SLOT = re.compile("|".join(map(re.escape, (SOURCE, FIRST, SECOND))))


class Untrained(BenchError):
    """A system lacks its fine-tuned model."""


def text_key(text: str) -> str:
    return hash_json(wording(text))[:12]


def require_trained(model: object, recipe: str) -> str:
    if model is None or _is_missing_folder(str(model)):
        raise Untrained(
            f"{'No model is given' if model is None else f'There is no {model}'}. Train one with "
            f"`python -m bench train recipe={recipe}`, and give the folder that it prints as "
            "system.model."
        )
    return str(model)


def require_prompt(setting: str, prompt: object, *slots: str) -> str:
    if not isinstance(prompt, str) or set(_SLOT.findall(prompt)) != set(slots):
        raise BenchError(f"{setting} must be a text with {' and '.join(slots)}; got {prompt!r}.")
    return prompt


def fill(prompt: str, source: str) -> str:
    """In one pass, so that a source's own braces stay text."""
    texts = {SOURCE: tidy(source)}
    if SOURCE not in prompt:
        texts = dict(zip((FIRST, SECOND), split_observations(source), strict=True))
    return _SLOT.sub(lambda slot: texts[slot[0]], prompt)


def _is_missing_folder(model: str) -> bool:
    is_path = model.startswith(("/", ".", "~")) or model.count("/") > 1  # Not a hub name.
    return is_path and not Path(model).expanduser().is_dir()
