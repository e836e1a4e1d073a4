"""The command line. Hydra stays in this package; all below it takes plain arguments."""

from bench.cli.entry import main

__all__ = ["main"]
