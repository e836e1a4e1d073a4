_target_: bench.data.Twitter
