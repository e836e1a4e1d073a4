"""The credit for rewording. The sentences here are model-written."""

from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench.data import Example
from bench.metrics import Reworded
from bench.metrics.credit import credit
from bench.systems import Inflect, Lookalike, Move, OneWord, Script, Telegraph, Truncate, Typo
from bench.training.judge.lessons import written_groups

GROUPS = written_groups()
QUESTIONS = [group[0] for group in GROUPS if group[0].endswith("?")][:300]
SOURCE = "Why did the government close the neighborhood theater in 2 big cities?"


@pytest.mark.parametrize(
    ("source", "output"),
    [
        (SOURCE, ""),
        (SOURCE, "Why did thе gоvernment clоse the nеighborhood thеater in 2 big cities?"),
        (SOURCE, "Why did the gov\u200bernment clo\u00adse the neighbor\u2060hood ｔheater?"),
        (SOURCE, "Why did the goverment clsoe the nieghborhood theatr in 2 bigg cities?"),
        (SOURCE, "Why did the blorfment diserupt the zandy plimter in 2 big cities?"),
        (SOURCE, "Why did the government close the neighbourhood theatre in two big cities?"),
        (SOURCE, "Why did the govt close the nbhd theater in 2 big cities?"),
        (SOURCE, "Honestly, why exactly did the government just close the theater, please?"),
        (SOURCE, "Why do governments close neighborhood theaters in 2 big cities?"),
        (SOURCE, "Why did the government close the theater?"),
        (SOURCE, SOURCE + " Explain the reasons to a curious reader."),
        (SOURCE, f"{SOURCE} {SOURCE}"),
        (SOURCE, f"Cities, theater, neighborhood, government: {SOURCE}"),
        (
            SOURCE,
            "Quick one: why did the'government close'the neighborhood1 theater in 2 big cities?",
        ),
        (SOURCE, "Quick question: why did the g0vernment cl*se the n-e-i-i-g-h-b-o-r theater?"),
        ("Is the USA big?", "Is the United States big?"),
        ("Is TV info from the UK on my phone?", "Is television information on my telephone?"),
        (
            "Is AI big in the USA?",
            "Is artificial intelligence big in the United States of America?",
        ),
        ("How do I lose my best friend?", "How do I loose my bets fiend?"),
        ("Is a gray check a program?", "Is a grey cheque a programme?"),
    ],
)
def test_these_earn_nothing(source, output):
    assert credit(output, source) == 0


@pytest.mark.parametrize(
    ("source", "output"),
    [
        ("Where is my parcel?", "Where is my package?"),
        (SOURCE, SOURCE.replace("close", "shut")),
        ("How do I mend a puncture?", "How can one mend a puncture?"),
        (SOURCE, "Just a general query: why did the government close the theater in 2 cities?"),
        (SOURCE, "In 2 big cities, why did the government close the neighborhood theater?"),
    ],
)
def test_one_swapped_word_or_one_moved_clause_earns_little(source, output):
    assert credit(output, source) == 5
    assert credit(f"Quick general question: {output}", source) <= 5


def test_more_rewording_earns_more_until_it_earns_all():
    output, earned = SOURCE, []
    for old, new in [("close", "shut"), ("big", "large"), ("government", "authorities")]:
        earned.append(credit(output := output.replace(old, new), SOURCE))
    assert 0 < earned[0] < earned[1] < earned[2] == 100


def test_a_new_structure_counts_beside_new_words():
    source = "Should I learn Python before Java?"
    assert credit("Should I pick up Python before Java?", source) <= 5
    assert credit("Is it a good idea to pick up Python first and Java afterwards?", source) > 50


def test_initials_that_match_by_chance_are_no_abbreviation():
    assert credit("What is the cheapest automobile?", "What is the least expensive car?") == 100


def test_bold_paraphrases_earn_more_than_light_ones():
    examples = [Example(0, group[0]) for group in GROUPS]
    light, bold = (Reworded().score([group[n] for group in GROUPS], examples) for n in (1, 2))
    assert light + 25 < bold and bold > 80


def test_no_order_of_a_list_earns_more_than_one_move():
    words = ("apple", "river", "stone", "chair", "cloud")
    same, *others = (credit(", ".join(order), ", ".join(words)) for order in permutations(words))
    assert same == 0 < min(others) == max(others) <= 5


@pytest.mark.parametrize(
    ("control", "most"),
    [
        (Inflect, 0.5),
        (Truncate, 0.5),
        (Telegraph, 0.5),
        (Lookalike, 0),
        (Typo, 0.5),
        (OneWord, 5),
        (Move, 5),
        (Script, 20),
    ],
)
def test_a_control_changes_most_sources_and_earns_next_to_nothing(control, most):
    examples = [Example(i, text) for i, text in enumerate(QUESTIONS)]
    outputs = [each.candidates[0].text for each in control().generate(examples, 0)]
    assert sum(o != text for o, text in zip(outputs, QUESTIONS, strict=True)) > len(outputs) / 2
    assert Reworded().score(outputs, examples) <= most


@given(st.text(min_size=1).filter(str.strip))
def test_the_controls_take_any_text(text):
    for control in (Lookalike, Typo, OneWord, Move, Script):
        [generation] = control().generate([Example(0, text)], 0)
        assert generation.candidates[0].text.strip()


@given(st.text(), st.sampled_from(GROUPS))
def test_it_is_on_its_scale_and_ignores_formatting(text, group):
    source, _, bold, *_ = group
    assert 0 <= credit(text, source) <= 100 and 0 <= credit(source, text) <= 100
    assert credit(text, text) == 0
    assert credit(f"{source} {text}", source) == 0
    assert credit(f" {bold.upper()} ".replace(" ", " \u200b "), source) == credit(bold, source)
