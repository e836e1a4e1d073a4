# TERp, with its authors' phrase table. Lower is closer.
# Get unfiltered_phrasetable.txt.gz from https://github.com/snover/terp/releases, and set
# metric.terp.table to its path. The costs and rules are those of their terpa, without its beam. An
# output is held to its cheapest reference, over the references' mean length. It reads 100 words of
# a text, and phrases of up to 10.
# The tests check the authors' nine pairs if a clone of their repository is in $TERP_HOME.
_target_: bench.metrics.TERp
