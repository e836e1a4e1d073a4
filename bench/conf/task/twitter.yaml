# Twitter: pairs of tweets that most raters took for paraphrases.
# The Twitter URL corpus: pairs on which four or more of six people agreed.
_target_: bench.data.Twitter
