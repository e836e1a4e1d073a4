"""Times the engine against plain `transformers`, stage by stage, at the paper's settings.

GPT-2 stands in both directions. The engine's default precision goes first, and its contexts,
ensembles and candidates are the input of each later stage for everyone, so all do the same work.
Then `rd` and `rd_plus` run whole with the bundled pair, each beside its floor.
Run nothing else meanwhile.
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import numpy as np
import torch

from bench.core.hardware import (
    INT8,
    Hardware,
    can_run_int8,
    choose_hardware,
    limit_threads,
    reuse_freed_memory,
)
from bench.data import Example, Sample
from bench.models.lm.loading import LanguageModelFiles
from bench.systems import ReflectiveDecoding, ReflectivePlus
from bench.systems.reflective.decoder import Ensemble, ReflectiveDecoder
from bench.systems.reflective.frame import Frame, frame_source
from bench.systems.reflective.settings import Settings
from floor import counting_products, product_rate
from plain_reflective import PlainModel, prune

STAGES = ("contexts", "weights", "sampling", "scoring")
WARM_UP = Settings(contexts=8, context_length=8, weight_steps=4, samples=2)


@dataclass
class Work:
    """One question, and what each stage made of it."""

    frame: Frame
    contexts: dict[str, list[list[int]]] = field(default_factory=dict)
    ensembles: dict[str, Ensemble] = field(default_factory=dict)
    candidates: list[list[int]] = field(default_factory=list)


class Clock:
    def __init__(self) -> None:
        self.seconds: dict[str, float] = defaultdict(float)

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        if torch.cuda.is_available():
            torch.cuda.synchronize()
        self.seconds[name] += time.perf_counter() - started

    @property
    def total(self) -> float:
        return sum(self.seconds.values())


@torch.inference_mode()
def run_engine(decoder: ReflectiveDecoder, work: Work, clock: Clock) -> None:
    """The first caller fills `work`; later ones find their inputs in it."""
    rng, frame, samples, ensembles = np.random.default_rng(0), work.frame, {}, []
    for side in decoder.sides:
        with clock.stage("contexts"):
            contexts = decoder.sample_contexts(side, frame, rng)
        contexts = work.contexts.setdefault(side.name, contexts)
        with clock.stage("weights"):
            ensemble = decoder.learn_ensemble(side, frame, contexts)
        ensembles.append(replace(work.ensembles.setdefault(side.name, ensemble), side=side))
        with clock.stage("sampling"):
            samples[side] = decoder.sample(ensembles[-1], frame, rng)
    with clock.stage("sampling"):
        candidates = decoder.extract(frame, samples)
    work.candidates = work.candidates or [
        list(ids) for ids in dict.fromkeys(map(tuple, candidates))
    ]
    with clock.stage("scoring"):
        decoder.rank(work.candidates, frame, ensembles)


def run_plain(model: PlainModel, settings: Settings, work: Work, clock: Clock) -> None:
    frame = work.frame
    for name, ensemble in work.ensembles.items():
        reader, writer = ensemble.side.reader, ensemble.side.writer
        with clock.stage("contexts"):
            sizes = (settings.contexts, settings.context_length, settings.context_top_p)
            model.contexts(writer.order(frame.ids), *sizes)
        with clock.stage("weights"):
            source, contexts = reader.order(frame.ids), list(map(reader.order, work.contexts[name]))
            experts = model.expert_log_probabilities(contexts, source)
            weights = model.weights(experts, source, settings.weight_steps, settings.weight_rate)
            model.calibrate(experts, weights, settings.entropy)
            prune(weights, settings.kept_contexts, settings.min_weight)
        with clock.stage("sampling"):
            prompts = [reader.order(ids) + reader.opening(frame) for ids in ensemble.contexts]
            weights = torch.tensor(ensemble.weights, device=model.device)
            length = len(frame.middle) + settings.extra_length
            model.sample(prompts, weights, settings.samples, length, ensemble.top_p)
        with clock.stage("scoring"):
            candidates = [writer.order(frame.around(ids)) for ids in work.candidates]
            model.score(candidates, list(map(writer.order, ensemble.contexts)))


def time_engine(
    files: LanguageModelFiles,
    hardware: Hardware,
    warm_up: Work,
    works: list[Work],
    settings: Settings,
) -> Clock:
    # Two copies, as a real pair would be: one would stay in the processor's cache.
    models = files.load(files.vocabulary, hardware), files.load(files.vocabulary, hardware)
    run_engine(ReflectiveDecoder(*models, files.vocabulary, WARM_UP), warm_up, Clock())
    clock = Clock()
    for work in works:
        run_engine(ReflectiveDecoder(*models, files.vocabulary, settings), work, clock)
    return clock


def time_plain(
    files: LanguageModelFiles,
    hardware: Hardware,
    warm_up: Work,
    works: list[Work],
    settings: Settings,
) -> Clock:
    model = PlainModel(files.name, files.vocabulary.banned, str(hardware.device))
    run_plain(model, WARM_UP, warm_up, Clock())
    clock = Clock()
    for work in works:
        run_plain(model, settings, work, clock)
    return clock


def print_floors(hardware: Hardware, examples: list[Example]) -> None:
    rate, seconds = product_rate(hardware), []
    print(f"bundled pair, {hardware.precision}: products reach {rate / 1e9:.0f} G a second")
    for system in (ReflectiveDecoding(), ReflectivePlus()):
        system.load(hardware)
        system.generate(examples[:1], seed=0)  # The first question also pays for torch's imports.
        clock = Clock()
        with counting_products() as count, clock.stage("all"):
            system.generate(examples, seed=0)
        seconds.append(clock.total / len(examples))
        work = count.operations / len(examples)
        print(
            f"  {system.name}: {seconds[-1]:.2f} s a question, {work / 1e12:.2f} T operations, "
            f"time over floor: {seconds[-1] * rate / work:.2f}"
        )
    print(f"  rd_plus over rd: {seconds[1] / seconds[0]:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--questions", type=int, default=2, help="from the bundled sample")
    parser.add_argument("--model", default="openai-community/gpt2")
    parser.add_argument("--device", default="auto")
    arguments = parser.parse_args()
    limit_threads()
    reuse_freed_memory()
    hardware, files = choose_hardware(arguments.device), LanguageModelFiles(arguments.model)
    examples = Sample().examples()[: arguments.questions]
    frames = [
        frame_source(e.source, files.vocabulary, Settings.max_source_tokens) for e in examples
    ]
    has_int8 = can_run_int8(hardware.device)
    precisions = [hardware.precision, INT8] if has_int8 else [hardware.precision]
    warm_up, works = Work(frames[0]), [Work(frame) for frame in frames]

    clocks = {
        f"engine {precision}": time_engine(
            files, Hardware(hardware.device, precision), warm_up, works, Settings()
        )
        for precision in dict.fromkeys([*precisions, "float32"])
    }
    clocks["plain float32"] = plain = time_plain(files, hardware, warm_up, works, Settings())

    print(f"{arguments.model} on {hardware.describe()}, torch {torch.__version__}")
    print(f"candidates scored for each question: {[len(work.candidates) for work in works]}")
    print(f"{'seconds a question':<20}" + "".join(f"{name:>10}" for name in (*STAGES, "total")))
    for name, clock in clocks.items():
        seconds = [*(clock.seconds[stage] for stage in STAGES), clock.total]
        print(f"{name:<20}" + "".join(f"{value / len(works):>10.2f}" for value in seconds))
    print(f"at equal precision: {plain.total / clocks['engine float32'].total:.2f}")
    print(f"speedup: {plain.total / clocks[f'engine {hardware.precision}'].total:.2f}")
    if has_int8:
        print(f"speedup in int8: {plain.total / clocks['engine int8'].total:.2f}")
    for precision in precisions:
        print_floors(Hardware(hardware.device, precision), examples)


if __name__ == "__main__":
    main()
