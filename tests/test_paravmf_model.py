"""The vMF loss, the transformer and its search, against slower and independent computations."""

import itertools
from dataclasses import replace

import mpmath
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import vonmises_fisher
from torch import nn
from torch.nn.functional import cross_entropy, normalize

from bench import BenchError, run
from bench.data import Sample
from bench.metrics import Novelty
from bench.models import moses
from bench.models.beam_search import Decoder, search
from bench.models.transformer import pad
from bench.systems import ZeroShot
from bench.systems.paravmf.dial import CopyCost
from bench.systems.paravmf.method import (
    Architecture,
    SoftmaxHead,
    Transformer,
    beam_search,
    log_normaliser,
    vmf_loss,
)
from bench.systems.paravmf.vocabulary import END, FIRST_WORD, PAD

CPU, START, SIZE = torch.device("cpu"), 3, 8
SOURCES = [[3, 5, 6, 7, 5], [4, 7], [3, 6, 6]]
BANNED = torch.tensor([token < FIRST_WORD and token != END for token in range(SIZE)])


@pytest.mark.parametrize(("m", "error"), [(300, 1e-8), (128, 1e-6), (16, 1e-4)])
def test_the_normaliser_and_its_gradient_match_mpmath(m, error):
    nu, kappas = m / 2 - 1, [1e-6, 0.5, 5, 17, 100, 5000]
    kappa = torch.tensor(kappas, dtype=torch.float64, requires_grad=True)
    ours = log_normaliser(kappa, m)
    bessel = [(mpmath.besseli(nu, k), mpmath.besseli(nu + 1, k)) for k in kappas]
    exact = [
        nu * mpmath.log(k) - m / 2 * mpmath.log(2 * mpmath.pi) - mpmath.log(i)
        for k, (i, _) in zip(kappas, bessel, strict=True)
    ]
    assert ours.tolist() == pytest.approx(list(map(float, exact)), abs=error)
    [gradient] = torch.autograd.grad(-ours.sum(), kappa)
    assert gradient.tolist() == pytest.approx([float(b / a) for a, b in bessel], abs=error)


def test_both_losses_follow_from_scipys_density():
    torch.manual_seed(0)
    predicted, target = torch.randn(1, 64), normalize(torch.randn(1, 64))
    kappa, word = predicted.norm().item(), normalize(target.double())[0].numpy()
    direction = normalize(predicted.double())[0].numpy()
    cos = direction @ word
    surprise = -vonmises_fisher(direction, kappa).logpdf(word) + kappa * cos  # −log C
    expected = {
        "released": surprise + np.log1p(kappa) * (0.2 - cos),
        "regularised": surprise - 0.1 * kappa * cos + 0.02 * kappa,
    }
    for form, value in expected.items():
        assert vmf_loss(predicted, target, form).item() == pytest.approx(value, abs=1e-4)


def test_the_loss_has_a_gradient_at_the_origin():
    predicted = torch.zeros(1, 300, requires_grad=True)
    vmf_loss(predicted, normalize(torch.ones(1, 300)), "regularised").backward()
    assert predicted.grad.isfinite().all() and (predicted.grad < 0).all()


@pytest.fixture(params=itertools.product(["vmf", "softmax"], [False, True]), ids=str)
def model(request):
    head, frozen = request.param
    torch.manual_seed(0)
    sizes = {"layers": 2, "width": 16, "attention_heads": 2, "feed_forward": 24, "vector_size": 16}
    more = {"vmf_loss": "released", "label_smoothing": 0.1, "tie_embeddings": False, "dropout": 0.1}
    sizes = Architecture(head=head, frozen_inputs=frozen, vocabulary=SIZE, **sizes, **more)
    model = Transformer(sizes).eval()
    if head == "vmf" or frozen:
        model.head.table.copy_(normalize(torch.randn(SIZE, 16)))
    return model.requires_grad_(False)


