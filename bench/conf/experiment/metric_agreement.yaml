# Which metrics agree with people's judgements of paraphrases.
correlate:
  sets: [choices, choices_quora, choices_paravmf, parabank, paws, mrpc, stsb, twitter, parabank_grammar, cola]
  limit: 1000
  metrics: [meaning, fluency, sari, bleu, meteor, bertscore, iou, wer, pted,
            parascore, valid, chrf, ter, bleu2, rouge1, rouge2, rougeL, meteor_nltk, novelty]
