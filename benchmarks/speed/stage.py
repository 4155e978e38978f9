"""A bot's processes, with a Slack and a model of their own, and the means to time their answers."""

import asyncio
import os
import re
import signal
import tempfile
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import psutil

from benchmarks.speed.contenders import Contender
from benchmarks.speed.isolation import only_loopback
from tests.fakes.model import FakeModel, Request
from tests.fakes.slack import FakeSlack
from tests.platforms.driver import Post, Thread

PING, PONG = re.compile(r"ping(\d+)"), re.compile(r"pong(\d+)")
ANSWER_SECONDS = 60
BURST_SECONDS = 180
PAUSE_SECONDS = 0.05
"""Between timed turns, for what a bot does after it has answered."""


class NoAnswer(Exception):
    """A bot did not start, or left a question unanswered."""


class TimingSlack(FakeSlack):
    """Notes the moment at which an answer shows, so that nothing has to poll."""

    def __init__(self) -> None:
        super().__init__()
        self.awaited: dict[str, asyncio.Future[float]] = {}

    def _show(self, post: Post) -> None:
        super()._show(post)
        shown = post.author == self.bot_id and "Stop" not in post.buttons and PONG.search(post.text)
        if shown and (answer := self.awaited.pop(shown[1], None)):
            answer.set_result(time.perf_counter())


@dataclass(frozen=True)
class Place:
    person: str
    thread: Thread


def pong(request: Request) -> str:
    numbers = PING.findall(request.asked) or PING.findall(request.text)
    return f"Very well, thank you, pong{numbers[-1]}" if numbers else "Nothing to add."


class Stage:
    def __init__(self, contender: Contender, home: Path) -> None:
        self.contender, self.home = contender, home
        self.slack, self.model = TimingSlack(), FakeModel(pong, record=False)
        self.processes: list[asyncio.subprocess.Process] = []
        self._numbers = count(1)
        self._log = home / "output.log"

    async def start(self, **settings: str) -> None:
        """Start one more process as a user would, and wait until it listens."""
        if self.contender.packages and not only_loopback():
            raise NoAnswer(f"{self.contender.name} is only started where loopback is the only network.")
        env = {"PATH": os.environ["PATH"], "HOME": str(self.home), "LANG": "C.UTF-8"}
        env |= {**self.contender.set_up(self.home, self.slack.env, self.model.url), **settings}
        with self._log.open("a") as log:
            process = await asyncio.create_subprocess_exec(
                *self.contender.command,
                env=env,
                cwd=self.home,
                stdin=asyncio.subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.processes.append(process)
        with suppress(TimeoutError):
            await self.slack.until(
                lambda: process.returncode is not None or len(self.slack.sockets) >= len(self.processes), 120
            )
        if len(self.slack.sockets) < len(self.processes):
            raise self._failure("did not connect")

    async def stop(self) -> None:
        while self.processes:
            process = self.processes.pop()
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            await process.wait()
        await self.slack.until(lambda: not self.slack.sockets)

    def _failure(self, what: str) -> NoAnswer:
        return NoAnswer(f"{self.contender.name} {what}. Its output ends:\n{self._log.read_text()[-2000:]}")

    async def _say(self, place: Place | None) -> tuple[Place, asyncio.Future[float]]:
        """With no place, a new person opens a new thread."""
        number = str(next(self._numbers))
        answer = self.slack.awaited[number] = asyncio.get_running_loop().create_future()
        person = place.person if place else f"person{number}"
        message = await self.slack.say(
            f"How are you today, ping{number}", by=person, thread=place and place.thread, mention=not place
        )
        return Place(person, message.thread), answer

    async def turn(self, place: Place | None = None, pause: float = PAUSE_SECONDS) -> tuple[Place, float]:
        """The seconds from an event to its answer."""
        started = time.perf_counter()
        place, answer = await self._say(place)
        if not (await asyncio.wait([answer], timeout=ANSWER_SECONDS))[0]:
            raise self._failure(f"gave no answer in {ANSWER_SECONDS} s")
        await asyncio.sleep(pause)
        return place, answer.result() - started

    async def turns(self, rounds: int) -> list[float]:
        return [(await self.turn())[1] for _ in range(rounds)]

    async def burst(self, threads: int) -> tuple[int, float]:
        """Open threads all at once. Gives how many were answered, and the seconds until the last was."""
        started = time.perf_counter()
        answers = [(await self._say(None))[1] for _ in range(threads)]
        answered, _ = await asyncio.wait(answers, timeout=BURST_SECONDS)
        if not answered:
            raise self._failure(f"gave no answer in {BURST_SECONDS} s")
        return len(answered), max(answer.result() for answer in answered) - started

    def slow_model(self, seconds: float) -> None:
        async def script(request: Request) -> Any:
            await asyncio.sleep(seconds)
            return pong(request)

        self.model.script = script

    def family(self) -> list[psutil.Process]:
        parents = [psutil.Process(process.pid) for process in self.processes]
        return parents + [child for parent in parents for child in parent.children(recursive=True)]


def megabytes(processes: Sequence[psutil.Process]) -> float:
    """Resident memory."""
    total = 0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total / 2**20


@asynccontextmanager
async def staged(contender: Contender, **settings: str) -> AsyncIterator[Stage]:
    async with AsyncExitStack() as stack:
        home = stack.enter_context(tempfile.TemporaryDirectory(prefix="threadcrew-benchmark-"))
        stage = Stage(contender, Path(home))
        await stack.enter_async_context(stage.slack)
        await stack.enter_async_context(stage.model)
        stack.push_async_callback(stage.stop)
        await stage.start(**settings)
        yield stage
