"""The files of people's judgements: where each comes from, and the hash of its lines.

Some are published only in other forms, so a user makes them in `<data_dir>/judgements/`, with one
JSON object a line. The repositories named are on GitHub.

With `dataset` (`qqp` for Quora), `source`, `output_a`, `output_b`, `votes_a` and `votes_b`:

- `hrqvae_meaning/pairs.jsonl`, 1,800 rows: from `tasks/mturk_batch_pairwise_joint_full.csv` and
  `results/lab1/reliability_data.csv` of mo-arvan/paraphrase-generation-reproduction, without the
  attention checks.
- `separator_meaning/pairs.jsonl`, 1,200 rows: from `responses/responses.csv` of
  mo-arvan/reprohum-0744-02, without the attention checks and the three people who failed them.

With `source`, `candidate` and `score` (0 to 1):

- `twitter_para/twitter_para.jsonl`, 7,159 rows: from `data/twitter/` of shadowkiller33/ParaScore,
  in the order of `source-reference.pickle`.

As `<folder>/pairs.jsonl`, with `source`, `output` and `meaning`:

- `tpme`: from `TPME.csv` of AudayBerro/TPME, without duplications and rows whose labels leave the
  meaning open. `meaning` is 0 for an error of meaning or of slots, an answer, a question or
  incoherence, and else 1. It also has `fluency`: 0 for bad grammar, incoherence or redundancy.
- `demetr`: from `dataset/` of marzenakrp/demetr, with the reference as the source. The good
  translation has 1, and each of 16 perturbations of its meaning 0.
- `mqm_ted` (non-commercial): from `ted/zhen/` of google/wmt-mqm-human-evaluation, with a faultless
  `refB` as the source. A major error of accuracy counts -5, and a minor one -1.
- `apty`, which quotes MRPC: from `apty_base.csv` of worta/apty. It is the share who said
  equivalent.
- `paranlu`: from the three `dnli_*_mturk_validated.csv` of nehasrikn/paraphrase-nlu, without edited
  rows. A valid paraphrase has 1, and any other 0.
- `simpeval2022`: from `data/simpDA_2022.csv` of Yao-Dou/LENS, from 0 to 100.
"""

import csv
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bench.core.errors import BenchError
from bench.data.checked import published_lines
from bench.files.documents import json_objects
from bench.files.download import find
from bench.files.text import read_bytes

_HOST = "https://raw.githubusercontent.com/"
_FOLDERS = {
    "parabank_eval": (
        "decompositional-semantics-initiative/ParaBank-Eval-Data/"
        "3d27edb7a1897fda9e4b5ee6fdb4349ffeaaac90"
    ),
    "paravmf_ab": (
        "monisha-jega/paraphrasing_embedding_outputs/"
        "48d63b2ab0c9e5d17e21c793c2e0f0e6387826f2/eval-code/human_eval"
    ),
    "paws_wiki": (
        "mizt07/paraphrase-generation/cafd8a31128a70bfcafff4cec6135ab5d4517c30/data/paws"
    ),
    "mrpc": (
        "wasiahmad/paraphrase_identification/"
        "88b208d0d094ab945d2401d9393531be1fec0076/dataset/msr-paraphrase-corpus"
    ),
    "stsb": "PhilipMay/stsb-multi-mt/30de0dec4ee199b7f42351d3f1a0b19592955385/data",
    "cola": (
        "nyu-mll/CoLA-baselines/"
        "dd095d3646ed05a315280aaa8ed4ec84ba435b3e/acceptability_corpus/cola_public/raw"
    ),
}
_SHA256 = {
    "ref.tsv": "a4138d76eb76f5af462e61364c0b375b4cb192c4f8a8b9d9bca7305ef95b1180",
    "candidates.tsv": "912f5b639040dab9d68ad5bd037659796896d19d3e0a89b748679d988a0d8ca3",
    "results_denoised_auto.csv": (
        "19fdf2290cea399de15007f18d22ccf88a38823d190dcb87b8935f9faaaaf5f8"
    ),
    "results_supervised.csv": "a7f57eb910171f4da84094cd3dd873851826d243b826e9eae9a5b129bfd34e6d",
    "dev.tsv": "069c5c604db421f5d3513e932e9b1025456f1ffa7321ddb8336189bbc627bd67",
    "test.tsv": "51fc5f45bf33e7991a0c09b38bb4ff1ee482afd170128ae5ae5d8c4ba1d250cf",
    "msr_paraphrase_train.txt": (
        "178c3d39a096a887a4afa2fdecc9089ad7d7f74c019a95ce8cdac2b4855ebf4a"
    ),
    "msr_paraphrase_test.txt": "0d1a876ed5b29dc9779ec212f0d7a1601caafbc5837cd1200e638f0b0a654562",
    "stsb-en-train.csv": "0c0da3b0263eb1383bf10466fa97d4d5c0b249de56dffd165b695c1d7e8538e3",
    "stsb-en-dev.csv": "6fc69837090c83a679d45c1a9537037f5b67c96523b2e998a99ec5d87c2016f5",
    "stsb-en-test.csv": "8d53cd71c3fbb4b51130a9a3519d0a223df61ac1a41c942f3d9de2e02023fb6d",
    "in_domain_train.tsv": "f320a10f92d3bce6b29152fde322a362eac39238e50d8de0c8815457fdf4fc12",
    "in_domain_dev.tsv": "77176f6a03faa5a1c4f23c69971fc1bff565931112fb65af47b2d6e24b7f42f7",
    "out_of_domain_dev.tsv": "60001c2dd0c42516bf6401682c6d2a597032a01725d68f92fadf8f9fd5156e83",
}


class NotAtHand(BenchError):
    """A file that its authors publish only in another form, so that it cannot be downloaded."""


def rows_of(
    root: Path, file: str, delimiter: str = "\t", quoted: bool = False, url: str | None = None
) -> list[list[str]]:
    folder, name = file.split("/")
    lines = published_lines(root / folder, name, url or _HOST + _FOLDERS[folder], _SHA256[name])
    return list(csv.reader(lines, delimiter=delimiter, quotechar='"' if quoted else None))


def objects_of(root: Path, file: str, fields: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    """`fields` gives the type of each."""
    folder, name = file.split("/")
    if not (path := find(root / folder, [name])):
        raise NotAtHand(f"There is no {root / file}. docs/correlation.md says how to make it.")
    records = list(json_objects(read_bytes(path), str(path)))
    for record in records:
        for field, kind in fields.items():
            if not isinstance(record.value.get(field), kind):
                raise BenchError(f"{record.place}: `{field}` is missing, or of the wrong kind.")
    return [record.value for record in records]
