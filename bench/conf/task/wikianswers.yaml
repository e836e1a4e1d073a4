# Merged questions, in QCPG's split of WikiAnswers.
_target_: bench.data.WikiAnswers
url: null  # A mirror of the folder with its files.
