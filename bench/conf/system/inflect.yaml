# A control: only articles, tenses, contractions and a plural are changed.
_target_: bench.systems.Inflect
