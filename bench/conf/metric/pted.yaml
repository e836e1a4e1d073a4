# The edit distance between the parse trees of output and source.
_target_: bench.metrics.PTED
parser: bundled  # bundled, stanza, or a folder made by recipe=parser
pruning: released_code  # released_code, levels3, levels4 or unpruned
sentences: all  # all or first
