"""Products in 8 bits, against float32."""

import json
import os
import subprocess
import sys

import pytest
import torch
from torch.nn.functional import gelu, linear

from bench import BenchError, run
from bench.core.hardware import choose_hardware
from bench.data import Sample
from bench.models.lm import decoding, int8
from bench.models.lm.int8 import CALIBRATION_ROWS, Int8Linear
from bench.runs.outcomes import SweepFolder
from bench.systems import LLM, ReflectiveDecoding
from bench.systems.attempt import hardware_for
from floor import counting_products
from support import on_x86, records

pytestmark = on_x86


def calibrated(weight, bias, rows):
    layer = Int8Linear(weight, bias)
    torch.testing.assert_close(layer(rows), linear(rows, weight, bias))
    return layer


def test_a_huge_channel_does_not_drown_the_others():
    torch.manual_seed(0)
    weight, bias, x = torch.randn(40, 64), torch.randn(40), torch.randn(2, CALIBRATION_ROWS, 64)
    x[..., 3], weight[:, 3] = 500 + 50 * x[..., 3], weight[:, 3] / 50
    exact = linear(x[1], weight, bias)
    error = calibrated(weight, bias, x[0])(x[1]) - exact
    assert 0.001 < error.std() / exact.std(0).mean() < 0.03


@pytest.mark.parametrize("instructions", ["AVX2", "AVX512_CORE", "ALL"])
def test_the_largest_levels_do_not_overflow(instructions):
    script = f"""
import torch
from bench.models.lm.int8 import Int8Linear
signs = torch.ones({CALIBRATION_ROWS}, 256)
signs[::2] = -1
for outputs in (8, 300):
    layer = Int8Linear(torch.ones(outputs, 256), None)
    exact = layer(signs)
    torch.testing.assert_close(layer(3 * signs), 3 * exact, rtol=1e-4, atol=0)
    torch.testing.assert_close(layer(1.99 * signs), 1.99 * exact, rtol=0.01, atol=0)
"""
    limited = os.environ | {"ONEDNN_MAX_CPU_ISA": instructions}
    subprocess.run([sys.executable, "-c", script], env=limited, check=True)


@pytest.mark.parametrize("activation", [None, "tanh"])
def test_a_row_past_the_usual_scale_is_not_clipped(activation):
    torch.manual_seed(0)
    weight, bias, x = torch.randn(96, 64), torch.randn(96), torch.randn(CALIBRATION_ROWS, 64)
    layer = Int8Linear(weight, bias, activation)
    layer(x)
    rows = torch.randn(4, 64) * torch.tensor([1, 50, 1, 4])[:, None]
    exact = gelu(linear(rows, weight, bias)) if activation else linear(rows, weight, bias)
    errors = (layer(rows) - exact).norm(dim=1) / exact.norm(dim=1)
    assert errors.min() > 1e-4 and errors.max() < 0.04


@pytest.mark.parametrize("outputs", [40, 96])
def test_a_row_does_not_depend_on_its_batch(outputs):
    torch.manual_seed(0)
    layer = calibrated(torch.randn(outputs, 64), None, torch.randn(CALIBRATION_ROWS, 64))
    x = torch.randn(5, 64) * torch.tensor([1, 100, 0, 1e-3, 1])[:, None]
    torch.testing.assert_close(layer(x), torch.cat([layer(row[None]) for row in x]))


@pytest.mark.parametrize("name", ["forward", "two_stream"])
def test_a_loaded_model_is_near_float32_whatever_it_has_read(models, name):
    text = models.vocabulary.encode(' "Why do cats sleep so much during the day?"')

    def score(model):
        return decoding.continuation_log_probabilities(model, [text], [text]).item()

    model, exact = models.load(name, "int8"), score(models.load(name))
    first = score(model)
    assert first != exact and first == pytest.approx(exact, abs=0.05 * len(text))
    decoding.continuation_log_probabilities(model, [text] * 30, [text])
    assert score(model) == first


