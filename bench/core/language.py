"""Whether a text is in another language than a system knows."""

from collections.abc import Collection
from functools import cache
from typing import Any

import regex

from bench.core.mood import REQUEST, mood_of

_FEWEST_LATIN_WORDS, _LONGEST = 4, 1000
_LEAST_PROBABILITY = 0.999
# The detector goes by letters, and so errs on short texts. It is overruled by these words.
_COMMON_WORDS = {
    "en": "the and you your what how why which who where when this that with from are does have "
    "would should could can please my it of for i'm don't",
    "fr": "les des est une et je vous nous pas dans pour avec sur qui ce c'est du au",
}


def foreign_language(text: str, known: Collection[str]) -> str | None:
    """A guess at its code, if the text is plainly in none of the `known` ones."""
    words = regex.findall(r"\p{L}+(?:'\p{L}+)?", text[:_LONGEST].lower())
    common = {word for lang in known for word in _COMMON_WORDS.get(lang, "").split()}
    is_latin = all(regex.match(r"\p{Latin}", word) for word in words)
    if common.intersection(words) or (is_latin and len(words) < _FEWEST_LATIN_WORDS):
        return None
    if "en" in known and mood_of(text) == REQUEST:  # It opens with an English verb.
        return None
    if not _COMMON_WORDS.keys() & known and not set(_detectors().get_lang_list()) & set(known):
        return None
    from langdetect import LangDetectException

    detector = _detectors().create()
    detector.append(" ".join(words))
    try:
        best = next(iter(detector.get_probabilities()), None)
    except LangDetectException:
        return None
    code = best.lang.partition("-")[0] if best and best.prob >= _LEAST_PROBABILITY else None
    return None if code in known else code


@cache
def _detectors() -> Any:
    from langdetect.detector_factory import PROFILES_DIRECTORY, DetectorFactory

    factory = DetectorFactory()
    factory.load_profile(PROFILES_DIRECTORY)
    factory.set_seed(0)
    return factory
