import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st
from nltk import word_tokenize
from nltk.translate.bleu_score import sentence_bleu

from bench import BenchError
from bench.data import Example
from bench.selection import select, selection_names, source_overlap

words = st.sampled_from(["The", "the", "bus", "isn't", "late"])
sentences = st.lists(words, min_size=4, max_size=8).map(lambda each: " ".join(each) + "?")
corpora = st.lists(st.tuples(sentences, st.lists(sentences, max_size=5)), min_size=1, max_size=4)

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:nltk")


def plain_overlap(text, source):
    text, source = (word_tokenize(each.lower(), preserve_line=True) for each in (text, source))
    return round(sentence_bleu([source], text), 9)


def plain_pick(texts, source, tau):
    for text in texts:
        if plain_overlap(text, source) < tau:
            return text
    return min(texts, key=lambda text: plain_overlap(text, source), default="")


@given(sentences, sentences)
def test_overlap_is_nltks_unsmoothed_bleu(text, source):
    assert source_overlap(text, source) == pytest.approx(plain_overlap(text, source), abs=1e-8)


@given(corpora, st.sampled_from([30, 45]))
def test_tau_is_the_largest_that_reaches_the_novelty(corpus, novelty):
    sources, candidates = map(list, zip(*corpus, strict=True))
    bleu2 = sacrebleu.BLEU(lowercase=True, max_ngram_order=2, effective_order=True)
    for twentieths in range(20, -1, -1):
        outputs = [plain_pick(texts, source, twentieths / 20) for source, texts in corpus]
        as_copies = [output or source for output, source in zip(outputs, sources, strict=True)]
        score = bleu2.corpus_score(as_copies, [sources]).score
        if reached := 100 - score >= novelty - 1e-9:
            break
    examples = [Example(i, source) for i, source in enumerate(sources)]
    [selection] = select([str(novelty)], candidates, examples)
    assert (selection.tau, selection.reached) == (twentieths / 20, reached)
    assert selection.outputs(candidates) == outputs


def test_a_failed_candidate_is_neither_picked_nor_novel():
    source = "one two three four five six"
    candidates = [["[invalid]", source, "", "..."], ["None", "N/A"], []]
    [selection] = select(["30"], candidates, [Example(i, source) for i in range(3)])
    assert (selection.choices, selection.reached) == ([1, 0, None], False)


def test_a_short_copy_is_not_novel():
    [selection] = select(["30"], [["Why?", "How so?"]], [Example(0, "Why?")])
    assert selection.choices == [1]


def test_an_example_with_nothing_under_tau_gets_its_most_novel():
    source = "one two three four five six seven eight nine ten"
    candidates = [[source, source + " more", source + " and some more"]]
    top, novel = select(["top", "45"], candidates, [Example(0, source)])
    assert (top.choices, top.tau) == ([0], None)
    assert (novel.choices, novel.fallbacks, novel.reached) == ([2], (0,), False)


@pytest.mark.parametrize("names", [[], ["best"], [101], [30.5]])
def test_unknown_selections_are_refused(names):
    with pytest.raises(BenchError, match="selections takes"):
        selection_names(names)
