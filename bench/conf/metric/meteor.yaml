_target_: bench.metrics.Meteor
paraphrase: true  # The English paraphrase table.
