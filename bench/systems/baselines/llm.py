"""`llm`: a language model that is shown a few paraphrases, here or on a server."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from typing import Annotated, Any

from annotated_types import Len

from bench.core.errors import BenchError, ExampleError
from bench.core.hardware import Hardware
from bench.core.replies import bare_reply
from bench.core.storage import hash_json
from bench.core.text import tidy, wording
from bench.core.validation import Count, Location, between
from bench.data import Example
from bench.data.base import PARAPHRASING
from bench.english.mood import mood_of
from bench.english.rewording import share_of_new_pairs
from bench.models.files import ModelFiles
from bench.models.prompting import (
    BROKEN_OFF,
    EMPTY,
    REFUSED,
    Prompt,
    Replies,
    Respondent,
    Sampling,
    connection,
)
from bench.models.prompting.connection import OF_TRANSPORT, Connection
from bench.models.prompting.dialect import plain_sampling
from bench.models.prompting.replies import is_refusal, paraphrase_in
from bench.systems.base import Candidate, Generation, System, example_rng
from bench.systems.baselines.llm_prompt import EXAMPLES, INSTRUCTION, PROMPT
from bench.systems.fine_tuned import SOURCE, fill, require_prompt

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"

_Pair = Annotated[Sequence[str], Len(2, 2)]
_Pairs = Annotated[Sequence[_Pair] | None, "a list of pairs: [[a text, its paraphrase], ...]"]
_FEWEST_ALIKE = 4
_MOST_CHARACTERS = 20_000  # Of a source that is sent to a server.
_PASSING_FAULTS = {BROKEN_OFF, EMPTY}  # Of a server.


class LLM(System):
    """`docs/llm.md` describes each setting."""

    name = "llm"
    revision = 3
    supervision = "supervised"
    kinds = (PARAPHRASING,)
    needs_critic = True

    def __init__(
        self,
        model: Location = DEFAULT_MODEL,
        instruction: str | None = INSTRUCTION,
        prompt: str = PROMPT,
        examples: _Pairs = None,
        match_mood: bool = True,
        chat: bool = False,
        samples: Annotated[int, between(1, 128)] = 6,
        temperature: Annotated[float, between(0, 2)] = 0.7,
        top_p: Annotated[float, between(0.01, 1)] = 0.95,
        max_tokens: Count | None = None,
        boldness: Annotated[float, between(0, 100)] = 0.5,
        lang: str = "en",
        base_url: connection.Address = None,
        api_key_env: connection.KeyVariable = None,
        concurrency: connection.Concurrency = 8,
        timeout: connection.Seconds = 120.0,
        retries: connection.Retries = 5,
        extra: connection.Fields = connection.NO_MORE_FIELDS,
    ) -> None:
        self._files, self._lang = ModelFiles(model), lang
        self._template = require_prompt("system.prompt", prompt, SOURCE)
        self._instruction, self._boldness = instruction or "", boldness
        self._examples = EXAMPLES if examples is None else examples
        self._matches_mood, self._is_chat = match_mood, chat or base_url is not None
        self.sampling = Sampling(samples, temperature, top_p, max_tokens)
        self.ranked = samples > 1
        self._connection: Connection | None = None
        if base_url is None:
            if extra:
                raise BenchError("system.extra is for a server, and system.base_url names none.")
            self.uses_torch, self.block_size = True, 10
            self.prefers_int8 = self._files.name == DEFAULT_MODEL
        else:
            transport = (api_key_env, concurrency, timeout, retries)
            self._connection = Connection("system", base_url, *transport, extra)
            self.concurrency = concurrency

    @property
    def has_int8(self) -> bool:  # type: ignore[override]
        if self._connection:  # The model's name is the server's, and means nothing on the hub.
            return False
        from bench.models.prompting.engine import runs_on_engine

        return runs_on_engine(self._files)

    def languages(self) -> Sequence[str]:
        return [self._lang]

    def describe_model(self) -> str:
        model = f"{self._files.name}, served" if self._connection else self._files.describe()
        return f"{model}, {'few' if self._examples else 'zero'}-shot, {self.sampling.count} samples"

    def pretrained_models(self) -> Sequence[str]:
        return [] if self._connection else [self._files.name]

    def fetch(self) -> None:
        if not self._connection:
            self._files.fetch()

    def fingerprint(self) -> dict[str, Any]:
        """Two servers may give one name to different weights, so the address counts."""
        settings = {key: value for key, value in self.settings.items() if key not in OF_TRANSPORT}
        settings["examples"] = hash_json(self._examples)
        if self._connection:
            address = self._connection.base_url.rstrip("/")
            return settings | {"base_url": address, "fields": plain_sampling(self._connection)}
        from bench.models.prompting.engine import engine_marks

        return settings | {"model": self._files.fingerprint} | engine_marks(self._files)

    def usage(self, details: dict[str, Any]) -> dict[str, int]:
        return {f"{kind} tokens": count for kind, count in details.get("tokens", {}).items()}

    def remark(self, details: dict[str, Any]) -> str | None:
        faults = details.get("dropped", {})
        if sum(faults.values()) == self.sampling.count:
            return f"with every reply {' or '.join(sorted(faults))}"
        remarks = {
            "not_taken": "sampled with some of the server's own defaults",
            "ranked_by": "ranked without log-probabilities",
        }
        return " and ".join(remarks[key] for key in remarks if key in details) or None

    def is_passing_fault(self, details: dict[str, Any]) -> bool:
        """A server may recover, where a local model would only write the same again."""
        return bool(self._connection and _PASSING_FAULTS.intersection(details.get("dropped", {})))

    def load(self, hardware: Hardware | None) -> None:
        self._respondent: Respondent
        if self._connection:
            from bench.models.prompting.server import Server

            self._respondent = Server(self._connection, self._files.name)
        else:
            from bench.models.prompting.engine import load_local

            assert hardware is not None
            self._respondent = load_local(self._files, hardware, self._is_chat)

    def generate(self, examples: Sequence[Example], seed: int) -> list[Generation]:
        prompts = [self.prompt_for(example.source) for example in examples]
        rngs = [example_rng(seed, example) for example in examples]
        answers = self._respondent.ask(prompts, self.sampling, rngs)
        return [self._rank(each, e.source) for each, e in zip(answers, examples, strict=True)]

    def prompt_for(self, source: str) -> Prompt:
        if not source.strip():
            raise ExampleError("the source has no words")
        if len(source) > _MOST_CHARACTERS:
            raise ExampleError(f"too long: the limit is {_MOST_CHARACTERS} characters")
        # A small model that has seen statements carries out a request, and does not reword it.
        alike = [pair for pair in self._examples if mood_of(pair[0]) == mood_of(source)]
        shown = alike if self._matches_mood and len(alike) >= _FEWEST_ALIKE else self._examples
        examples = tuple((fill(self._template, text), tidy(answer)) for text, answer in shown)
        return Prompt(fill(self._template, source), self._instruction, examples)

    def _rank(self, answers: Replies, source: str) -> Generation:
        """By how likely each is, and how new: the likeliest change least. Copies go last."""
        drawn: dict[str, list[float | None]] = {}
        dropped: Counter[str] = Counter()
        for reply in answers.replies:
            text = (
                paraphrase_in(reply.text, source)
                if self._is_chat
                else tidy(bare_reply(reply.text, source))
            )
            if fault := reply.fault or self._fault_of(text, source):
                dropped[fault] += 1
            else:
                drawn.setdefault(text, []).append(reply.log_p)
        # Without log-probabilities, a text is as likely as the share of samples that agree on it.
        by_agreement = any(None in log_ps for log_ps in drawn.values())
        scores = {
            text: (len(log_ps) / self.sampling.count if by_agreement else _mean(log_ps))
            + self._boldness * share_of_new_pairs(text, source)
            for text, log_ps in drawn.items()
        }
        order = sorted(scores, key=lambda text: (wording(text) == wording(source), -scores[text]))
        details = {
            "dropped": dict(dropped),
            "tokens": answers.tokens,
            "not_taken": answers.not_taken,
            "ranked_by": self.ranked and by_agreement and "agreement",
        }
        candidates = [Candidate(text, round(scores[text], 4)) for text in order]
        return Generation(candidates, {key: value for key, value in details.items() if value})

    def _fault_of(self, text: str, source: str) -> str | None:
        if not wording(text):
            return EMPTY
        return REFUSED if self._is_chat and is_refusal(text, source) else None


def _mean(log_ps: list[float | None]) -> float:
    return fmean(log_p for log_p in log_ps if log_p is not None)
