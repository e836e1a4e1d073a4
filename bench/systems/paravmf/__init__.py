"""PARAvMF (Jegadeesan et al., 2021): a translation model that paraphrases, and its baselines.

It is plain torch, since fairseq does not import on Python 3.11.
"""

from bench.systems.paravmf.authors import AuthorsOutputs
from bench.systems.paravmf.system import CheckedRewording, Pivot, ZeroShot

__all__ = ["AuthorsOutputs", "CheckedRewording", "Pivot", "ZeroShot"]
