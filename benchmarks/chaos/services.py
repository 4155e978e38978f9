"""The scripted model and search of a chaos run. They take time, fail now and then, and count repeats."""

import asyncio
import random
import re
import time
from collections import Counter
from typing import Any

from benchmarks.chaos.judge import answer_to
from benchmarks.chaos.unasked import reply_to
from tests.fakes.model import BreakOff, Call, Fail, Request, call, text_of
from tests.fakes.tavily import result
from tests.rig.scripts import soul_of

QUESTION = re.compile(r"(\w+): (Q\d+) is for the (\w+)")
TASK = re.compile(r"Work on (Q\d+)")
PAGE = "https://example.com/facts"
FAULTS = [Fail(429, retry_after=1), Fail(500), Fail(503)]
MODEL_SECONDS = (0.2, 0.9)


def question_text(name: str, soul: str) -> str:
    return f"{name} is for the {soul}"


class Services:
    def __init__(self, seed: int, failing: float, reminder_seconds: float) -> None:
        self._reminder_seconds = reminder_seconds
        self._random = random.Random(f"services {seed}")
        self._failing = failing
        self._endings: dict[tuple[str, str, int], str] = {}
        self._cut_at: dict[str, float] = {}
        self._searched: set[str] = set()
        self.calling: list[int] = []
        """The worker behind each model call in flight."""
        self.repeats = Counter[str]()
        """Model calls made again, by how the call before had ended: finished, cut off or failed."""
        self.repeated_searches = 0
        self.recoveries: list[float] = []
        """Seconds from a model call being cut off to the next call of its turn."""

    async def model(self, request: Request) -> Any:
        if unasked := reply_to(request, self._reminder_seconds):
            step, reply = (unasked[0], "orchestrator", len(request.results)), unasked[1]
        else:
            step, reply = _lead(request) if soul_of(request) == "orchestrator" else _specialist(request)
        turn = step[0]
        if turn in self._cut_at:
            self.recoveries.append(time.monotonic() - self._cut_at.pop(turn))
        if step in self._endings:
            self.repeats[self._endings[step]] += 1
        self._endings[step] = "cut off"
        worker = int(request.headers["Authorization"].rpartition("-")[2])
        self.calling.append(worker)
        try:
            await asyncio.sleep(self._random.uniform(*MODEL_SECONDS))
        except asyncio.CancelledError:
            self._cut_at[turn] = time.monotonic()
            raise
        finally:
            self.calling.remove(worker)
        if self._random.random() < self._failing:
            self._endings[step] = "failed"
            return self._random.choice([*FAULTS, BreakOff(f"Answered {turn}")])
        self._endings[step] = "finished"
        return reply

    async def search(self, query: str) -> Any:
        self.repeated_searches += query in self._searched
        await asyncio.sleep(self._random.uniform(0.05, 0.3))
        if self._random.random() < self._failing:
            return self._random.choice(FAULTS)
        self._searched.add(query)
        return [result(PAGE, "The facts are on this page.")]


def _lead(request: Request) -> tuple[tuple[str, str, int], str | Call]:
    """The step, and its reply. The answer names all that the asker said since the last answer was sent."""
    own: list[dict[str, Any]] = []
    for message in reversed(request.messages):
        spoke = message["role"] == "assistant" and not message.get("tool_calls")
        if spoke and "was not sent" not in text_of(own[0]):
            break
        own.insert(0, message)
    said = [m.groups() for m in (QUESTION.match(text_of(message)) for message in own) if m]
    questions = [(name, soul) for person, name, soul in said if person == said[-1][0]]
    (first, soul), replies = questions[0], sum(message["role"] == "assistant" for message in own)
    step = first, "orchestrator", replies
    if soul == "orchestrator" or replies:
        return step, answer_to(name for name, _ in questions)
    return step, call(soul, task=f"Work on {first}", handoff=int(first[1:]) % 2 == 0)


def _specialist(request: Request) -> tuple[tuple[str, str, int], str | Call]:
    [name] = [m[1] for message in request.messages if (m := TASK.fullmatch(text_of(message)))]
    soul, replies = soul_of(request), sum(message["role"] == "assistant" for message in request.messages)
    steps: list[str | Call] = (
        [call("web_search", query=f"facts for {name}"), f"{answer_to([name])} See [the facts]({PAGE})."]
        if soul == "researcher"
        else [
            call("execute", command=f"sleep 0.2; echo {name} >> log"),
            f"Status: done\n\n{answer_to([name])}",
        ]
    )
    return (name, soul, replies), steps[min(replies, 1)]
