"""A user's program, written against the release. It never changes."""

from dataclasses import asdict

from bench import BenchError, ExampleError, Infiller, Paraphraser, run
from bench.data import Example, FileTask, Sample, Task
from bench.metrics import BLEU, Metric, by_name
from bench.report import RowPair, compare, diversity, import_ratings
from bench.systems import Candidate, Copy, Generation, System, TunedGPT2, ZeroShot, example_rng

# Model-written, and made up for the test: two observations, and what happened between them.
STORIES = {
    "test": [
        ("The cat sat down.", "The cat was wet.", "It rained."),
        ("Bo ran.", "Bo won.", "He was fast."),
        ("It snowed.", "We read.", "Roads closed."),
    ],
    "train": [
        ("Al ran.", "Al won.", "He was quick."),
        ("It was cold.", "We ate in.", "The road was shut."),
        ("The dog sat.", "The dog was wet.", "Rain fell."),
    ],
}


class Stories(Task):
    kind = "infilling"
    splits = ("test", "train")

    def read(self, split, data_dir):
        return [Example(i, f"{a}\n{b}", [h]) for i, (a, b, h) in enumerate(STORIES[split])]


class Rewordings(Task):
    splits = ("train",)

    def read(self, split, data_dir):
        return Sample().examples()[-4:]


class Shout(System):
    def __init__(self, ending):
        self._ending = ending

    def generate(self, examples, seed):
        if any("chess" in example.source for example in examples):
            raise ExampleError("no games")
        endings = [self._ending * int(example_rng(seed, e).integers(1, 4)) for e in examples]
        pairs = zip(examples, endings, strict=True)
        return [Generation([Candidate(e.source.upper() + ending)]) for e, ending in pairs]


class LengthRatio(Metric):
    needs_references = False

    def statistics(self, outputs, examples):
        return [[len(o), len(e.source)] for o, e in zip(outputs, examples, strict=True)]

    def aggregate(self, totals, count):
        return 100 * totals[0] / totals[1]


def main():
    """All that the calls return: most of its classes are not exported, yet programs read them."""
    metrics = [BLEU(2), by_name("iou"), LengthRatio()]
    result = run(Shout("?"), Sample(), metrics=metrics, limit=3, runs_dir="new")
    own = run(Copy(), FileTask("inputs/task.csv"), metrics=[by_name("sari")], runs_dir="new")
    pair = RowPair("runs", "mine", "reference", task="sample")
    meaning = {"thresholds": [0.5], "meaning": "bertscore_source"}
    options = {"device": "cpu", "precision": "float32"}
    paraphrase = Paraphraser(
        ZeroShot("models_6c46805/paravmf", beam=2), keep_copies=True, **options
    )
    infill = Infiller(TunedGPT2("models_6c46805/o1o2", top_p=0.1), **options)
    try:
        by_name("no such metric")
    except BenchError:
        refused = True
    return {
        "folders": [each.folder.as_posix() for each in (result, own)],
        "leaderboard": result.leaderboard.as_posix(),
        "rows": [asdict(row) for row in (*result.rows, *own.rows)],
        "examples": [asdict(example) for example in own.examples],
        "compare": {column: asdict(each) for column, each in compare(pair, ["bleu"]).items()},
        "diversity": [asdict(each) for each in diversity(pair, ["iou"], **meaning)],
        "rates": [asdict(rate) for rate in import_ratings("runs", "preference")],
        "paraphrases": [asdict(each) for each in paraphrase("The dog sees the bird.", n=2)],
        "infills": [asdict(each) for each in infill("Al ran.", "Al won.")],
        "refused": refused,
    }
