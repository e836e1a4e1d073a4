_target_: bench.data.IWSLT
lang: en  # en or fr
url: null  # A mirror of its archive.
