"""Times `llm`'s engine against CTranslate2, in int8, with the same model, prompts and sampling.

Both have read the examples once before the clock starts. CTranslate2 keeps them as a static
prompt, and is tried with several sizes of batch. It needs `pip install ctranslate2`. Run nothing
else meanwhile.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import ctranslate2
import numpy as np
import torch

from bench.core.hardware import choose_hardware, limit_threads, reuse_freed_memory
from bench.english.mood import QUESTION, mood_of
from bench.models.files import ModelFiles
from bench.models.lm.decoding import common_start
from bench.models.prompting import Prompt, Sampling
from bench.models.prompting.encoding import PromptEncoder
from bench.models.prompting.engine import load_local
from bench.systems import LLM

SENTENCES = Path(__file__).parent / "new_text" / "sentences.txt"
Way = tuple[str, Callable[[], object]]


def on_engine(files: ModelFiles, prompts: list[Prompt], sampling: Sampling) -> Iterator[Way]:
    engine = load_local(files, choose_hardware("cpu", "int8", has_int8=True), is_chat=False)
    rngs = [np.random.default_rng(0)] * len(prompts)
    engine.ask(prompts[:1], Sampling(1, 0, max_tokens=1), rngs[:1])
    yield "our engine", partial(engine.ask, prompts, sampling, rngs)


def on_ctranslate2(files: ModelFiles, prompts: list[Prompt], sampling: Sampling) -> Iterator[Way]:
    with TemporaryDirectory() as folder:
        original = str(files.weights[0].parent)
        converter = ctranslate2.converters.TransformersConverter(original)
        converter.convert(folder, quantization="int8", force=True)
        threads = torch.get_num_threads()
        generator = ctranslate2.Generator(folder, compute_type="int8", intra_threads=threads)
    encoder = PromptEncoder(files, False, files.config["max_position_embeddings"])
    tokens, rows = encoder.tokenizer.convert_ids_to_tokens, list(map(encoder.encode, prompts))
    start = common_start(rows)
    questions = [tokens(row[len(start) :]) for row in rows]
    settings: dict[str, Any] = {
        "static_prompt": tokens(start),
        "include_prompt_in_result": False,
        "end_token": sorted(encoder.endings(None)),
        "max_length": max(encoder.room(prompt, sampling) for prompt in prompts),
        "sampling_topk": 0,
        "sampling_topp": sampling.top_p,
        "sampling_temperature": sampling.temperature,
        "num_hypotheses": sampling.count,
    }
    generator.generate_batch(questions[:1], **settings | {"max_length": 1, "num_hypotheses": 1})
    for size in (1, len(prompts)):
        generate = partial(generator.generate_batch, questions, max_batch_size=size, **settings)
        yield f"CTranslate2, {size} at a time", generate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=LLM().settings["model"])
    parser.add_argument("--sources", type=int, default=5)
    arguments = parser.parse_args()
    limit_threads()
    reuse_freed_memory()
    system, files = LLM(arguments.model), ModelFiles(arguments.model)
    questions = [s for s in SENTENCES.read_text("utf-8").splitlines() if mood_of(s) == QUESTION]
    prompts = list(map(system.prompt_for, questions[: arguments.sources]))
    print(choose_hardware("cpu").describe(), f"{len(prompts)} sources, {system.sampling}")
    seconds: list[float] = []
    for ways in (on_engine, on_ctranslate2):
        for name, generate in ways(files, prompts, system.sampling):
            started = time.perf_counter()
            generate()
            seconds.append(time.perf_counter() - started)
            print(f"{name:<30}{seconds[-1]:7.1f} s {seconds[-1] / seconds[0]:6.1f}x", flush=True)


if __name__ == "__main__":
    main()
