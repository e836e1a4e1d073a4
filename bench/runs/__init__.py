"""A run: one system on one task, generated into a folder, then selected from and scored."""

from bench.runs.pipeline import RunResult, run

__all__ = ["RunResult", "run"]
