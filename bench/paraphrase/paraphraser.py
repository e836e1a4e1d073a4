"""Paraphrases of one's own text, with no task, metric or run folder."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from itertools import islice, takewhile
from typing import Annotated, Literal

from annotated_types import Predicate

from bench.core.errors import BenchError, ExampleError
from bench.core.text import wording
from bench.core.validation import Count, Location, Whole, between, check, validated
from bench.data.base import PARAPHRASING
from bench.files.formats.markdown import paragraph_runs
from bench.files.formats.passage import Passage
from bench.files.prose import Sentence, Span, joined, lines_of, sentences_on
from bench.models.files import announce_downloads
from bench.paraphrase.drafts import Drafts
from bench.paraphrase.languages import Languages
from bench.paraphrase.protection import ONLY_MARKUP, Protection, protected_pattern
from bench.paraphrase.sentences import Result, Work, assemble
from bench.selection import critic as the_critic
from bench.selection.policy import Policy
from bench.systems import LLM, Candidate, System
from bench.version import __version__

log = logging.getLogger(__name__)

_SAMPLED_TEXTS = 20  # Of a file, to tell its language.
_BLOCKS_FOR_A_THREAD = 4  # So that threads seldom wait for the slowest of their group.
_ATTEMPTS_AT_THE_STYLE = 2  # After so many, the best so far will do.
_STYLES = {
    "mild": Policy(critic=True, least_worth=0.6),
    "bold": Policy(critic=True, boldness=1.3, least_worth=1.25),
}

_Term = Annotated[str, Predicate(str.strip)]
_Protect = Annotated[
    bool | _Term | Sequence[_Term], "true, false or a list of terms, with a number in quotes"
]


class Paraphraser:
    """Loads a system once (`LLM()` by default); call it with a text.

    A text is reworded sentence by sentence, unless `split_sentences` is off. A candidate is dropped
    if it damages a slot, an address, an amount or one of the terms in `protect`, unless that is
    False; if it is blank or leaves out a clause; and if the critic fails it, with `critic`, which
    is on for a system that needs it. A sentence in another language stays as it is.

    A ranked system's candidates are also dropped if they copy the source, ignoring case, spacing
    and punctuation, unless `keep_copies`; and if their sentence BLEU against it, from 0 to 1, is
    not under `threshold`. A sentence that has too few left is tried again with another seed, up to
    `attempts` times in all. The `style`, bold unless given, is what the critic looks for first.

    With a folder as `store`, what the system writes is kept there, and is not generated again.
    """

    @validated
    def __init__(
        self,
        system: Annotated[System | None, "a System, such as Copy()"] = None,
        *,
        keep_copies: bool = False,
        threshold: Annotated[float, between(0.001, 1)] | None = None,
        seed: Whole = 0,
        device: str = "auto",
        precision: str = "auto",
        protect: _Protect = True,
        split_sentences: bool = True,
        critic: bool | None = None,
        style: Literal["mild", "bold"] | None = None,
        attempts: Annotated[int, between(1, 20)] | None = None,
        store: Location | None = None,
    ) -> None:
        self._system = system = LLM() if system is None else system
        if system.sees_references:
            raise BenchError(f"The system '{system.name}' needs a task with references.")
        if system.needs_task:
            raise BenchError(f"The system '{system.name}' works only in a run on a task.")
        if threshold is not None and not system.ranked:
            log.warning("threshold has no effect: '%s' does not rank.", system.name)
        self._restates = PARAPHRASING in (system.kinds or [PARAPHRASING])  # An infilling does not.
        self._pattern = protected_pattern(_terms(protect))
        self._protects = self._restates and protect is not False
        self._splits = self._restates and split_sentences
        if style and critic is False:
            raise BenchError(
                "style is what the critic looks for, so it cannot go with critic=false."
            )
        self._languages = Languages(system)
        written = self._languages.written or [the_critic.LANGUAGE]
        lang = the_critic.LANGUAGE if the_critic.LANGUAGE in written else written[0]
        has_critic = _has_critic(system, True if style else critic, lang)
        self._seed, self._keep_copies = seed, keep_copies
        self._attempts = attempts or (4 if has_critic and system.needs_critic else 1)
        self._policy = _critics_policy(system, style) if has_critic else Policy()
        self._policy = replace(self._policy, device=device, lang=lang)
        if system.ranked or self._attempts > 1:  # Or its one answer stands, even as a copy.
            self._policy = replace(self._policy, threshold=threshold, keep_copies=keep_copies)
        readers = the_critic.MODELS if has_critic and lang == the_critic.LANGUAGE else ()
        announce_downloads([*system.pretrained_models(), *readers])
        self._drafts = Drafts(system, device, precision, store)
        #: What the system has used up so far, such as a server's tokens.
        self.usage = self._drafts.usage

    def __call__(self, text: str, n: int = 1) -> list[Candidate]:
        """Up to `n` distinct paraphrases, best first; fewer, or none, if too few pass.

        Raises `ExampleError` for a text that the system cannot handle.
        """
        [found] = self.each([text], n)
        if isinstance(found, ExampleError):
            raise found
        return found

    def each(self, texts: Iterable[str], n: int = 1) -> Iterator[list[Candidate] | ExampleError]:
        """What a call gives for each text, or the error that it raises. A system may batch them."""
        for result in self.results(texts, n):
            has_error = result.has_failed and not result.paraphrases
            yield ExampleError(result.unchanged) if has_error else result.paraphrases

    def results(self, texts: Iterable[str], n: int = 1) -> Iterator[Result]:
        """For each text, its paraphrases; or the text as it is, with the reason."""
        if isinstance(texts, str):
            raise BenchError("Pass a list of texts. For one, call the Paraphraser itself.")
        return self._results(map(_as_passage, texts), n, None)

    def reword_file(self, passages: Sequence[Passage], n: int) -> Iterator[Result]:
        """The results keep the passages' characters for their markup."""
        texts = [passage.text[:100] for passage in passages if passage.text.strip()]
        sample = ". ".join(texts[:: len(texts) // _SAMPLED_TEXTS + 1])
        return self._results(iter(passages), n, self._foreign_language(sample, None))

    def _results(self, waiting: Iterator[Passage], n: int, around: str | None) -> Iterator[Result]:
        check("n", n, Count)
        threads = self._system.concurrency
        blocks = 1 if threads == 1 else _BLOCKS_FOR_A_THREAD * threads
        while group := list(islice(waiting, blocks * self._system.block_size)):
            works = [self._prepare(passage, around) for passage in group]
            sentences = [work for each in works for work in each if not work.foreign]
            rules = self._rules(n)
            sentences = [work for work in sentences if not self._drafts.recall(work, rules)]
            try:
                self._work_on(sentences, n)
            except BenchError:  # A server's answers are paid for, so those that are whole go out.
                self._settle_for_less(sentences, n)
                done = takewhile(
                    lambda each: all(w.foreign or len(w.found) == n for w in each), works
                )
                yield from map(self._assemble, group, done)
                raise
            self._settle_for_less(sentences, n)
            self._drafts.remember(sentences, rules)
            yield from map(self._assemble, group, works)

    def _rules(self, n: int) -> object:
        """All that decides which candidates are taken. None if choosing again costs nothing."""
        if not self._policy.critic:
            return None
        critic = the_critic.signature(the_critic.REVISION)
        protected = self._protects and self._pattern.pattern
        return [__version__, critic, asdict(self._policy), protected, self._seed, self._attempts, n]

    def _sentences(self, passage: Passage) -> list[Sentence]:
        if not (text := passage.text).strip():
            return []
        if not self._splits and passage.is_markdown and not passage.is_in_markup:
            return [Sentence(text, [(0, len(text))])]
        runs = paragraph_runs(text) if passage.is_markdown else [lines_of(text)]
        if not self._splits:
            return [joined(text, lines) for lines in runs]
        return sentences_on(text, runs, self._protected_spans)

    def _protected_spans(self, text: str) -> Iterator[Span]:
        return (span.span() for span in self._pattern.finditer(text))

    def _foreign_language(self, text: str, around: str | None) -> str | None:
        return self._languages.foreign(self._pattern.sub(" ", text), around)

    def _prepare(self, passage: Passage, around: str | None) -> list[Work]:
        sentences, works = self._sentences(passage), []
        if sentences[1:]:
            around = self._foreign_language(" ".join(s.text for s in sentences), around)
        for sentence in sentences:
            protection = None
            if self._protects or not passage.held.keys().isdisjoint(sentence.text):
                pattern = self._pattern if self._protects else ONLY_MARKUP
                protection = Protection(sentence.text, pattern, passage.labels)
            work = Work(
                sentence, protection, self._policy.critic, self._restates, passage.is_in_markup
            )
            work.foreign = self._languages.objection(self._pattern.sub(" ", sentence.text), around)
            works.append(work)
        return works

    def _work_on(self, unfinished: list[Work], n: int) -> None:
        for attempt in range(self._attempts):
            if not unfinished:
                return
            sources = [work.shown for work in unfinished]
            for record in self._drafts.of(sources, self._seed + attempt * 2**32):
                work = unfinished[record.index]
                candidates = [Candidate(each["text"], each["score"]) for each in record.candidates]
                work.failure = record.error
                work.written += candidates
                work.take(candidates, n, self._policy)
                if attempt + 1 >= _ATTEMPTS_AT_THE_STYLE:
                    self._take_the_best(work, n)
            unfinished = [work for work in unfinished if len(work.found) < n and not work.failure]

    def _take_the_best(self, work: Work, n: int) -> None:
        """Of all that is written and sound enough, even if it falls short of the style."""
        if self._policy.critic and len(work.found) < n:
            ranks = self._policy.best_first(work.shown, [each.text for each in work.written])
            work.take([work.written[r] for r in ranks], n, replace(self._policy, least_worth=0))

    def _settle_for_less(self, works: list[Work], n: int) -> None:
        for work in (work for work in works if self._policy.critic):
            self._take_the_best(work, n)
            texts = [candidate.text for candidate in work.written]
            last = [work.written[rank] for rank in the_critic.reframings(work.shown, texts)]
            is_missed = not (work.found or last)
            if self._keep_copies or (is_missed and self._system.least_soundness is not None):
                last += [c for c in work.written if wording(c.text) == wording(work.shown)]
            work.take(last, n, replace(self._policy, critic=False))

    def _assemble(self, passage: Passage, works: list[Work]) -> Result:
        if works:
            return assemble(passage.text, works)
        # There is no prose, so all that could come back is a copy.
        gives_copy = passage.text.strip() and (self._keep_copies or not self._system.ranked)
        return Result(passage.text, [Candidate(passage.text)] if gives_copy else [])


def _as_passage(text: object) -> Passage:
    if not isinstance(text, str):
        raise BenchError(f"A Paraphraser takes one text at a time; got {type(text).__name__}.")
    return Passage(text)


def _terms(protect: bool | Sequence[str]) -> list[str]:
    if isinstance(protect, bool):
        return []
    return [term.strip() for term in ([protect] if isinstance(protect, str) else protect)]


def _critics_policy(system: System, style: str | None) -> Policy:
    if system.least_soundness is None:
        return _STYLES[style or "bold"]
    policy = _STYLES[style] if style else Policy(critic=True)
    return replace(policy, least_soundness=system.least_soundness)


def _has_critic(system: System, asked: bool | None, lang: str) -> bool:
    can_read = lang == the_critic.LANGUAGE
    if system.least_soundness is not None and asked is not False:
        if not can_read:
            log.warning("The critic's models read only English, so its rules alone check these.")
        return True
    if asked is None:
        if system.needs_critic and not can_read:
            log.warning("The critic reads English alone, so these paraphrases are unchecked.")
        return system.needs_critic and can_read
    if asked and not can_read:
        raise BenchError(f"The critic reads English, which '{system.name}' does not write.")
    return asked
