# Twitter: pairs of tweets that most raters took for paraphrases.
_target_: bench.data.Twitter