@pytest.mark.filterwarnings("ignore:enable_nested_tensor")
def test_the_layers_are_torchs_pre_norm_transformer(model):
    plain = nn.Transformer(16, 2, 2, 2, 24, layer_norm_eps=1e-6, batch_first=True, norm_first=True)
    for ours, theirs in zip(
        [*model.encoder, *model.decoder],
        [*plain.encoder.layers, *plain.decoder.layers],
        strict=True,
    ):
        for mine, name in (("attention", "self_attn"), ("source_attention", "multihead_attn")):
            if hasattr(ours, mine):
                a, b = getattr(ours, mine), getattr(theirs, name)
                b.in_proj_weight.data = torch.cat([a.query.weight, a.key_value.weight])
                b.in_proj_bias.data = torch.cat([a.query.bias, a.key_value.bias])
                b.out_proj.load_state_dict(a.out.state_dict())
        theirs.linear1, theirs.linear2 = ours.feed_forward[0], ours.feed_forward[2]
    source, target = pad(SOURCES, CPU), torch.tensor([[3, 5, 6]] * 3)
    expected = plain.eval()(
        model._with_positions((model.source_embeddings or model.head.embed)(source), 0),
        model._with_positions(model.head.embed(target), 0),
        tgt_mask=plain.generate_square_subsequent_mask(3),
        src_key_padding_mask=source == PAD,
        memory_key_padding_mask=source == PAD,
    )
    torch.testing.assert_close(model.decode(target, model.encode(source)), expected)


def test_padding_adds_nothing_to_the_loss(model):
    targets = [[3, 5, END], [4, 6, 7, 7, 5, END], [3, END]]
    apart = sum(model(pad([s], CPU), pad([t], CPU)) for s, t in zip(SOURCES, targets, strict=True))
    assert model(pad(SOURCES, CPU), pad(targets, CPU)).item() == pytest.approx(
        apart.item(), abs=1e-4
    )


def test_training_attends_as_decoding_does(model):
    batch = pad(SOURCES, CPU), pad([[3, 5, END], [4, 6, 7, 7, 5, END], [3, END]], CPU)
    undropped = Transformer(replace(model.sizes, dropout=0.0))
    undropped.load_state_dict(model.state_dict())
    assert undropped.train()(*batch).item() == pytest.approx(model(*batch).item(), abs=1e-4)


def softmax_head(vocabulary, smoothing=0, sample=0):
    torch.manual_seed(0)
    sizes = {"layers": 1, "width": 8, "attention_heads": 1, "feed_forward": 1, "vector_size": 1}
    options = {"head": "softmax", "dropout": 0, "vmf_loss": "released", "tie_embeddings": False}
    given = {"vocabulary": vocabulary, "label_smoothing": smoothing, "softmax_sample": sample}
    return SoftmaxHead(Architecture(**sizes, **options, **given), None)


def test_the_sampled_softmax_estimates_the_whole_one():
    head = softmax_head(2000, sample=200)
    states, targets = torch.randn(20, 8), torch.randint(2000, [20])
    whole = cross_entropy(head.logits(states), targets, reduction="sum").item()
    estimates = [head.loss(states, targets).item() for _ in range(50)]
    assert len(set(estimates)) > 1
    assert sum(estimates) / 50 == pytest.approx(whole, rel=0.002)


def test_label_smoothing_is_torchs():
    head, states, targets = softmax_head(9, 0.1), torch.randn(5, 8), torch.randint(9, [5])
    losses = [
        head.loss(states, targets),
        cross_entropy(head.logits(states), targets, reduction="sum", label_smoothing=0.1),
    ]
    torch.testing.assert_close(*losses)
    torch.testing.assert_close(*(torch.autograd.grad(x, head.outputs.parameters()) for x in losses))


def recomputed(model, source, ids):
    """[len(ids) + 1, vocabulary] log-probabilities, with no cache and no batch."""
    states = model.decode(torch.tensor([[START, *ids]]), model.encode(torch.tensor([source])))
    return model.head.logits(states[0]).masked_fill(BANNED, -torch.inf).log_softmax(-1)


def test_a_beam_of_one_is_greedy(model):
    found = beam_search(model, pad(SOURCES, CPU), START, BANNED, 1, 6)
    for source, [hypothesis] in zip(SOURCES, found, strict=True):
        ids = []
        while len(ids) < 6 and (word := recomputed(model, source, ids)[-1].argmax().item()) != END:
            ids.append(word)
        assert hypothesis.ids == ids


