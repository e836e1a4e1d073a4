"""The processes that `torchrun` starts, or a lone one."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

import torch
from torch import Tensor, distributed

from bench.core.hardware import Hardware, choose_hardware

_PATIENCE = timedelta(hours=12)  # The others wait while the first prepares a corpus.


@dataclass(frozen=True)
class Processes:
    hardware: Hardware
    rank: int = 0
    count: int = 1

    @property
    def is_first(self) -> bool:
        return self.rank == 0

    def add_up(self, tensors: Iterable[Tensor]) -> None:
        """Replace each tensor by its sum over the processes."""
        if self.count > 1:
            for request in [distributed.all_reduce(tensor, async_op=True) for tensor in tensors]:
                request.wait()

    def wait(self) -> None:
        if self.count > 1:
            distributed.barrier()


@contextmanager
def join_processes(device: str, precision: str) -> Iterator[Processes]:
    hardware, count = choose_hardware(device, precision), int(os.environ.get("WORLD_SIZE", 1))
    if count == 1:
        yield Processes(hardware)
        return
    if hardware.device.type == "cuda":
        hardware = choose_hardware(f"cuda:{os.environ['LOCAL_RANK']}", precision)
        torch.cuda.set_device(hardware.device)
    distributed.init_process_group(
        "nccl" if hardware.device.type == "cuda" else "gloo", timeout=_PATIENCE
    )
    try:
        yield Processes(hardware, distributed.get_rank(), count)
    finally:
        distributed.destroy_process_group()
