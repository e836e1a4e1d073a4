# TED talks of IWSLT 2016, in English or French. It has no references.
# The test split is tst2013 and tst2014. To supply it, fetch 2016-01.tgz from
# https://wit3.fbk.eu/2016-01. Without that, the files come one by one from a copy on GitHub.
_target_: bench.data.IWSLT
