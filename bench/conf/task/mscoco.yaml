# Captions of one image, in QCPG's split of MSCOCO.
_target_: bench.data.MSCOCO
url: null  # A mirror of the folder with its files.
