"""People's judgements of paraphrases. Each set has a part to tune on and a part to report on."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean

from bench.core.storage import hash_json
from bench.core.text import wording
from bench.data.judgement_files import objects_of, rows_of

TUNE, REPORT = "tune", "report"
MEANING, FLUENCY = "meaning", "fluency"
# How a metric is held to a set.
SPEARMAN, AUC, CHOICE, MATTHEWS = "spearman", "auc", "choice", "matthews"

_FEWEST_RATERS = 3
_TWEETS_TO_TUNE_ON = 715
_CHOICE_FIELDS = dict.fromkeys(("dataset", "source", "output_a", "output_b"), str) | {
    "votes_a": int,
    "votes_b": int,
}
_TWEET_FIELDS = {"source": str, "candidate": str, "score": int | float}
_PAIR_FIELDS = {"source": str, "output": str}


@dataclass(frozen=True)
class Rated:
    """One output with ratings from 0 to 1, or two with votes: 1 for the first, 0 for the second."""

    source: str  # Empty if the output was judged on its own.
    outputs: tuple[str, ...]
    ratings: tuple[float, ...]

    @property
    def texts(self) -> tuple[str, ...]:
        return (self.source, *self.outputs) if self.source else self.outputs

    @property
    def rating(self) -> float:
        return fmean(self.ratings)


@dataclass(frozen=True)
class JudgementSet:
    question: str
    measure: str
    read: Callable[[Path, str], Iterator[Rated]]  # From the folder of the sets, and a split.
    #: The rating from which a pair counts as equal in meaning.
    equal_from: float = 0.8


def read_set(name: str, split: str, data_dir: Path) -> list[Rated]:
    return list(SETS[name].read(data_dir / "judgements", split))


def sample(rows: Sequence[Rated], size: int | None) -> list[Rated]:
    """In the order of their hashes, so that a smaller sample is part of a larger one."""
    return sorted(rows, key=lambda row: hash_json([row.source, row.outputs]))[:size]


def _parabank(folder: Path, split: str, question: str) -> Iterator[Rated]:
    """Sources with an even id are for tuning. Nonsense counts as 0, and copies are left out."""
    sources = {row[0]: row[1] for row in rows_of(folder, "parabank_eval/ref.tsv", quoted=True)}
    ratings: dict[tuple[str, str], dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for row in rows_of(folder, "parabank_eval/candidates.tsv", quoted=True)[1:]:
        rater, source_id, _, systems, output, _, likeness, grammar = row
        if (int(source_id) % 2 == 0) == (split == TUNE) and "0" not in systems.split():
            rating = float(likeness or 0) / 100 if question == MEANING else float(grammar == "2")
            ratings[sources[source_id], output][rater].append(rating)
    for (source, output), given in ratings.items():
        if len(given) >= _FEWEST_RATERS and wording(output) != wording(source):
            yield Rated(source, (output,), tuple(map(fmean, given.values())))


def _choices(folder: Path, split: str, only: str | None = None) -> Iterator[Rated]:
    name = "separator_meaning" if split == TUNE else "hrqvae_meaning"
    for row in objects_of(folder, f"{name}/pairs.jsonl", _CHOICE_FIELDS):
        votes = (1.0,) * row["votes_a"] + (0.0,) * row["votes_b"]
        rated = Rated(row["source"], (row["output_a"], row["output_b"]), votes)
        if only in (None, row["dataset"]) and _all_differ(rated):
            yield rated


def _paravmf_choices(folder: Path, split: str) -> Iterator[Rated]:
    """The rows on which two of three people chose one output. "Both" and "neither" count half."""
    for name in ("results_denoised_auto", "results_supervised") if split == REPORT else ():
        for _, source, a, b, *cast in rows_of(folder, f"paravmf_ab/{name}.csv", ",", True)[1:]:
            votes = tuple({"0": 1.0, "1": 0.0}.get(vote.strip(), 0.5) for vote in cast)
            rated = Rated(source, (a, b), votes)
            if max(votes.count(0), votes.count(1)) >= 2 and _all_differ(rated):
                yield rated


def _all_differ(rated: Rated) -> bool:
    return len({wording(text) for text in rated.texts}) == 3


def _paws(folder: Path, split: str) -> Iterator[Rated]:
    name = "dev" if split == TUNE else "test"
    for _, source, output, label in rows_of(folder, f"paws_wiki/{name}.tsv")[1:]:
        yield Rated(source, (output,), (float(label),))


def _mrpc(folder: Path, split: str) -> Iterator[Rated]:
    name = "train" if split == TUNE else "test"
    for label, _, _, source, output in rows_of(folder, f"mrpc/msr_paraphrase_{name}.txt")[1:]:
        yield Rated(source, (output,), (float(label),))


def _stsb(folder: Path, split: str) -> Iterator[Rated]:
    """Some of its sentences are those of MRPC's test split, and so are not for tuning."""
    names, taken = ["test"], set()
    if split == TUNE:
        names = ["train", "dev"]
        taken = {wording(t) for r in _mrpc(folder, REPORT) for t in r.texts}
    for name in names:
        for source, output, score in rows_of(folder, f"stsb/stsb-en-{name}.csv", ",", True):
            if taken.isdisjoint(map(wording, (source, output))):
                yield Rated(source, (output,), (float(score) / 5,))


