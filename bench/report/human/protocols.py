"""What raters are asked, after the two papers' protocols."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Question:
    name: str  # Its column in a sheet.
    text: str
    answers: dict[str, str]  # From what a rater enters to what it means.
    passing: tuple[str, ...] = ()  # The answers that count towards the rate.


@dataclass(frozen=True)
class Protocol:
    task: str
    shown: tuple[str, ...]  # The columns of text in a sheet.
    questions: tuple[Question, ...]
    has_overall: bool = False  # Whether there is also a rate of passing every question.


def _scale(name: str, text: str, meanings: list[str], lowest_passing: int) -> Question:
    answers = {str(number): meaning for number, meaning in enumerate(meanings, start=1)}
    return Question(name, text, answers, tuple(answers)[lowest_passing - 1 :])


_AGREEMENT = ["strongly disagree", "disagree", "agree", "strongly agree"]
A, B, BOTH, NEITHER = "a", "b", "both", "neither"
QUALITY, PREFERENCE, COHERENCE = "quality", "preference", "coherence"

PROTOCOLS = {
    QUALITY: Protocol(
        "Each row has a source and a rewording of it.",
        ("source", "rewording"),
        (
            _scale(
                "fluency",
                "How well does the rewording read?",
                ["not fluent", "awkward but clear", "fluent"],
                2,
            ),
            _scale(
                "meaning",
                "How close is its meaning to the source's?",
                [
                    "unrelated",
                    "same topic only",
                    "details added or lost",
                    "minor differences",
                    "the same",
                ],
                4,
            ),
            _scale(
                "wording",
                "How far do its words and structure differ from the source's?",
                [
                    "identical",
                    "minor differences",
                    "words or structure differ much",
                    "both differ much",
                    "nothing in common",
                ],
                2,
            ),
        ),
        has_overall=True,
    ),
    PREFERENCE: Protocol(
        "Each row has a source and two rewordings of it, in random order.",
        ("source", "option_a", "option_b"),
        (
            Question(
                "choice",
                "Which one is fluent, keeps the meaning, and says it in a new way?",
                {
                    A: "option A is better",
                    B: "option B is better",
                    BOTH: "they are equally good",
                    NEITHER: "each is garbled or changes the meaning",
                },
            ),
        ),
    ),
    COHERENCE: Protocol(
        "Each row has two observations, and a guess at what happened between them.",
        ("observation_1", "guess", "observation_2"),
        (
            _scale("follows", "The guess makes sense after observation 1.", _AGREEMENT, 3),
            _scale(
                "explains",
                "The guess makes sense before observation 2, and explains it.",
                _AGREEMENT,
                3,
            ),
            _scale("links", "The guess makes sense of both observations together.", _AGREEMENT, 3),
            _scale(
                "story",
                "Read in order, the three make a story that is easy to follow.",
                _AGREEMENT,
                3,
            ),
        ),
    ),
}


def instructions(protocol: Protocol) -> str:
    lines = [
        protocol.task,
        "Work alone. Fill in the columns below, and leave the others as they are. Do not sort.",
        "Leave a cell empty if you cannot judge.",
    ]
    for question in protocol.questions:
        lines += ["", f"{question.name}: {question.text}"]
        lines += [f"  {answer}: {meaning}" for answer, meaning in question.answers.items()]
    return "\n".join(lines) + "\n"
