"""BERTScore, `valid` and BLEURT on tiny models, against bert-score and plain `transformers`."""

import json
import shutil

import bert_score
import numpy as np
import pytest
import sacrebleu
import sentencepiece
import torch
import transformers
from safetensors.torch import load_file, save_file

from bench import BenchError, run
from bench.core.hardware import choose_hardware
from bench.data import Example
from bench.metrics import BLEURT, BERTiBLEU, BERTScore, RescaledBERTScore, Valid, token_vectors
from bench.metrics.parascore import ParaScore
from bench.metrics.valid import is_new_wording
from bench.models.encoder import Encoder
from bench.systems import Copy
from oracle_cases import EXAMPLES, OUTPUTS, measure_raw
from support import Pairs, Scripted, leaderboard
from tiny_encoders import SIZES, WINDOW

# bert-score crashes on an empty text, and does not compose accents on transformers 5.
PAIRS = [(o, e) for o, e in zip(OUTPUTS, EXAMPLES, strict=True) if o.strip() and e.id != "c29"]
TEXTS, CASES = map(list, zip(*PAIRS, strict=True))


def package(model, references, **options):
    options |= {"model_type": str(model), "num_layers": 2, "nthreads": 0, "batch_size": 1}
    return [100 * each.numpy() for each in bert_score.score(TEXTS, references, **options)]


@pytest.fixture
def fresh_bert(encoders, tmp_path):
    """A model that no other test has loaded."""
    return shutil.copytree(encoders.bert, tmp_path / "bert")


@pytest.fixture
def embedded(monkeypatch):
    sequences, states = [], Encoder.states

    def spy(self, label, batch, *rest):
        sequences.extend(map(tuple, batch))
        return states(self, label, batch, *rest)

    monkeypatch.setattr(Encoder, "states", spy)
    return sequences


@pytest.mark.parametrize("kind", ["bert", "roberta", "xlm-roberta", "mpnet"])  # The last is padded.
@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-4), ("bfloat16", 0.15)])
def test_an_encoder_gives_what_transformers_gives_each_text_alone(
    encoders, tmp_path, kind, precision, tolerance
):
    folder = shutil.copytree(encoders.bert, tmp_path / kind)
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, vocab_size=90, **SIZES)
    (model := transformers.AutoModel.from_config(config).eval()).save_pretrained(folder)
    sequences = [torch.randint(90, (int(n),)).tolist() for n in torch.randint(2, 40, (80,))]
    encoder = Encoder(str(folder), 3, choose_hardware("cpu", precision))
    found = dict(encoder.states("test", sequences, (1, -1)))
    for index, ids in enumerate(sequences):
        with torch.no_grad():
            states = model(torch.tensor([ids]), output_hidden_states=True).hidden_states
        expected = torch.cat([states[1][0], states[-1][0]], -1)
        torch.testing.assert_close(found[index], expected, atol=tolerance, rtol=0)


@pytest.mark.parametrize("idf", [False, True])
def test_bertscore_matches_the_package(encoders, idf):
    expected = package(encoders.bert, [list(e.references) for e in CASES], idf=idf)
    for measure, values in zip(("precision", "recall", "f1"), expected, strict=True):
        rows = measure_raw(BERTScore(encoders.bert, 2, measure, idf), TEXTS, CASES)
        assert rows[:, 0] == pytest.approx(values, abs=1e-3)


@pytest.mark.parametrize("kind", [BERTScore, ParaScore])
def test_a_disguise_changes_nothing_and_a_failure_scores_worst(encoders, kind):
    source = "It's a fine day."
    outputs = [source, "It’s \u0430 fi\u200bne day.", "[invalid]"]
    examples = [Example(0, source, ["The day is fine."])] * 3
    metric = kind(encoders.bert, 2)
    copy, disguised, failed = metric.segment_scores(outputs, examples)
    assert copy == disguised and failed == (metric.worst_score or 0)