def _tweets(folder: Path, split: str) -> Iterator[Rated]:
    rows = objects_of(folder, "twitter_para/twitter_para.jsonl", _TWEET_FIELDS)
    for row in rows[:_TWEETS_TO_TUNE_ON] if split == TUNE else rows[_TWEETS_TO_TUNE_ON:]:
        yield Rated(row["source"], (row["candidate"],), (row["score"],))


def _cola(folder: Path, split: str) -> Iterator[Rated]:
    for name in ["in_domain_train"] if split == TUNE else ["in_domain_dev", "out_of_domain_dev"]:
        for _, label, _, sentence in rows_of(folder, f"cola/{name}.tsv"):
            yield Rated("", (sentence,), (float(label),))


def _pairs(
    folder: Path, split: str, name: str, field: str = MEANING, scale: tuple[int, int] = (0, 1)
) -> Iterator[Rated]:
    """Half of the sources are for tuning. Copies are left out."""
    worst, best = scale
    for row in objects_of(folder, f"{name}/pairs.jsonl", _PAIR_FIELDS | {field: int | float}):
        source = wording(row["source"])
        is_for_tuning = zlib.crc32(source.encode()) < 2**31
        if is_for_tuning == (split == TUNE) and wording(row["output"]) != source:
            rating = max(0.0, (row[field] - worst) / (best - worst))
            yield Rated(row["source"], (row["output"].strip(),), (rating,))


SETS = {
    "choices": JudgementSet(MEANING, CHOICE, _choices),
    "choices_quora": JudgementSet(MEANING, CHOICE, partial(_choices, only="qqp")),
    "choices_paravmf": JudgementSet(MEANING, CHOICE, _paravmf_choices),
    "parabank": JudgementSet(MEANING, SPEARMAN, partial(_parabank, question=MEANING)),
    "paws": JudgementSet(MEANING, AUC, _paws),
    "mrpc": JudgementSet(MEANING, AUC, _mrpc),
    "stsb": JudgementSet(MEANING, SPEARMAN, _stsb),
    "twitter": JudgementSet(MEANING, SPEARMAN, _tweets),
    "tpme": JudgementSet(MEANING, AUC, partial(_pairs, name="tpme")),
    "demetr": JudgementSet(MEANING, AUC, partial(_pairs, name="demetr")),
    # A major error costs 5, and so half of this scale. Only a pair without an error is equal.
    "mqm_ted": JudgementSet(MEANING, SPEARMAN, partial(_pairs, name="mqm_ted", scale=(-10, 0)), 1),
    "apty": JudgementSet(MEANING, SPEARMAN, partial(_pairs, name="apty")),
    "paranlu": JudgementSet(MEANING, AUC, partial(_pairs, name="paranlu")),
    "simpeval": JudgementSet(
        MEANING, SPEARMAN, partial(_pairs, name="simpeval2022", scale=(0, 100))
    ),
    "tpme_grammar": JudgementSet(FLUENCY, MATTHEWS, partial(_pairs, name="tpme", field=FLUENCY)),
    "parabank_grammar": JudgementSet(FLUENCY, SPEARMAN, partial(_parabank, question=FLUENCY)),
    "cola": JudgementSet(FLUENCY, MATTHEWS, _cola),
}
