"""Tensors stay on the chosen device. Without a GPU, torch's `meta` device plays the other one."""

import os

import joblib
import pytest
import torch
from joblib import cpu_count
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from bench import BenchError, Paraphraser, run
from bench.core import hardware
from bench.data import Sample
from bench.models.lm import decoding
from bench.systems import ReflectiveDecoding, ReflectivePlus
from bench.systems.reflective.weights import learn_weights
from bench.training.students import load_student
from support import records

META, CUDA = torch.device("meta"), torch.device("cuda")
QUESTION = "How can I get better at playing chess?"


class OneDevice(TorchDispatchMode):
    """Refuses, as CUDA would, an operation on tensors of two devices."""

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        tensors = [x for x in tree_leaves([args, kwargs]) if torch.is_tensor(x) and x.dim()]
        assert len({tensor.device for tensor in tensors}) <= 1, operation
        return operation(*args, **kwargs or {})


def test_the_check_notices_a_stray_tensor():
    with OneDevice(), pytest.raises(AssertionError):
        torch.ones(3, device=META)[torch.tensor([0, 1])]


@pytest.mark.parametrize("kind", [ReflectiveDecoding, ReflectivePlus])
@pytest.mark.parametrize("backward", ["two_stream", "reversed_gpt2"])
def test_no_tensor_is_made_on_the_default_device(models, backward, kind):
    system = kind(**models.settings(backward=getattr(models, backward)))
    paraphrase = Paraphraser(system, device="cpu", keep_copies=True)
    expected = paraphrase(QUESTION, n=3)
    with META, OneDevice():
        assert paraphrase(QUESTION, n=3) == expected


@pytest.mark.parametrize("name", ["forward", "two_stream"])
def test_no_weight_is_left_on_the_cpu(models, name):
    model, text = models.load(name, "bfloat16", META), [4, 5, 6]
    with OneDevice():
        scores = decoding.continuation_log_probabilities(model, [[1, 2], [3]], [text])
        hidden = decoding.predicting_states(model, [[1, 2], [3]], text)
        weights = learn_weights(hidden, text, model.head, 1, 0.1)  # A second reads values.
    assert scores.device == weights.device == META


@pytest.mark.parametrize("base", ["forward", "roberta"])
def test_a_student_moves_whole(models, base):
    student = load_student(str(getattr(models, base)), models.vocabulary, 4, torch.float32).to(META)
    assert {tensor.device for tensor in (*student.parameters(), *student.buffers())} == {META}
    stray = [v for module in student.modules() for v in vars(module).values() if torch.is_tensor(v)]
    assert not stray


@pytest.mark.parametrize(("capability", "precision"), [(7, "float32"), (9, "bfloat16")])
def test_auto_takes_cuda_when_present(monkeypatch, capability, precision):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: (capability, 0))
    assert hardware.choose_hardware() == hardware.Hardware(CUDA, precision)


@pytest.mark.parametrize(
    ("features", "precision"),
    [({"avx2": True}, "float32"), ({"avx512_bf16": True}, "bfloat16")],
)
def test_auto_takes_bfloat16_where_the_cpu_has_it(monkeypatch, features, precision):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: features)
    assert hardware.choose_hardware("cpu").precision == precision


@pytest.mark.parametrize(("device", "message"), [("cuda:99", "CUDA devices"), ("gpu", "cuda")])
def test_a_missing_device_is_never_replaced(device, message):
    with pytest.raises(BenchError, match=message):
        hardware.choose_hardware(device)


@pytest.fixture
def several_cores(monkeypatch):
    """`make test` holds each process to one thread, which would hide any other limit."""
    for variable in ("OMP_NUM_THREADS", "SLURM_CPUS_PER_TASK"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setattr(joblib, "cpu_count", lambda only_physical_cores=False: cpu_count())
    if cpu_count() < 2:
        pytest.skip("needs two cores")
    assert hardware.usable_cores() > 1


def test_threads_follow_the_slurm_share(monkeypatch, several_cores):
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "1")
    before = torch.get_num_threads()
    try:
        torch.set_num_threads(8)
        hardware.limit_threads()
        assert torch.get_num_threads() == 1
    finally:
        torch.set_num_threads(before)


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_threads_follow_the_affinity(several_cores):
    before = os.sched_getaffinity(0)
    try:
        os.sched_setaffinity(0, {min(before)})
        assert hardware.usable_cores() == 1
    finally:
        os.sched_setaffinity(0, before)


@pytest.mark.gpu
@pytest.mark.parametrize("name", ["forward", "two_stream"])
def test_cuda_scores_as_the_cpu_does(models, name):
    on_cpu, on_cuda = (
        decoding.continuation_log_probabilities(model, [[1, 2, 3], [4]], [[5, 6, 7]]).cpu()
        for model in (models.load(name), models.load(name, device=CUDA))
    )
    torch.testing.assert_close(on_cuda, on_cpu, atol=1e-3, rtol=0)


@pytest.mark.gpu
def test_a_cuda_run_extends_to_the_outputs_of_an_unbroken_one(models, tmp_path):
    def generate(folder, limit):
        system = ReflectiveDecoding(**models.settings())
        return records(run(system, Sample(), limit=limit, device="cuda", runs_dir=folder).folder)

    generate(tmp_path / "extended", 2)
    assert generate(tmp_path / "extended", 4) == generate(tmp_path / "unbroken", 4)


@pytest.mark.gpu
def test_a_model_trained_on_cuda_loads(models, tmp_path):
    folder = models.recipe().train(tmp_path, device="cuda")
    system = ReflectiveDecoding(**models.settings(backward=folder))
    assert Paraphraser(system, device="cuda", keep_copies=True)(QUESTION)
