# Tatoeba: short everyday sentences, in English or French. It has no references.
_target_: bench.data.Tatoeba
lang: en  # en or fr
url: null  # A mirror of its archive.
