"""Texts that look the same are the same, and real words of other scripts stay."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bench.core.text import fold


@pytest.mark.parametrize(
    ("disguised", "plain"),
    [
        ("How do I le\u0430rn?", "How do I learn?"),
        ("Is it \u0430 cat?", "Is it a cat?"),
        ("Can \u0406 \u0441\u043e\u0440\u0443 it?", "Can I copy it?"),
        ("\u0397\u043e\u051d \u0455\u03bf?", "How so?"),
        ("a good boo\u043a", "a good book"),
        ("un caf\u0435\u0301 na\u0457f", "un café naïf"),
        ("\u0261ood ʜᴇʟʟᴏ", "good hello"),
        ("ｆｕｌｌ 𝐰𝐢𝐝𝐭𝐡 ﬁne…", "full width fine..."),
        ("in\u200bvis\u00adi\u2060b\ufe0fle\U000e0041\ufeff", "invisible"),
        ("a\x00b\x7f\tc\nd", "ab\tc\nd"),
        ("a\u00a0b\u2800c\u3164d", "a b c d"),
        ("“It’s” ‘well‑known’, donʼt isn´t", "\"It's\" 'well-known', don't isn't"),
        ("Пpивeт, как дeла?", "Привет, как дела?"),
    ],
)
def test_a_disguise_is_folded(disguised, plain):
    assert fold(disguised) == plain


@pytest.mark.parametrize(
    "text",
    [
        "А у нас с сестрой сор, а у вас ещё сахар.",
        "Ура!",
        "Купил iPhone с Apple Pay",
        "Він і її сестра",
        "Ο Νίκος και η Άννα το είπαν, ή όχι;",
        "What does у меня есть mean?",
        "Où est l'été, Straße, sır, Việt Nam?",
        "הוא ו היא",
        "我用iPhone打电话 한국어 ガイド",
        "Is π or Δt larger than 3 × 4?",
    ],
)
def test_real_text_stays(text):
    assert fold(text) == text


@settings(derandomize=True, max_examples=300)
@given(st.text())
def test_any_text_can_be_folded(text):
    assert "\u200b" not in fold(f"{text}\u200b")
