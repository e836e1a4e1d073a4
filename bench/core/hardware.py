"""Which device, precision and number of threads to use. Torch is imported only when asked."""

from __future__ import annotations

import ctypes
import logging
import os
import platform
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from bench.core.errors import BenchError, require_choice, unknown_name

if TYPE_CHECKING:
    import torch

log = logging.getLogger(__name__)

INT8 = "int8"  # For the linear layers' products. See `Hardware.stored_dtype` for the rest.
INT8_MARK = "int8.2"  # Its name in a run's hash. Runs with plain "int8" had other arithmetic.
PRECISIONS = ("auto", "bfloat16", "float32", INT8)
_OLDER_BUILD = "Install the cu126 build of the same version, or set device=cpu."


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    precision: str

    @property
    def dtype(self) -> torch.dtype:
        import torch

        return torch.bfloat16 if self.precision == "bfloat16" else torch.float32

    @property
    def stored_dtype(self) -> torch.dtype:
        """Of what a language model reads again and again: keys, values and output embeddings."""
        import torch

        is_halved = self.precision == INT8 and _has_fast_bfloat16(self.device)
        return torch.bfloat16 if is_halved else self.dtype

    @property
    def precision_mark(self) -> str:
        return INT8_MARK if self.precision == INT8 else self.precision

    def describe(self) -> dict[str, object]:
        import torch

        if self.device.type == "cuda":
            return {"device": torch.cuda.get_device_name(self.device)}
        name = torch.cpu.get_capabilities().get("cpu_name") or platform.machine()
        return {"device": name, "threads": torch.get_num_threads()}


def choose_hardware(
    device: str = "auto",
    precision: str = "auto",
    has_int8: bool = False,
    prefers_int8: bool = False,
) -> Hardware:
    """`auto` is CUDA if present; then int8 if preferred, or bfloat16 where it is native."""
    require_choice("precision", precision, PRECISIONS)
    chosen = _choose_device(device)
    if chosen.type == "cuda":
        _prepare_cuda(chosen)
    if precision == INT8:
        if not can_run_int8(chosen):
            raise BenchError("precision=int8 needs device=cpu and an x86 processor.")
        if not has_int8:  # So that one sweep can hold systems of both kinds.
            log.warning("precision=int8 is for rd, rd_plus, cgmh and llm; this runs in float32.")
            precision = "float32"
    if precision == "auto" and prefers_int8 and can_run_int8(chosen):
        precision = INT8
    if precision == "auto":
        precision = "bfloat16" if _has_fast_bfloat16(chosen) else "float32"
    return Hardware(chosen, precision)


def exact_hardware(device: str) -> Hardware:
    """For metrics, float32: bfloat16 would move scores in their first decimal."""
    limit_threads()
    return choose_hardware(device, "float32")


def quick_hardware(device: str) -> Hardware:
    """A CPU's bfloat16, for a metric that rereads close calls, or whose mean hides rounding."""
    exact = exact_hardware(device)
    return choose_hardware(device) if exact.device.type == "cpu" else exact


def can_run_int8(device: torch.device) -> bool:
    return device.type == "cpu" and platform.machine().lower() in ("x86_64", "amd64")


def autocast(hardware: Hardware) -> torch.autocast:
    import torch

    enabled = hardware.dtype == torch.bfloat16
    return torch.autocast(hardware.device.type, torch.bfloat16, enabled=enabled)


@contextmanager
def exact_recurrence() -> Iterator[None]:
    """cuDNN's LSTM would use TF32, which changes parses. The caller's own setting comes back."""
    import torch

    settings: Any = torch.backends.cudnn.rnn
    before, settings.fp32_precision = settings.fp32_precision, "ieee"
    try:
        yield
    finally:
        settings.fp32_precision = before


def usable_cores() -> int:
    """The cores this process owns: its affinity, its container's quota and its SLURM share."""
    import joblib

    limits = [joblib.cpu_count(only_physical_cores=True), joblib.cpu_count()]
    for variable in ("SLURM_CPUS_PER_TASK", "OMP_NUM_THREADS"):
        value = os.environ.get(variable, "")
        if value.isdecimal() and int(value) > 0:
            limits.append(int(value))
    return int(min(limits))


def limit_threads() -> None:
    """More threads than cores slow torch several times over. A caller's lower setting stays."""
    import torch

    torch.set_num_threads(min(torch.get_num_threads(), usable_cores()))


def reuse_freed_memory() -> None:
    """Have glibc keep large freed blocks, which it otherwise unmaps and faults in again.

    This is process-wide, so only entry points call it.
    """
    if platform.libc_ver()[0] == "glibc":
        m_trim_threshold, m_mmap_threshold = -1, -3
        libc = ctypes.CDLL(None)
        # Before 2.35 it refuses over 32 MiB, and setting the trim alone freezes it at 128 KiB.
        if libc.mallopt(m_mmap_threshold, 2**28) or libc.mallopt(m_mmap_threshold, 2**25):
            libc.mallopt(m_trim_threshold, 2**30)


def _choose_device(name: str) -> torch.device:
    import torch

    if name == "auto":
        holds_gpu = os.environ.get("SLURM_GPUS_ON_NODE", "0") != "0"
        if holds_gpu and not torch.cuda.is_available():
            raise BenchError(
                f"This job holds a GPU, but torch {torch.__version__} sees none. A CUDA 13 build "
                f"needs driver 580 or later. {_OLDER_BUILD}"
            )
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    kind, colon, index = str(name).partition(":")
    if name != "cpu" and (kind != "cuda" or (colon and not index.isdecimal())):
        raise unknown_name("device", name, ["auto", "cpu", "cuda", "cuda:<index>"])
    if kind == "cuda" and int(index or 0) >= torch.cuda.device_count():
        raise BenchError(
            f"device={name} was asked for, but torch sees {torch.cuda.device_count()} CUDA devices."
        )
    return torch.device(name)


def _prepare_cuda(device: torch.device) -> None:
    import torch

    major, minor = torch.cuda.get_device_capability(device)
    built = [int(re.sub(r"\D", "", name)) for name in torch.cuda.get_arch_list() if "sm_" in name]
    if not torch.version.hip and 10 * major + minor < min(built, default=0):
        name = torch.cuda.get_device_name(device)
        raise BenchError(f"torch {torch.__version__} has no kernels for the {name}. {_OLDER_BUILD}")
    # cuDNN plans its attention anew for each shape, and nearly every call of ours has a new one.
    torch.backends.cuda.enable_cudnn_sdp(False)


def _has_fast_bfloat16(device: torch.device) -> bool:
    import torch

    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    features = torch.cpu.get_capabilities()
    return any(features.get(name) for name in ("avx512_bf16", "amx_bf16"))
