"""Hydra configuration: one file for each command, and one group for each swappable part."""
