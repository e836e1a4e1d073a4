_target_: bench.data.Tatoeba
lang: en  # en or fr
url: null  # A mirror of its archive.
