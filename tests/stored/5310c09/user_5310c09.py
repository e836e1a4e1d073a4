"""A user's tasks, written against the release. They never change."""

from bench.data import Example, Sample, Task


class Rewordings(Task):
    splits = ("train",)

    def read(self, split, data_dir):
        return Sample().examples()[-12:]


class Stories(Task):
    """Model-written: two observations, and what happened between them."""

    kind = "infilling"

    def read(self, split, data_dir):
        return [
            Example(0, "The cat sat down.\nThe cat was wet.", ["It rained."]),
            Example(1, "Bo ran.\nBo won.", ["He was fast."]),
        ]


class Facts(Task):
    """Model-written, in the form of ATOMIC."""

    splits = ("train",)

    def read(self, split, data_dir):
        facts = {"Bo ran xReact": "tired", "The cat sat down xReact": "wet", "Bo won xWant": "rest"}
        return [Example(i, event, [fact]) for i, (event, fact) in enumerate(facts.items())]
