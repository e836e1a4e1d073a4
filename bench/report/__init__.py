"""Reports read run folders and nothing else."""

from bench.report.leaderboard import rebuild_leaderboard

__all__ = ["rebuild_leaderboard"]
