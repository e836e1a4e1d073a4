# TERp, with Meteor's phrase table in place of its authors'. Lower is closer.
_target_: bench.metrics.TERpMeteor
