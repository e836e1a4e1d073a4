# The edit distance between the parse trees of output and source.
# It uses APTED, on the first 200 words and marks. An empty text's tree is ROOT alone.
# pruning=released_code keeps five levels, ROOT being the first, without nodes labelled , ; - : ! ?
# or ". levels3 and levels4 are the paper's "max height of 3", counted in nodes or in edges.
_target_: bench.metrics.PTED
