# Metrics against WMT18's human judgements.
correlate:
  pairs: [cs-en, de-en, et-en]
  metrics: [bleu, chrf, bertscore, reflective]
