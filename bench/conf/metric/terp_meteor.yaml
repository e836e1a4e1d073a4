# TERp, with Meteor's phrase table in place of its authors'. Lower is closer.
# TERp's weights were not tuned for that table, so its scores do not compare with a paper's.
_target_: bench.metrics.TERpMeteor
