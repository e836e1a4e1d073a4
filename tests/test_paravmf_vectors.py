import numpy as np
import pytest
import torch
from gensim.models import FastText
from gensim.models.fasttext import save_facebook_model
from torch.nn.functional import normalize

from bench import BenchError
from bench.systems.paravmf.vocabulary import END, FIRST_WORD, PAD, UNKNOWN, Vocabulary
from bench.training.paravmf.alignment import Space, align, nearest, precision_at_1
from bench.training.paravmf.vectors import output_table, read_vectors, weave


def languages(shared):
    """One cloud of points, turned and blurred. The first `shared` words are spelled alike."""
    torch.manual_seed(0)
    points, turn = torch.randn(400, 16), torch.linalg.qr(torch.randn(16, 16)).Q
    one, other = ([f"{lang}{i}" if i >= shared else str(i) for i in range(400)] for lang in "ef")
    blurred = points @ turn + 0.15 * torch.randn(400, 16)
    return Space(one, points), Space(other, blurred), list(zip(one, other, strict=True))


@pytest.mark.parametrize(("shared", "seeded"), [(0, 100), (12, None)])
def test_alignment_finds_the_translations(shared, seeded):
    one, other, gold = languages(shared)
    assert precision_at_1(one, other, gold[100:])["precision_at_1"] < 5
    scores = precision_at_1(*align(one, other, seeded and gold[:seeded]), [*gold[100:], ("x", "y")])
    assert scores["precision_at_1"] > 95 and (scores["covered"], scores["words"]) == (300, 301)


def test_too_small_a_dictionary_is_refused():
    one, other, gold = languages(0)
    with pytest.raises(BenchError, match="needs 16 dictionary pairs"):
        align(one, other, gold[:15])


def test_csls_follows_its_formula():
    rng = np.random.default_rng(0)
    x, z = (normalize(torch.from_numpy(rng.normal(0.5, 1, (40, 4)))) for _ in range(2))
    cos = (x @ z.T).numpy()
    csls = 2 * cos - np.sort(cos, 1)[:, -10:].mean(1, keepdims=True) - np.sort(cos, 0)[-10:].mean(0)
    assert nearest(x, x, z).tolist() == csls.argmax(1).tolist() != cos.argmax(1).tolist()


def test_vec_and_bin_files_hold_the_same_vectors(tmp_path):
    model = FastText(
        [["le", "café", "est", "fermé"]] * 5, vector_size=16, min_count=1, bucket=100, workers=1
    )
    save_facebook_model(model, str(tmp_path / "a.bin"))
    model.wv.save_word2vec_format(str(tmp_path / "a.vec"))
    binary, text = (read_vectors(tmp_path / name, ["cafés"]) for name in ("a.bin", "a.vec"))
    assert binary.words == [*text.words, "cafés"]
    torch.testing.assert_close(binary.vectors[:-1], text.vectors)
    for name, message in (("b.vec", "line 2: expected a word"), ("b.bin", "not a fastText")):
        (tmp_path / name).write_text("a 1 2 3\nb 1 2\n")
        with pytest.raises(BenchError, match=message):
            read_vectors(tmp_path / name, [])


def test_the_table_has_a_unit_vector_for_each_token():
    axes = torch.eye(16)
    spaces = Space(["a", "both", "rare"], axes[:3]), Space(["both", "b"], axes[3:5])
    table = output_table(Vocabulary(["en", "fr"], ["both", "a", "b"], {}), spaces)
    expected = normalize(torch.stack([axes[1] + axes[3], axes[0], axes[4]]))
    torch.testing.assert_close(table[FIRST_WORD:], expected)
    assert table[UNKNOWN].equal(axes[2]) and not table[PAD].any()
    assert (table[END:] @ table[END:].T - torch.eye(6)).abs().max() < 0.8


def test_weaving_keeps_both_orders():
    assert "".join(weave([*"ab"], [*"WXYZ"])) == "WaXYbZ"