@pytest.mark.parametrize("beam", [1, 3])
def test_sources_that_finish_early_leave_the_others_as_they_were(model, beam, monkeypatch):
    sources, batches = [[START, *[word] * n] for n in range(1, 7) for word in (5, 6)], set()
    decode, logits, late = model.decode, model.head.logits, []

    def decode_and_watch(tokens, cache):
        batches.add(len(tokens))
        late[:] = [cache.visible.flatten(1).sum(1) <= cache.length]
        return decode(tokens, cache)

    def end_at_the_sources_length(states):
        result = logits(states)
        result[:, END] += torch.where(late[0], 50, -50)
        return result

    monkeypatch.setattr(model, "decode", decode_and_watch)
    monkeypatch.setattr(model.head, "logits", end_at_the_sources_length)
    together = beam_search(model, pad(sources, CPU), START, BANNED, beam, 7)
    assert len(batches) > 2
    for source, found in zip(sources, together, strict=True):
        [alone] = beam_search(model, pad([source], CPU), START, BANNED, beam, 7)
        assert {tuple(h.ids): h.score for h in found} == pytest.approx(
            {tuple(h.ids): h.score for h in alone}, abs=1e-4
        )


def test_a_beam_that_holds_everything_ranks_everything(model):
    """`topk` needs a beam no wider than the vocabulary, so this has two words and two steps."""
    banned, words = BANNED.clone(), (5, 6)
    banned[7] = True
    outputs = [(END,), *itertools.product(words, (*words, END))]
    for source, found in zip(
        SOURCES, beam_search(model, pad(SOURCES, CPU), START, banned, 8, 2), strict=True
    ):
        scores = {}
        for ids in outputs:
            log_p = (
                recomputed(model, source, ids[:-1]).masked_fill(banned, -torch.inf).log_softmax(-1)
            )
            scores[tuple(i for i in ids if i != END)] = log_p[range(len(ids)), ids].mean().item()
        assert {tuple(h.ids): h.score for h in found} == pytest.approx(scores, abs=1e-5)
        assert [tuple(h.ids) for h in found] == sorted(scores, key=scores.get, reverse=True)


def plain_cost(source, written, word):
    """Of tuples of words: the longest n-gram that `word` would complete, to the fourth power."""
    text = (*written, word)
    grams = {source[i : i + n] for n in range(1, 5) for i in range(len(source) - n + 1)}
    return max((n for n in range(1, 5) if len(text) >= n and text[-n:] in grams), default=0) ** 4


@given(*[st.lists(st.integers(FIRST_WORD, SIZE - 1), min_size=1, max_size=9)] * 2)
def test_the_dial_charges_for_the_longest_source_ngram(source, output):
    cost = CopyCost(pad([source, [5] * 10], CPU), torch.ones(SIZE, dtype=torch.bool), 0.5)
    for length, last in enumerate([START, *output]):
        expected = [plain_cost(tuple(source), output[:length], word) / 2 for word in range(SIZE)]
        assert cost.after(torch.tensor([last, last]))[0].tolist() == expected


def test_the_dial_counts_words_and_never_cuts_one():
    starts_word = torch.tensor([unit != 6 for unit in range(SIZE)])  # 5 and 6 spell one word.
    cost = CopyCost(torch.tensor([[5, 6, 7]]), starts_word, 1)
    costs = [cost.after(torch.tensor([unit]))[0, 5:].tolist() for unit in (START, 5, 6)]
    assert costs == [[1, 0, 1], [1, 0, 1], [1, 0, 2**4]]


def test_a_free_unit_pays_nothing_and_still_counts_as_a_word():
    cost = CopyCost(torch.tensor([[5, 6, 7]]), torch.ones(SIZE, dtype=torch.bool), 1, free=[6])
    costs = [cost.after(torch.tensor([unit]))[0, 5:].tolist() for unit in (START, 5, 6)]
    assert costs == [[1, 0, 1], [1, 0, 1], [1, 0, 3**4]]


