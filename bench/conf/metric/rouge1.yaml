_target_: bench.metrics.Rouge1
tokenize: auto  # ascii, unicode, or auto: ascii for English only
