_target_: bench.data.QuoraUPSA
url: null  # A mirror of the folder with its files.
