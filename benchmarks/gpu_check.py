"""Holds each CUDA path to the CPU, then times one question at the paper's size.

It needs no network, data or trained weights. `--device cpu` runs the same checks, and a small model
for the timing. Paste what it prints into a bug report.
"""

import argparse
import gc
import sys
import tempfile
import warnings
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
import transformers

from bench.core.errors import BenchError, first_line
from bench.core.hardware import Hardware, choose_hardware, limit_threads
from bench.data import Sample
from bench.models.lm.loading import LanguageModelFiles
from bench.systems.reflective.frame import frame_source
from bench.systems.reflective.settings import Settings
from gpu_paths import CudaPath, cuda_paths
from random_models import save_vocabulary
from reflective import WARM_UP, Clock, Work, time_engine, time_plain

# Of the length of the difference, over that of the CPU's result in float32.
MOST_ERROR = {"float32": 1e-3, "bfloat16": 0.15}
_PAPERS_SIZE = {"n_layer": 48, "n_embd": 1536, "n_head": 24, "vocab_size": 50257}
_SMALL_SIZE = {"n_layer": 1, "n_embd": 32, "n_head": 2, "vocab_size": 1000}
_CPU = Hardware(torch.device("cpu"), "float32")


def check(path: CudaPath, hardware: Hardware) -> tuple[str, str | None]:
    """A line of the table, and the setting that avoids the path if it fails."""
    cells, way_round = [], None
    for precision in dict.fromkeys(["float32", hardware.precision]):
        if precision != "float32" and not path.has_bfloat16:
            continue
        try:
            expected = (path.plain_work or path.work)(_CPU).double()
            found = path.work(replace(hardware, precision=precision)).cpu().double()
            error = float((found - expected).norm() / expected.norm())
            passes, said = error <= MOST_ERROR[precision], f"{error:.0e}"
        except Exception as fault:  # Whatever it is, the other paths are still worth knowing of.
            passes, said = False, f"{type(fault).__name__}: {first_line(fault)[:80]}"
        cells.append(f"{precision} {'ok' if passes else 'FAILED'} ({said})")
        if not passes and not way_round:
            is_the_paths_own = precision == "float32" or path.plain_work
            way_round = path.way_round if is_the_paths_own else "precision=float32"
    return f"{path.name:<30}{', '.join(cells)}", way_round


def time_one_question(folder: Path, hardware: Hardware) -> None:
    is_cuda = hardware.device.type == "cuda"
    sizes: dict[str, Any] = _PAPERS_SIZE if is_cuda else _SMALL_SIZE
    vocabulary = save_vocabulary(folder, sizes["vocab_size"])
    torch.manual_seed(0)
    with hardware.device:  # The CPU would take a minute to draw the weights.
        config = transformers.GPT2Config(**sizes, bos_token_id=0, eos_token_id=2)
        transformers.GPT2LMHeadModel(config).bfloat16().save_pretrained(folder)
    files = LanguageModelFiles(str(folder))
    frame = frame_source(Sample().examples()[0].source, vocabulary, Settings.max_source_tokens)
    work = Work(frame), [Work(frame)], Settings() if is_cuda else WARM_UP
    print(f"\nOne rd question, with random weights of {files.size()} each way:")
    ways: dict[str, Callable[..., Clock]] = {
        f"engine, {hardware.precision}": time_engine,
        "transformers, float32": time_plain,
    }
    for name, timed in ways.items():
        gc.collect()
        if is_cuda:
            torch.cuda.empty_cache()
            torch.cuda.reset_peak_memory_stats(hardware.device)
        try:
            said = f"{timed(files, hardware, *work).total:.2f} s"
        except torch.OutOfMemoryError:
            said = "out of memory"
        peak = torch.cuda.max_memory_allocated(hardware.device) / 2**30 if is_cuda else None
        print(f"{name:<30}{said}" + ("" if peak is None else f", peak {peak:.1f} GB"), flush=True)
        if not work[1][0].candidates:  # The plain way needs the engine's contexts and candidates.
            print("The engine made no candidate, so transformers is not timed.")
            break


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--precision", default="auto", choices=["auto", *MOST_ERROR])
    options = parser.parse_args(arguments)
    try:
        hardware = choose_hardware(options.device, options.precision)
    except BenchError as error:
        print(f"error: {error} `make gpu-check device=cpu` runs the checks small.", file=sys.stderr)
        return 1
    limit_threads()
    warnings.simplefilter("ignore", FutureWarning)  # They would break up the table.
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    versions = f"torch {torch.__version__}, CUDA {torch.version.cuda}"
    print(f"{hardware.describe()['device']}, {versions}, transformers {transformers.__version__}")
    print(f"{'path':<30}against the CPU in float32 (relative error)")
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        for path in cuda_paths(Path(folder)):
            line, way_round = check(path, hardware)
            print(f"{line}; avoid it with {way_round}" if way_round else line, flush=True)
            failures += way_round is not None
        time_one_question(Path(folder) / "large", hardware)
    print(f"\n{failures} paths failed." if failures else "\nEvery path passed.")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
