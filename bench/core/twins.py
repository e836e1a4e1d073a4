"""Letters that look like Latin ones, by Unicode's list of confusables (UTS #39)."""

import string
import unicodedata
from collections import Counter
from functools import cache

import regex

_LATIN = "LATIN"
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*")
#: Unicode does not list these as twins, but in a Latin word they read as Latin letters.
_NEAR_TWINS = str.maketrans("вкмнптьεηκτχω", "bkmhntbenktxw")
#: The twins that are in everyday use, for a Latin letter that strayed into such a word.
_FROM_LATIN = {
    "CYRILLIC": str.maketrans("aceiopxyABCEHIKMOPTX", "асеіорхуАВСЕНІКМОРТХ"),
    "GREEK": str.maketrans("ovABEHIKMNOPTXYZ", "ονΑΒΕΗΙΚΜΝΟΡΤΧΥΖ"),
}
#: A text is partly written in a script if this share of its letters can be of no other.
_LEAST_SHARE = 0.08


def without_twins(text: str) -> str:
    """Each word in one script, where twin letters allow it. Accents must be decomposed.

    Cyrillic "а" is a word in a Russian sentence, and a disguised "a" in an English one.
    """
    if all(map(str.isascii, words := _WORD.findall(text))):
        return text
    written_in = _scripts_in_use(words)
    return str(_WORD.sub(lambda word: _in_one_script(word[0], written_in), text))


def _in_one_script(word: str, written_in: set[str]) -> str:
    if word.isascii():
        return word
    scripts = _scripts(word)
    for script in sorted(scripts & written_in - {_LATIN}):
        if _scripts(native := word.translate(_FROM_LATIN.get(script, {}))) == {script}:
            return native
    latin = word.translate(_to_latin())
    if _LATIN in scripts:
        latin = latin.translate(_NEAR_TWINS)
    elif len(scripts) == 1 and _LATIN not in written_in:
        return word
    return latin if _scripts(latin) == {_LATIN} else word


def _scripts_in_use(words: list[str]) -> set[str]:
    """Twins prove nothing, nor does a stray letter in a Latin word."""
    telling, is_latin = Counter[str](), False
    for word in words:
        letters = [letter for letter in word if letter.isalpha()]
        latin = sum(_script(letter) == _LATIN for letter in letters)
        # Only a disguise mixes scripts in a word that is all twins.
        is_disguised = len(_scripts(word)) > 1 and _scripts(word.translate(_to_latin())) == {_LATIN}
        is_latin |= latin > 0 or is_disguised
        if 2 * latin < len(letters):
            telling.update(_script(each) for each in letters if ord(each) not in _to_latin())
    least = _LEAST_SHARE * sum(map(len, words))
    others = {script for script, count in telling.items() if count >= least} - {_LATIN}
    return others | {_LATIN} if is_latin else others


def _scripts(word: str) -> set[str]:
    return {_script(letter) for letter in word if letter.isalpha()}


@cache
def _script(letter: str) -> str:
    return unicodedata.name(letter, "").partition(" ")[0]


@cache
def _to_latin() -> dict[int, str]:
    from confusable_homoglyphs.confusables import confusables_data

    table = {}
    for latin in string.ascii_letters:
        for entry in confusables_data.get(latin, []):
            twin = entry["c"].strip("\N{LEFT-TO-RIGHT MARK}")
            if len(twin) == 1 and twin.isalpha() and not twin.isascii():
                # The list makes no difference between "I" and "l".
                table[ord(twin)] = "I" if latin == "l" and twin.isupper() else latin
    for latin in string.ascii_lowercase.replace("x", ""):
        table[ord(unicodedata.lookup(f"LATIN LETTER SMALL CAPITAL {latin}"))] = latin
    table[ord("\N{CYRILLIC SMALL LETTER PALOCHKA}")] = "l"
    del table[ord("\N{LATIN SMALL LETTER DOTLESS I}")]  # It tells Turkish words apart.
    return table
