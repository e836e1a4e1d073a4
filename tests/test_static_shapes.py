"""Sampling with static shapes, against sampling without them."""

import numpy as np
import pytest
import torch
from torch.fx.experimental.proxy_tensor import make_fx

from bench import run
from bench.data import Sample
from bench.models import linear
from bench.models.lm import decoding, static
from bench.systems import ReflectiveDecoding
from support import records

MODELS = pytest.mark.parametrize("name", ["forward", "two_stream"])
PROMPTS, WEIGHTS = [[300, 301, 302, 303], [400], [500, 501]], [0.6, 0.3, 0.1]


def draw(model, static_shapes):
    rng = np.random.default_rng(0)
    return (
        decoding.sample_continuations(model, PROMPTS[0], 12, 8, 0.9, rng, static_shapes),
        # So narrow a nucleus that samples share tips, and the steps need padding.
        decoding.sample_product_of_experts(model, PROMPTS, WEIGHTS, 9, 6, 0.3, rng, static_shapes),
    )


@MODELS
def test_samples_are_the_same_whatever_the_cache_held(models, name, monkeypatch):
    model = models.load(name)
    usual = draw(model, static_shapes=False)
    assert len({ids[0] for ids in usual[1]}) < len(set(map(tuple, usual[1])))
    monkeypatch.setattr(
        torch.Tensor, "new_empty", lambda x, *shape, dtype: x.new_full(shape, torch.nan).to(dtype)
    )
    assert draw(model, static_shapes=False) == usual
    assert draw(model, static_shapes=True) == usual


@MODELS
def test_a_recording_of_the_first_step_serves_for_all(models, name, monkeypatch):
    """As a CUDA graph does, a trace keeps the tensors, drops the Python, and refuses `item`."""
    traces = []

    def trace(step, device):
        traces.append(make_fx(step)())
        return traces[-1]

    monkeypatch.setattr(linear, "_can_pack", lambda hardware: False)
    monkeypatch.setattr(static, "capture", trace)
    model = models.load(name)
    assert draw(model, static_shapes=True) == draw(model, static_shapes=False)
    assert len(traces) == 2


def test_it_is_a_run_of_its_own_with_the_same_candidates(models, tmp_path):
    usual, fixed = (
        run(
            ReflectiveDecoding(**models.settings(), static_shapes=choice),
            Sample(),
            limit=2,
            precision="float32",
            runs_dir=tmp_path,
        ).folder
        for choice in (False, True)
    )
    assert usual != fixed
    assert [each["candidates"] for each in records(fixed)] == [
        each["candidates"] for each in records(usual)
    ]


@pytest.mark.gpu
@MODELS
def test_cuda_graphs_give_the_same_samples(models, name):
    model = models.load(name, device=torch.device("cuda"))
    assert draw(model, static_shapes=True) == draw(model, static_shapes=False)
