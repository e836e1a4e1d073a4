_target_: bench.metrics.SelfBLEU
candidates: 5
