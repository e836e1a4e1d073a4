"""Times BERTScore against the `bert-score` package, and the string metrics at two sizes.

Both BERTScores have their model loaded. The package's is in float32, and ours in the precision that
a run would use. Run nothing else meanwhile.
"""

import argparse
import json
import math
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import bert_score
import numpy as np
import torch
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a
from sacrebleu.tokenizers.tokenizer_re import TokenizerRegexp
from sacrebleu.tokenizers.tokenizer_ter import TercomTokenizer

from bench.core.hardware import choose_hardware, limit_threads, reuse_freed_memory
from bench.core.text import wording
from bench.data import Example, Quora, QuoraUPSA
from bench.metrics import BERTScore, by_name
from bench.metrics.bootstrap import confidence_interval
from bench.systems import Copy, System, Telegraph, Truncate

STRING_METRICS = ["sari", "sari_easse", "bleu", "bleu2", "novelty", "ibleu", "chrf", "ter"]
STRING_METRICS += ["rouge1", "rouge2", "rougeL", "iou", "wer", "copy_rate", "meteor"]
SMALL, LARGE, RESAMPLED = 2_000, 20_000, 1_000
ORACLES = Path(__file__).parents[1] / "tests/oracles/metrics.json"
SYSTEMS = Copy(), Truncate(), Telegraph()


def seconds(work: Callable[[], object]) -> float:
    # sacreBLEU remembers the texts that it has tokenised, which would favour the later run.
    for tokenizer in (Tokenizer13a, TokenizerRegexp, TercomTokenizer):
        tokenizer.__call__.cache_clear()
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def outputs_of(system: System, examples: Sequence[Example]) -> list[str]:
    return [generation.candidates[0].text for generation in system.generate(examples, seed=0)]


def compare_with_oracles(count: int, device: str) -> None:
    """The cases are repeated, so that they are read in the precision of `count` outputs."""
    cases = [c for c in json.loads(ORACLES.read_bytes())["cases"] if wording(c["hypothesis"])]
    repeated = cases * math.ceil(count / len(cases))
    examples = [Example(case["id"], case["source"], case["references"]) for case in repeated]
    metric = BERTScore().under(normalize=False, device=device)
    scores = metric.segment_scores([case["hypothesis"] for case in repeated], examples)
    gaps = np.array(scores[: len(cases)]) - [case["expected"]["bertscore"][2] for case in cases]
    print(
        f"From the oracles' F1, on {len(cases)} cases: the mean is {abs(gaps.mean()):.4f} off, "
        f"and the farthest case {abs(gaps).max():.4f}"
    )


def time_bertscore(
    examples: list[Example], systems: Sequence[System], model: str, layer: int, device: str
) -> None:
    ours = BERTScore(model, layer).under(device=device)
    theirs = bert_score.BERTScorer(model_type=model, num_layers=layer, device=device)
    first = Example("0", "", ("Its reference.",))
    ours.score(["A first text."] * len(examples), [first] * len(examples))
    theirs.score(["A first text."], ["Its reference."])
    references, totals = [example.references[0] for example in examples], np.zeros(2)
    print(f"BERTScore, {model}, {len(examples)} Quora pairs; seconds so far")
    print(f"{'systems':<12}{'ours':>10}{'bert-score':>12}{'speedup':>10}")
    for count, system in enumerate(systems, start=1):
        outputs = [text or "-" for text in outputs_of(system, examples)]  # It crashes on "".
        works = partial(ours.score, outputs, examples), partial(theirs.score, outputs, references)
        totals += [seconds(work) for work in works]
        print(f"{count:<12}{totals[0]:>10.1f}{totals[1]:>12.1f}{totals[1] / totals[0]:>10.2f}")


def time_string_metrics(examples: list[Example]) -> None:
    """Linear growth is a ratio of 10. Meteor's is lower, since Java takes seconds to start."""
    outputs = outputs_of(Telegraph(), examples)
    print(f"{'seconds':<12}{SMALL:>10,}{LARGE:>10,}{'ratio':>10}{f'interval at {RESAMPLED:,}':>20}")
    for metric in map(by_name, STRING_METRICS):
        statistics = metric.measure(outputs[:RESAMPLED], examples[:RESAMPLED])
        interval = seconds(partial(confidence_interval, metric, statistics))
        small, large = (
            seconds(partial(metric.score, outputs[:n], examples[:n])) for n in (SMALL, LARGE)
        )
        print(
            f"{metric.name:<12}{small:>10.3f}{large:>10.3f}{large / small:>10.1f}{interval:>20.3f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-dir", help="with Quora's and UPSA's files; else they are fetched")
    parser.add_argument("--pairs", type=int, default=1000, help="for BERTScore; 0 skips it")
    parser.add_argument("--systems", type=int, default=len(SYSTEMS), help="for BERTScore")
    parser.add_argument("--skip-strings", action="store_true", help="time BERTScore alone")
    parser.add_argument("--model", default="FacebookAI/roberta-large")
    parser.add_argument("--layer", type=int, default=17)
    parser.add_argument("--device", default="auto")
    arguments = parser.parse_args()
    limit_threads()
    reuse_freed_memory()
    hardware = choose_hardware(arguments.device)
    print(f"{hardware.describe()}, torch {torch.__version__}")
    if not arguments.skip_strings:
        time_string_metrics(QuoraUPSA().examples("test", arguments.data_dir))
    if arguments.pairs:
        examples = Quora().examples("test", arguments.data_dir)[: arguments.pairs]
        systems, device = SYSTEMS[: arguments.systems], str(hardware.device)
        time_bertscore(examples, systems, arguments.model, arguments.layer, device)
        compare_with_oracles(len(examples), device)


if __name__ == "__main__":
    main()