@pytest.mark.parametrize("beam", [1, 2])
def test_an_output_that_never_ends_is_cut_at_its_own_sources_limit(model, beam, monkeypatch):
    logits, late = model.head.logits, -50 * (torch.arange(SIZE) == END)
    monkeypatch.setattr(model.head, "logits", lambda states: logits(states) + late)
    source, longest = pad(SOURCES[:2], CPU), torch.tensor([2, 5])
    found = beam_search(model, source, START, BANNED, beam, 6, longest=longest)
    assert [{len(each.ids) for each in outputs} for outputs in found] == [{2}, {5}]


@pytest.mark.parametrize("beam", [1, 3])
def test_a_search_with_the_dial_pays_for_what_it_copies(model, beam):
    sources = [source[1:] for source in SOURCES]
    rows = pad(sources, CPU).repeat_interleave(beam, 0)
    cost = CopyCost(rows, torch.ones(SIZE, dtype=torch.bool), 0.02)
    found = beam_search(model, pad(SOURCES, CPU), START, BANNED, beam, 5, copy_cost=cost)
    for tagged, source, hypotheses in zip(SOURCES, sources, found, strict=True):
        for ids, score in hypotheses:
            ids = [*ids, END][:5]
            log_p = recomputed(model, tagged, ids[:-1])[range(len(ids)), ids]
            paid = [plain_cost(tuple(source), ids[:i], word) for i, word in enumerate(ids)]
            assert score == pytest.approx(log_p.mean().item() - 0.02 * np.mean(paid), abs=1e-4)


@pytest.mark.gpu
def test_cuda_decodes_as_the_cpu_does(model):
    expected = beam_search(model, pad(SOURCES, CPU), START, BANNED, 2, 5)
    found = beam_search(
        model.cuda(), pad(SOURCES, torch.device("cuda")), START, BANNED.cuda(), 2, 5
    )
    assert [[h.ids for h in each] for each in found] == [[h.ids for h in each] for each in expected]


@pytest.mark.parametrize(
    ("lang", "text"),
    [
        ("en", 'Tom doesn\'t like well-known "spam" e-mails. The iPhone costs $5, right?'),
        ("fr", "L'été, est-ce qu'il pleut ? Oui."),
    ],
)
def test_ordinary_text_survives_tokenising_and_truecasing(lang, text):
    forms = moses.learn_truecasing([["so", "the", "the", "The", "Tom", "l'", "oui"]])
    words = moses.truecase(moses.tokenize(text, lang), forms)
    assert "@-@" in words and not {"The", "L'", "Oui", "tom"} & set(words)
    assert moses.detokenize(words, lang) == text


@given(st.text(max_size=30))
def test_tokens_never_hold_white_space(text):
    words = moses.tokenize(text, "en")
    assert " ".join(words).split() == words


class Looping(Decoder):
    """Token 1 then the end is fair. Token 2 starts badly, and then repeats for next to nothing."""

    def scores(self, tokens):
        by_last = torch.tensor([[0, 0.8, 0.1, 0.1], [0.5, 0.2, 0.1, 0.2], *[[0, 0, 0.5, 0.5]] * 2])
        return by_last[tokens[:, -1]].log() + (tokens[:, -1:] > 1) * 0.69

    def reorder(self, parents):
        pass

    keep = reorder


def test_loops_need_not_push_an_ended_output_off_the_beam():
    def outputs(keep_ended):
        [found] = search(Looping(), torch.tensor([0]), 0, 3, 20, keep_ended=keep_ended)
        return [hypothesis.ids for hypothesis in found]

    assert [1] in outputs(True) and [1] not in outputs(False)


def test_the_dial_adds_bolder_candidates_after_the_greedy_one(tmp_path):
    options = {"limit": 8, "metrics": [Novelty()], "runs_dir": tmp_path, "precision": "float32"}
    plain, dialled = (run(ZeroShot(dial=dial), Sample(), **options) for dial in (None, [0.1, 0.01]))
    top, _, boldest = dialled.rows
    assert plain.folder != dialled.folder and top.outputs == plain.rows[0].outputs
    assert top.scores["novelty"].value < 45 <= boldest.scores["novelty"].value
    with pytest.raises(BenchError, match="dial"):
        ZeroShot(dial=0.01)
