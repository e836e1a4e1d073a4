"""Times the checks that run before scoring, beside BLEU, at three sizes of made-up text."""

import time

import numpy as np

from bench.checks import check_outputs, check_references
from bench.data import Example, Split
from bench.metrics import BLEU
from bench.metrics.base import Conditions

_WORDS = [f"{number:x}w" for number in range(30_000)]


def main() -> None:
    rng = np.random.default_rng(0)
    print("outputs  in order  shuffled      BLEU  (seconds)")
    for n in (1000, 10_000, 100_000):
        rows = rng.zipf(1.2, (n, 12)) % len(_WORDS)  # A few words are common, as in real text.
        sources, outputs = (
            [" ".join(_WORDS[i] for i in row[cut:]) for row in rows] for cut in (0, 3)
        )
        examples = [
            Example(str(i), s, (o,)) for i, (s, o) in enumerate(zip(sources, outputs, strict=True))
        ]
        split, seconds = Split("made up", "en", examples, n), []
        for texts in (outputs, [outputs[i] for i in rng.permutation(n)]):
            started = time.process_time()
            list(check_outputs(texts, split, Conditions().words))
            list(check_references([example.references for example in examples], split))
            seconds.append(time.process_time() - started)
        started = time.process_time()
        BLEU().measure(outputs, examples)
        seconds.append(time.process_time() - started)
        print(f"{n:>7}" + "".join(f"{each:>10.2f}" for each in seconds))


if __name__ == "__main__":
    main()
