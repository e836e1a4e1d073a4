"""Finding rewordings of clauses, and weighing how far the model's own translations back them."""

from collections.abc import Sequence

import numpy as np

from bench.systems.paravmf.clauses import Clause, Rewording
from bench.systems.paravmf.phrases import Phrases
from bench.systems.paravmf.safeguards import is_allowed
from bench.systems.paravmf.translator import Ids, Translator

_CLAUSES_AT_ONCE = 16
# Set by reading Tatoeba's dev split. With x the clause, t its translation and y a rewording, these
# weigh what is lost by putting y for x in log p(t | x), log p(x | t), and either side of
# log p(x | x).
_LOSS_WEIGHTS = np.array([1.5, 0.5, 0.6, 0.4])
_FOR_AN_UNSEEN_TRIGRAM = 2.0
_FOR_POOR_COPYING = 0.3  # Times −log p(x | x): a model that cannot repeat x cannot judge y.


class Reworder:
    def __init__(
        self, translator: Translator, phrases: Phrases, lang: str, beam: int, sharpness: float
    ) -> None:
        self._translator, self._phrases = translator, phrases
        self._beam, self._sharpness = beam, sharpness
        self._lang, self._other = lang, translator.other_language(lang)
        self._vocabulary = translator.lexicon.vocabulary
        self._foreign = {each: self._vocabulary.foreign_ids(each) for each in (lang, self._other)}

    def __call__(self, clauses: Sequence[Clause]) -> dict[Clause, list[Rewording]]:
        """Each clause's rewordings, least doubtful first."""
        ordered, found = sorted(clauses, key=lambda clause: len(clause.ids)), {}
        for first in range(0, len(ordered), _CLAUSES_AT_ONCE):
            batch = ordered[first : first + _CLAUSES_AT_ONCE]
            sources = [clause.ids for clause in batch]
            translations = [each[0] for each in self._search(sources, self._other, 2)]
            direct = self._search(sources, self._lang, self._beam)
            back = self._search(translations, self._lang, self._beam)
            for clause, translation, *outputs in zip(
                batch, translations, direct, back, strict=True
            ):
                found[clause] = self._weigh(clause, translation, outputs[0] + outputs[1])
        return found

    def _search(self, sources: list[Ids], lang: str, beam: int) -> list[list[Ids]]:
        steps = 3 * max(map(len, sources)) // 2 + 5
        found = self._translator.search(
            sources, lang, beam, self._foreign[lang], steps, self._sharpness
        )
        return [[hypothesis.ids for hypothesis in each] for each in found]

    def _weigh(self, clause: Clause, t: Ids, outputs: list[Ids]) -> list[Rewording]:
        x, words = clause.ids, self._vocabulary.decode
        ys = [
            y
            for y in map(list, dict.fromkeys(map(tuple, outputs)))
            if is_allowed(words(y), words(x), self._lang) and not self._phrases.unseen(y, x, 2)
        ]
        if not ys or not t:
            return []
        score, every = self._translator.score, [x, *ys]
        onward = score([(y, t) for y in every], self._other, self._sharpness)
        pairs = [(t, y) for y in every] + [(y, x) for y in every] + [(x, y) for y in every]
        log_p = np.reshape(onward + score(pairs, self._lang, self._sharpness), (4, -1))
        doubts = _LOSS_WEIGHTS @ (log_p[:, :1] - log_p[:, 1:]).clip(0)  # [rewordings]
        doubts += [_FOR_AN_UNSEEN_TRIGRAM * self._phrases.unseen(y, x, 3) for y in ys]
        doubts -= _FOR_POOR_COPYING * log_p[-1, 0]
        return [
            Rewording(clause.render(ys[index], self._translator.lexicon), float(doubts[index]))
            for index in np.argsort(doubts, kind="stable")
        ]
