"""A bot under load: work in one channel, and other people's small talk in another."""

import asyncio
import os
import re
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

import psutil

from benchmarks.speed.contenders import THREADCREW
from benchmarks.speed.stage import Stage, megabytes, pong
from benchmarks.speed.table import Line, ours
from tests.fakes.model import Call, Request, call, text_of
from tests.platforms.driver import Thread

JOB = re.compile(r"job(\d+)")
JOB_SECONDS = 240
OTHERS_SECONDS = 1
SAMPLE_SECONDS = 0.2


@dataclass
class Job:
    """One request, for which a specialist makes one tool call. With no call, the lead thinks for a while."""

    thread: Thread
    asked_at: float
    answered_at: asyncio.Future[float]
    soul: str
    call: Call | None
    seconds: float
    result: str = ""

    @property
    def succeeded(self) -> bool:
        return self.answered_at.done() and self.result.endswith("[exit 0]")


@dataclass
class Observation:
    waits: list[float] = field(default_factory=list)
    """The seconds that each piece of small talk took."""
    megabytes: float = 0
    seconds: float = 0

    def others(self, load: str) -> Line:
        slowest = max(self.waits)
        figure = f"{slowest:.2f} s, of {len(self.waits)}"
        return ours(
            f"{load}: others' slowest answer", figure, f"{OTHERS_SECONDS} s", slowest < OTHERS_SECONDS
        )


class Load:
    def __init__(self, stage: Stage, settings: dict[str, str]) -> None:
        self.stage, self.slack, self._settings = stage, stage.slack, settings
        self.padding = ""
        """It goes before each answer to small talk."""
        self._jobs: dict[str, Job] = {}
        # The stage numbers its small talk from 1.
        self._numbers = count(1_000_000)
        stage.model.script = self._reply

    async def start(self, **settings: str) -> None:
        """Start the bot, or kill it and start it again. Set PYTHONPATH to measure another checkout."""
        await self.stage.stop()
        checkout = os.environ.get("PYTHONPATH") or str(Path(__file__).parents[2])
        await self.stage.start(PYTHONPATH=checkout, **self._settings, **settings)

    async def ask(
        self,
        tool_call: Call | None = None,
        *,
        soul: str = "coder",
        seconds: float = 0,
        by: str = "ada",
        channel: str = "work",
        thread: Thread | None = None,
    ) -> Job:
        number, asked_at = str(next(self._numbers)), time.perf_counter()
        answered_at = self.slack.awaited[number] = asyncio.get_running_loop().create_future()
        message = await self.slack.say(f"Do job{number}", by=by, channel=channel, thread=thread, mention=True)
        self._jobs[number] = Job(message.thread, asked_at, answered_at, soul, tool_call, seconds)
        return self._jobs[number]

    async def run(self, command: str, **how: Any) -> Job:
        return await self.ask(call("execute", command=command), **how)

    async def observe(self, work: Awaitable[object]) -> Observation:
        """Make small talk and sample memory for as long as the work lasts."""
        seen, started = Observation(), time.perf_counter()

        async def sample() -> None:
            while True:
                with suppress(psutil.NoSuchProcess):
                    seen.megabytes = max(seen.megabytes, megabytes(self.stage.family()))
                await asyncio.sleep(SAMPLE_SECONDS)

        working, sampling = asyncio.ensure_future(work), asyncio.create_task(sample())
        try:
            while not working.done():
                _, seconds = await self.stage.turn(pause=0.2)
                seen.waits.append(seconds)
            await working
        finally:
            working.cancel()
            sampling.cancel()
        seen.seconds = time.perf_counter() - started
        return seen

    async def _reply(self, request: Request) -> Any:
        if not (numbers := JOB.findall(request.asked)):
            return self.padding + pong(request)
        job = self._jobs[numbers[-1]]
        if job.call and job.call.name not in request.tools:
            return call(job.soul, task=f"Do job{numbers[-1]}", handoff=True)
        if job.call and request.last["role"] != "tool":
            return job.call
        job.result = text_of(request.last)
        await asyncio.sleep(job.seconds)
        return f"That is over, pong{numbers[-1]}"


async def answers(jobs: Sequence[Job]) -> None:
    await asyncio.wait([job.answered_at for job in jobs], timeout=JOB_SECONDS)


def answered(load: str, good: int, total: int, seconds: float) -> Line:
    return ours(f"{load}: answered", f"{good} of {total}, in {seconds:.0f} s", "all", good == total)


@asynccontextmanager
async def prepared(**settings: str) -> AsyncIterator[Load]:
    """Give a Slack, a model and an empty folder, for a bot that has yet to be started."""
    async with AsyncExitStack() as stack:
        home = stack.enter_context(tempfile.TemporaryDirectory(prefix="threadcrew-benchmark-"))
        stage = Stage(THREADCREW, Path(home))
        await stack.enter_async_context(stage.slack)
        await stack.enter_async_context(stage.model)
        stack.push_async_callback(stage.stop)
        yield Load(stage, {"THREADCREW_HOME": f"{home}/data", **settings})
