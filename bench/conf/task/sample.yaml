_target_: bench.data.Sample
