"""Times `llm`'s engine against batched `generate`, on the same prompts with the same sampling.

`generate` gets every sample of a block of sources as one batch, and in a second row a copy of the
cache of the prompt's common start too. Loading is not timed. Run nothing else meanwhile.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch

from bench.core.hardware import Hardware, choose_hardware, limit_threads, reuse_freed_memory
from bench.data import Sample
from bench.models.files import ModelFiles
from bench.models.prompting import Prompt, Sampling
from bench.models.prompting.encoding import PromptEncoder
from bench.models.prompting.engine import load_local
from bench.models.prompting.writer import open_model
from bench.systems import LLM


def on_engine(
    files: ModelFiles, hardware: Hardware, prompts: list[Prompt], sampling: Sampling
) -> Callable[[], object]:
    engine = load_local(files, hardware, is_chat=False)
    return partial(engine.ask, prompts, sampling, [np.random.default_rng(0)] * len(prompts))


def on_generate(
    files: ModelFiles, hardware: Hardware, prompts: list[Prompt], sampling: Sampling, caches: bool
) -> Callable[[], object]:
    model = open_model(files, hardware.dtype).to(hardware.device)
    encoder = PromptEncoder(files, False, model.config.max_position_embeddings)
    rows = list(map(encoder.encode, prompts))
    start = next(i for i, column in enumerate(zip(*rows, strict=False)) if len(set(column)) > 1)
    # The padding follows the common start, so that one cache of it fits every row.
    padded = [
        [*row[:start], *[-1] * (max(map(len, rows)) - len(row)), *row[start:]] for row in rows
    ]
    ids = torch.tensor(padded, device=hardware.device).repeat_interleave(sampling.count, 0)
    settings: dict[str, Any] = {
        "input_ids": ids.clamp(min=0),
        "attention_mask": (ids >= 0).long(),
        "do_sample": True,
        "temperature": sampling.temperature,
        "top_p": sampling.top_p,
        "top_k": 0,
        "max_new_tokens": max(encoder.room(prompt, sampling) for prompt in prompts),
        "eos_token_id": sorted(encoder.endings(model.generation_config.eos_token_id)),
    }

    def generate() -> object:
        torch.manual_seed(0)
        if not caches:
            return model.generate(**settings)
        cache = model(ids[:1, :start]).past_key_values
        cache.batch_repeat_interleave(len(ids))
        return model.generate(**settings, past_key_values=cache)

    return generate


@torch.inference_mode()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=LLM().settings["model"])
    parser.add_argument("--sources", type=int, default=3)
    parser.add_argument("--device", default="auto")
    arguments = parser.parse_args()
    limit_threads()
    reuse_freed_memory()
    system, files = LLM(arguments.model), ModelFiles(arguments.model)
    questions = [example.source for example in Sample().examples() if "?" in example.source]
    work = list(map(system.prompt_for, questions[: arguments.sources])), system.sampling
    exact = choose_hardware(arguments.device, "float32")
    ways = {
        "generate, float32": partial(on_generate, files, exact, *work, caches=False),
        "generate with a cached start, float32": partial(
            on_generate, files, exact, *work, caches=True
        ),
        "engine, float32": partial(on_engine, files, exact, *work),
    }
    if exact.device.type == "cpu":
        ways["engine, int8"] = partial(on_engine, files, Hardware(exact.device, "int8"), *work)
    print(exact.describe(), f"{arguments.sources} sources, {system.sampling.count} samples each")
    seconds: list[float] = []
    for name, prepare in ways.items():
        generate, started = prepare(), time.perf_counter()
        generate()
        seconds.append(time.perf_counter() - started)
        print(f"{name:<40}{seconds[-1]:7.1f} s {seconds[0] / seconds[-1]:6.1f}x", flush=True)


if __name__ == "__main__":
    main()
