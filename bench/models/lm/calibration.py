"""The text on which the layers of an int8 model measure their inputs."""

import torch

from bench.models.lm.int8 import CALIBRATION_ROWS
from bench.models.lm.model import LanguageModel
from bench.models.lm.vocabulary import Vocabulary

_WINDOW = 64
_TEXT = (  # Model-written. A change to it changes every int8 run, and so `INT8_MARK`.
    ' "How do I get the rust off an old bicycle chain?" That was the question a reader sent us in'
    " March, and the answer is simpler than you might think. Soak it in vinegar for 12 hours, scrub"
    " it, and don't forget the oil. The mayor of Lisbon said on Monday that the city would spend"
    " $4.5 million on new trams (about 3% of its budget), although critics called the plan too"
    ' little, too late. "Why isn\'t anyone talking about the buses?" asked Maria Costa, who has'
    " lived there since 1987. She opened the door, saw that the kitchen was empty, and went back to"
    " bed. What is the difference between a list and a tuple in Python? A tuple cannot be changed"
    " once it has been made; a list can. Scientists have long known that bees see ultraviolet"
    " light, but a new study suggests they also use it to find their way home. I've tried three"
    " different phones this year and none of them lasted a whole day. If you want to lose weight,"
    ' you should probably start with what you drink. "We played well in the first half," the coach'
    ' told reporters, "but we never looked like scoring." The empire reached its greatest extent'
    " in the second century, when it stretched from Britain to the Persian Gulf. Which books would"
    " you recommend to someone who is new to economics, and where can I buy them cheaply? Thanks!"
)


@torch.inference_mode()
def calibrate(model: LanguageModel, vocabulary: Vocabulary, backward: bool) -> None:
    """One pass that is large enough for every layer to turn itself to int8."""
    ids = torch.tensor(vocabulary.encode(_TEXT)[:: -1 if backward else 1])
    length = min(_WINDOW, model.max_tokens - 1)
    rows = ids.unfold(0, length, length).tolist()
    assert len(rows) * length >= CALIBRATION_ROWS
    model.head.sampling_logits(model.read(model.new_cache(len(rows), length, length), rows, length))
