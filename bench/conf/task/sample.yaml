# The bundled sample of model-written sentences. It needs no download.
_target_: bench.data.Sample
