# A model's judgement that an output keeps the meaning in new words.
# An output is new if its lower-cased sentence BLEU against the source is under 70, and it adds a
# word and drops one. It keeps the meaning if the model finds entailment likeliest both ways.
# Grammar is ignored, and trivial changes pass.
_target_: bench.metrics.Valid
