# αNLG: write what happened between two observations.
_target_: bench.data.ANLG
url: null  # A folder to download the test and dev files from.
train_url: null  # Of anli.zip.
