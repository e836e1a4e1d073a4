# TED talks of IWSLT 2016, in English or French. It has no references.
_target_: bench.data.IWSLT
lang: en  # en or fr
url: null  # A mirror of its archive; or, ending in a slash, of the folder with its files.
