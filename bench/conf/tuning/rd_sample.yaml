# @package _global_
# The first command that a new user runs should end in minutes. limit=50 runs the whole sample.
limit: 5