def test_bert_ibleu_is_the_harmonic_mean(encoders):
    sources = [example.source for example in CASES]
    similar = package(encoders.bert, sources, idf=True)[2] / 100
    bleu = [
        sacrebleu.sentence_bleu(o, [s]).score / 100 for o, s in zip(TEXTS, sources, strict=True)
    ]
    expected = [
        0 if b > 0.9999 else 500 / (4 / f + 1 / (1 - b)) for f, b in zip(similar, bleu, strict=True)
    ]
    assert measure_raw(BERTiBLEU(encoders.bert, 2), TEXTS, CASES)[:, 0] == pytest.approx(
        expected, abs=1e-3
    )
    with pytest.raises(BenchError, match="needs several examples"):
        BERTiBLEU(encoders.bert, 2).check(CASES[:1])


def test_an_empty_output_scores_zero_before_rescaling(encoders):
    outputs, examples = ["", " \t"], [Example(0, "", ["hello there"])] * 2
    assert BERTScore(encoders.bert, 2).score(outputs, examples) == 0
    rescaled = RescaledBERTScore(encoders.bert, 2, baseline=0.8)
    assert rescaled.score(outputs, examples) == pytest.approx(-400)


def test_a_text_is_embedded_once_by_a_model_loaded_once(fresh_bert, embedded):
    examples = [Example(i, "the dog", ["the ball", "a car"]) for i in range(3)]
    BERTScore(fresh_bert, 2).score(["one", "one", "the ball"], examples)
    RescaledBERTScore(fresh_bert, 2, baseline=0.5).against_source().score(["one"] * 3, examples)
    assert len(embedded) == len(set(embedded)) == 4


def test_scores_survive_a_full_cache(encoders, fresh_bert, monkeypatch):
    expected = BERTScore(encoders.bert, 2).measure(TEXTS, CASES)
    monkeypatch.setattr(token_vectors, "_KEPT_BYTES", 10_000)
    monkeypatch.setattr("bench.metrics.bertscore._EXAMPLES_AT_ONCE", 7)
    assert BERTScore(fresh_bert, 2).measure(TEXTS, CASES) == pytest.approx(expected, abs=1e-3)
    assert 0 < len(BERTScore(fresh_bert, 2)._model()._kept) < 10


def test_cut_texts_reach_the_leaderboard_and_stored_scores_are_reused(
    fresh_bert, embedded, tmp_path
):
    task = Pairs([["the " * (WINDOW - 1), "the"], ["the " * (WINDOW - 2), "the"]])
    first = run(Copy(), task, metrics=[BERTScore(fresh_bert, 2)], runs_dir=tmp_path)
    assert leaderboard(tmp_path)[0]["notes"].endswith(": 1 cut to the model's window")
    token_vectors._shared.cache_clear()
    embedded.clear()
    again = run(Copy(), task, metrics=[BERTScore(fresh_bert, 2)], runs_dir=tmp_path)
    assert again.rows == first.rows and not embedded


def test_a_metric_that_cannot_run_stops_the_run_before_generation(encoders, fresh_bert, tmp_path):
    (fresh_bert / "model.safetensors").write_bytes(b"cut short")
    untokenized = shutil.copytree(encoders.bert, tmp_path / "bare")
    for file in [*untokenized.glob("tok*"), *untokenized.glob("vocab*")]:
        file.unlink()
    for metric, message in [
        (BERTScore(fresh_bert, 2), "Cannot load the model"),
        (BERTScore(untokenized, 2), "has no tokenizer;"),
        (BERTScore(encoders.bert), "Name the layer"),
        (BERTScore(encoders.bert, 4), "has 3 layers"),
        (RescaledBERTScore(encoders.bert, 2), "No baseline is known"),
        (Valid(encoders.bert), "lacks classifier"),
        (Valid(encoders.regressor), "no label 'entailment'"),
        (BLEURT(encoders.nli), "not a BLEURT checkpoint"),
    ]:
        system = Scripted()
        with pytest.raises(BenchError, match=message):
            run(system, Pairs([["a", "b"]]), metrics=[metric], runs_dir=tmp_path)
        assert not system.loads


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("Which way can I learn chess fast?", True),
        ("HOW CAN I LEARN CHESS QUICKLY , AT HOME !", False),
        ("How can I learn chess?", False),  # No word is added.
        ("So how, really, can I at home learn chess quickly?", False),  # None is dropped.
        ("How can I learn chess quickly at work?", False),  # BLEU is over 70.
        ("", False),
    ],
)
def test_new_wording(output, expected):
    assert is_new_wording(output, "How can I learn chess quickly at home?") == expected


