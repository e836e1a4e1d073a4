"""Words that a language model swaps readily, and that a paraphrase must keep.

Each entry is a group of words that may stand for each other.
"""

NUMBERS = {  # With the days and months, where no capital marks them.
    "en": "two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety "
    "hundred thousand million billion hundreds thousands millions billions one zero half dozen "
    "twice first second third fourth fifth sixth seventh eighth ninth tenth",
    "fr": "deux trois quatre cinq six sept huit neuf dix onze douze treize quatorze quinze seize "
    "vingt trente quarante cinquante soixante cent cents mille million milliard centaines "
    "milliers millions milliards zéro moitié douzaine premier|première deuxième troisième "
    "quatrième cinquième sixième septième huitième neuvième dixième "
    "lundi mardi mercredi jeudi vendredi samedi dimanche janvier février mars avril mai juin "
    "juillet août septembre octobre novembre décembre",
}
_PERSONS_AND_NEGATION = {
    "en": "i|me|my|mine|myself you|your|yours|yourself|yourselves we|us|our|ours|ourselves "
    "he|him|his|himself she|her|hers|herself they|them|their|theirs|themselves "
    "not|'t|cannot|no|never|nothing|nobody|none|nowhere|neither|nor|without",
    "fr": "je|j'|me|m'|moi|mon|ma|mes tu|te|t'|toi|ton|ta|tes|vous|votre|vos nous|notre|nos|on "
    "il elle ils elles pas|jamais|rien|personne|aucun|aucune|ni|sans",
}
FACT_GROUPS = {
    lang: {
        word: group
        for group in f"{NUMBERS[lang]} {_PERSONS_AND_NEGATION[lang]}".split()
        for word in group.split("|")
    }
    for lang in NUMBERS
}