@pytest.mark.parametrize("name", ["forward", "two_stream"])
@pytest.mark.parametrize("static_shapes", [False, True])
@pytest.mark.parametrize("has_bfloat16", [False, True])
def test_branches_predict_as_float32_does(models, monkeypatch, name, static_shapes, has_bfloat16):
    """With bfloat16, the cache moves several times in these steps."""
    monkeypatch.setattr("bench.core.hardware._has_fast_bfloat16", lambda _: has_bfloat16)
    steps = torch.randint(200, (12, 2, 3), generator=torch.Generator().manual_seed(0))

    def states(model):
        cache = model.new_cache(2, 4 + steps.numel() // 2, 3)
        model.read(cache, [[5, 6, 7, 8], [9, 10]], 1)
        branch, first, own = (
            model.branching(cache, 3, static_shapes),
            torch.zeros(3, dtype=torch.long),
            torch.arange(3),
        )
        return torch.stack([branch(ids, own if i else first) for i, ids in enumerate(steps)])

    rounded = models.load(name, "int8")
    assert rounded.new_cache(1, 1, 1).is_snug == has_bfloat16
    exact = states(models.load(name))
    assert ((states(rounded) - exact).norm(dim=-1) / exact.norm(dim=-1)).max() < 0.1


def test_a_run_extends_to_the_outputs_of_an_unbroken_one(models, tmp_path):
    def generate(folder, limit, precision="int8"):
        system = ReflectiveDecoding(**models.settings())
        options = {"limit": limit, "device": "cpu", "precision": precision, "metrics": []}
        return run(system, Sample(), runs_dir=tmp_path / folder, **options).folder

    first = generate("extended", 1)
    assert records(generate("extended", 3)) == records(generate("unbroken", 3))
    assert generate("extended", 1, "float32") != first
    # The release's int8 runs are never continued, yet the setting keeps its name.
    assert json.loads((first / "run.json").read_text())["identity"]["precision"] != "int8"
    assert "precision: int8\n" in (first / "config.yaml").read_text()


def test_what_has_no_int8_says_so(caplog, monkeypatch):
    assert choose_hardware("cpu", "int8").precision == "float32"
    assert "runs in float32" in caplog.text
    monkeypatch.setattr("platform.machine", lambda: "arm64")
    with pytest.raises(BenchError, match="x86"):
        choose_hardware("cpu", "int8", has_int8=True)


@pytest.mark.parametrize("precision", ["float32", "int8"])
def test_the_benchmark_counts_the_products_of_a_pass(models, precision):
    model, width, tokens = models.load("forward", precision), 48, 7
    with counting_products() as count:
        hidden = model.read(model.new_cache(1, tokens, tokens), [range(tokens)], tokens)
        model.head.sampling_logits(hidden)
    assert count.operations == 2 * tokens * (2 * 12 * width**2 + width * len(models.vocabulary))


@pytest.mark.parametrize("activation", [None, "none"])
@pytest.mark.parametrize("outputs", [40, 600])
def test_the_convolution_gives_the_matrix_product(monkeypatch, outputs, activation):
    torch.manual_seed(0)
    weight, bias, x = torch.randn(outputs, 300), torch.randn(outputs), torch.randn(2, 130, 300)
    int8._weight_levels()  # Cached, so that both ways have this processor's.
    found = []
    for has_vnni in (True, False):
        monkeypatch.setattr(int8, "_has_vnni", lambda answer=has_vnni: answer)
        (layer := Int8Linear(weight.bfloat16(), bias, activation))(x[0])
        found.append(layer(x[1, :7]))
    torch.testing.assert_close(*found, atol=1e-3, rtol=1e-4)


def test_auto_is_int8_for_the_default_llm_alone(tmp_path):
    def auto(system):
        return hardware_for(system, "cpu", "auto").precision

    assert auto(LLM()) == "int8" != auto(ReflectiveDecoding())
    assert hardware_for(LLM(), "cpu", "float32").precision == "float32"
    assert not LLM(str(tmp_path)).prefers_int8
    sweep = SweepFolder(tmp_path)
    assert sweep.precision("cpu", "auto") != "int8" == sweep.precision("cpu", "auto", True)
