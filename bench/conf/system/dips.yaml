# DiPS: one of a faithful and diverse set, picked from the beam of a tuned encoder-decoder.
# Its four terms are computed alike for a set and for a newcomer to it, unlike in the authors' code.
_target_: bench.systems.DiPS
