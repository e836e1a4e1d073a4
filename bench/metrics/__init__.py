"""Metrics give per-example statistics and a cheap aggregate, on a 0-100 scale but for PTED."""

from bench.metrics.base import Metric
from bench.metrics.bertscore import BERTiBLEU, BERTScore, RescaledBERTScore
from bench.metrics.bleu import BLEU, BLEU2, IBLEU, Novelty
from bench.metrics.bleurt import BLEURT
from bench.metrics.chrf_ter import TER, ChrF
from bench.metrics.judge import Fluency, GoodCandidates, Meaning, Quality, Reworded
from bench.metrics.llm_judge import LLMJudge
from bench.metrics.meteor import Meteor
from bench.metrics.meteor_nltk import MeteorNLTK
from bench.metrics.names import by_name
from bench.metrics.overlap import WER, CopyRate, IoU
from bench.metrics.parascore import ParaScore
from bench.metrics.pted import PTED
from bench.metrics.reflective import ReflectiveScore
from bench.metrics.rouge import Rouge1, Rouge2, RougeL
from bench.metrics.sari import SARI, PooledSARI
from bench.metrics.self_bleu import SelfBLEU
from bench.metrics.terp import TERp, TERpMeteor
from bench.metrics.valid import Valid

__all__ = [
    "BLEU",
    "BLEU2",
    "BLEURT",
    "IBLEU",
    "PTED",
    "SARI",
    "TER",
    "WER",
    "BERTScore",
    "BERTiBLEU",
    "ChrF",
    "CopyRate",
    "Fluency",
    "GoodCandidates",
    "IoU",
    "LLMJudge",
    "Meaning",
    "Meteor",
    "MeteorNLTK",
    "Metric",
    "Novelty",
    "ParaScore",
    "PooledSARI",
    "Quality",
    "ReflectiveScore",
    "RescaledBERTScore",
    "Reworded",
    "Rouge1",
    "Rouge2",
    "RougeL",
    "SelfBLEU",
    "TERp",
    "TERpMeteor",
    "Valid",
    "by_name",
]
