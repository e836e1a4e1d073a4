"""PARAvMF with an open vocabulary."""

import random
import shutil

import numpy as np
import pytest
import torch
from hydra.errors import InstantiationException
from hypothesis import given
from hypothesis import strategies as st

from bench import BenchError, Paraphraser
from bench.core.hardware import choose_hardware
from bench.systems import CheckedRewording, ZeroShot
from bench.systems.paravmf.checkpoint import Checkpoint
from bench.systems.paravmf.translator import Translator
from bench.systems.paravmf.vocabulary import FIRST_WORD
from bench.training.paravmf.batches import swap_shared
from test_paravmf_training import recipe, train

SENTENCES = {"Call {} now.": "Appelle {} vite.", "The room is {}.": "La salle est {}."}


def arguments(folder, name="paravmf_subword", steps=500):
    model = {"layers": 1, "width": 64, "feed_forward": 64}
    schedule = {"steps": steps, "batch_tokens": 400, "warm_up": 50, "learning_rate": 0.005}
    return [
        *(f"recipe={name}", f"recipe.data.corpora=[{folder}/texts]", "data_dir=unused"),
        *("recipe.data.vocabulary_size=400", "recipe.data.vector_size=32"),
        *("recipe.data.vector_noise=3", "recipe.autoencoding_share=0.3", "recipe.swap_shared=0"),
        *(f"recipe.model.{key}={value}" for key, value in model.items()),
        *(f"recipe.schedule.{key}={value}" for key, value in schedule.items()),
    ]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Two files, which hold no multiple of 7."""
    folder, rng = tmp_path_factory.mktemp("subwords"), random.Random(0)
    (folder / "texts").mkdir()
    for index, pair in enumerate(SENTENCES.items()):
        numbers = [n for n in rng.sample(range(100, 1000), 600) if n % 7]
        lines = ("\t".join(side.format(number) for side in pair) + "\n" for number in numbers)
        (folder / "texts" / f"{index}.tsv").write_text("".join(lines))
    return folder


@pytest.fixture(scope="module")
def trained(folder):
    return train(folder, arguments(folder))


def test_it_writes_numbers_that_it_never_saw(trained):
    paraphrase = Paraphraser(ZeroShot(trained), protect=False, precision="float32")
    sources = [sentence.format(number) for sentence in SENTENCES for number in range(140, 999, 91)]
    assert sum(paraphrase(source)[0].text == source for source in sources) >= 0.9 * len(sources)


@given(st.lists(st.text("aZ9é'-中🙂<>", min_size=1, max_size=8), max_size=5))
def test_any_word_comes_back_from_its_ids(trained, words):
    lexicon = Checkpoint.load(trained).lexicon
    assert lexicon.decode(lexicon.encode(words, "en")) == words


def test_every_unit_has_a_vector_of_its_own(trained):
    table = Checkpoint.load(trained).model.head.table[1:]
    assert ((table @ table.T).argmax(1).numpy() == np.arange(len(table))).all()


def test_its_units_are_part_of_the_checkpoint(trained, tmp_path):
    copy = shutil.copytree(trained, tmp_path / "copy")
    (copy / "subwords.model").unlink()
    assert ZeroShot(copy).fingerprint() != ZeroShot(trained).fingerprint()
    with pytest.raises(BenchError, match=r"lacks its subwords\.model"):
        Checkpoint.load(copy)


def test_a_stray_unit_is_banned_unless_the_source_has_it(trained):
    translator = Translator(trained, choose_hardware("cpu", "float32"))
    [[french]] = translator.translate(["Call 123 now."], "en", "fr", 1, "keep")
    assert french.text == "Appelle 123 vite."

    # Every English unit of this source is dear, so the search turns to whatever else is allowed.
    sources = [translator.encode(text, "en") for text in ("Call 123 now.", "Call vite now.")]
    english = set(translator.lexicon.vocabulary.ids_of("en"))
    free, banning = (translator.search(sources, "en", 16, bans, cost=99) for bans in (False, True))
    assert any(set(ids) - english - set(sources[0]) for ids, _ in free[0])
    for source, found in zip(sources, banning, strict=True):
        assert all(set(ids) <= english | set(source) for ids, _ in found)


def test_the_trained_model_serves_paravmf_plus(trained, monkeypatch):
    monkeypatch.setattr("bench.selection.critic.soundness", lambda pairs, _: [0] * len(pairs))
    paraphrase = Paraphraser(CheckedRewording(trained))
    assert paraphrase("Call 140 now.")[0].text == "Call 140 now."


def test_training_goes_on_from_subwords(folder, trained):
    more = [*arguments(folder, steps=1), f"recipe.start_from={trained}"]
    ours, theirs = (
        Checkpoint.load(each).model.head.table for each in (train(folder, more), trained)
    )
    assert (ours == theirs).all()
    with pytest.raises(InstantiationException, match="vector_noise above 0"):
        recipe([*more, "recipe.data.vector_noise=0"])


def test_training_crosses_between_words_and_subwords(tmp_path):
    rng, words = random.Random(0), [a + b + c for a in "bdfgk" for b in "aeiou" for c in "lmn"]
    (tmp_path / "texts").mkdir()
    lines = (
        f"{' '.join(rng.sample(words, 5))}\t{' '.join(rng.sample(words, 5))}\n" for _ in words * 9
    )
    (tmp_path / "texts/0.tsv").write_text("".join(lines))

    def go_on(*settings):
        model = train(tmp_path, [*arguments(tmp_path, steps=1), *settings])
        checkpoint = Checkpoint.load(model)
        return model, checkpoint.model.head.table, checkpoint.lexicon

    first, of_units, units = go_on()
    second, of_words, lexicon = go_on(f"recipe.start_from={first}", "recipe.data.subwords=false")
    assert not lexicon.subwords
    assert torch.equal(
        of_words[lexicon.encode(["ban"], "en")], of_units[units.encode(["ban"], "en")]
    )

    # On the way back the subwords' vectors are only rotated, so their cosines stay.
    before, after = of_units[FIRST_WORD:], go_on(f"recipe.start_from={second}")[1][FIRST_WORD:]
    assert torch.allclose(after @ after.T, before @ before.T, atol=0.01)


def test_only_rare_units_of_both_sides_are_swapped_and_alike():
    source, target = swap_shared(
        [9, 300, 400, 300], [300, 9, 500], 1, 10**6, np.random.default_rng(0)
    )
    new = source[1]
    assert new != 300 and (source, target) == ([9, new, 400, new], [new, 9, 500])
