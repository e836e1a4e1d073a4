"""Reports read run folders and nothing else."""

from bench.report.comparison import compare, diversity
from bench.report.leaderboard import rebuild_leaderboard
from bench.report.rows import RowPair

__all__ = ["RowPair", "compare", "diversity", "rebuild_leaderboard"]