def plain_logits(folder, pairs):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder)
    with torch.no_grad():
        return np.array(
            [model(**tokenizer(*p, return_tensors="pt")).logits[0].numpy() for p in pairs]
        )


def test_valid_needs_new_wording_and_entailment_both_ways(encoders, tmp_path):
    pairs = [(e.source, o) for o, e in PAIRS]
    folder = shutil.copytree(encoders.nli, tmp_path / "nli")
    weights = load_file(folder / "model.safetensors")  # Make it say yes to half of the pairs.
    weights["classifier.bias"][1] -= np.median(np.diff(plain_logits(folder, pairs))) + 0.01
    save_file({key: tensor.clone() for key, tensor in weights.items()}, tmp_path / "balanced")
    (tmp_path / "balanced").replace(folder / "model.safetensors")
    forth, back = (plain_logits(folder, p).argmax(1) for p in (pairs, [p[::-1] for p in pairs]))
    new = np.array([is_new_wording(output, source) for source, output in pairs])
    assert {(1, 1, 1), (0, 1, 1), (1, 0, 1), (1, 1, 0)} <= set(zip(new, forth, back, strict=True))
    assert (Valid(folder).measure(TEXTS, CASES)[:, 0] == 100 * (new & forth & back)).all()


def test_bleurt_rates_against_the_best_reference(encoders):
    cases, outputs = CASES[:8], TEXTS[:8]
    pairs = [[(r, o) for r in e.references] for o, e in zip(outputs, cases, strict=True)]
    expected = [100 * plain_logits(encoders.regressor, each).max() for each in pairs]
    metric = BLEURT(encoders.regressor)
    assert metric.measure(outputs, cases)[:, 0] == pytest.approx(expected, abs=1e-3)
    assert metric.measure(["the " * WINDOW, ""], cases[:2])[:, 1].tolist() == [1, 0]
    with pytest.raises(BenchError, match="English only"):
        metric.under("fr").check(cases)


def test_bleurt_reads_the_layout_of_bleurt_20(tmp_path):
    options = {"vocab_size": 120, "user_defined_symbols": ["[CLS]", "[SEP]"], "minloglevel": 2}
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(TEXTS), model_prefix=str(tmp_path / "spm"), **options
    )
    sizes = SIZES | {"vocab_size": 120, "num_labels": 1}
    config = transformers.RemBertConfig(**sizes, input_embedding_size=16)
    model = transformers.RemBertForSequenceClassification(config).eval()
    renamed = {
        key.replace("rembert", "bleurt").replace("hidden_mapping_in", "projection"): tensor
        for key, tensor in model.state_dict().items()
    }
    save_file(renamed, tmp_path / "model.safetensors")
    stored = sizes | {"model_type": "bleurt", "embedding_size": 16}
    (tmp_path / "config.json").write_text(json.dumps(stored))
    pieces = sentencepiece.SentencePieceProcessor(model_file=str(tmp_path / "spm.model"))
    first, second = [3, *pieces.encode("The bus is late."), 4], [*pieces.encode("It is late."), 4]
    segments = torch.tensor([[0] * len(first) + [1] * len(second)])
    expected = 100 * model(torch.tensor([first + second]), token_type_ids=segments).logits.item()
    score = (
        BLEURT(tmp_path).under("fr").score(["It is late."], [Example(0, "", ["The bus is late."])])
    )
    assert score == pytest.approx(expected, abs=1e-3)


@pytest.mark.gpu
def test_cuda_gives_the_scores_of_the_cpu(encoders):
    for metric in (BERTScore(encoders.bert, 2), BLEURT(encoders.regressor)):
        cpu, cuda = (
            metric.under(device=device).measure(TEXTS, CASES) for device in ("cpu", "cuda")
        )
        assert cuda == pytest.approx(cpu, abs=1e-2)
