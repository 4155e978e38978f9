"""How many turns a process runs at once, and which it may stop."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from agents.seam import Drained
from bot.store.inbox import Inbox

T = TypeVar("T")

POLL_SECONDS = 0.4
PROBATION_SECONDS = 8
"""A process first shows for this long that it stays up without a suspect."""


class Stopped(Exception):
    """The turn was told to stop, and all that it started has ended."""


class Gate:
    def __init__(self, inbox: Inbox, most_turns: int) -> None:
        self._inbox = inbox
        self._most = most_turns
        self._slots = asyncio.Semaphore(most_turns)
        self._door = asyncio.Lock()
        self._suspect = asyncio.Lock()
        self._shares: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()
        self._tasks: dict[str, asyncio.Task[Any]] = {}
        self._proven_at = time.monotonic() + PROBATION_SECONDS
        self.closed = False

    @property
    def running(self) -> int:
        return len(self._tasks)

    @asynccontextmanager
    async def slot(self, person: str) -> AsyncIterator[None]:
        """One person gets at most half of the slots, so a flood leaves room."""
        share = self._shares.setdefault(person, asyncio.Semaphore(self._most // 2))
        async with share, AsyncExitStack() as held:
            async with self._door:
                await held.enter_async_context(self._slots)
            if self.closed:
                raise Drained
            yield

    @asynccontextmanager
    async def quarantine(
        self, cleared: Callable[[], Awaitable[bool]], *, strict: bool
    ) -> AsyncIterator[None]:
        """The slot of a turn that may be what crashes the process.

        Until it has got a step further, no other suspect runs and, if `strict`, no other turn at all.
        """

        async def lift() -> None:
            while not await cleared():
                await asyncio.sleep(POLL_SECONDS / 4)
            await held.aclose()

        await asyncio.sleep(self._proven_at - time.monotonic())
        async with AsyncExitStack() as held:
            await held.enter_async_context(self._suspect)
            async with self._door:
                for _ in range(self._most * strict):
                    await held.enter_async_context(self._slots)
            if self.closed:
                raise Drained
            lifting = asyncio.create_task(lift())
            try:
                yield
            finally:
                lifting.cancel()

    async def stoppable(self, turn: str, work: Coroutine[Any, Any, T]) -> T:
        task = asyncio.create_task(work)
        self._tasks[turn] = task
        try:
            return await task
        except asyncio.CancelledError:
            if (caller := asyncio.current_task()) and caller.cancelling():
                raise
            if not task.cancelling():
                raise RuntimeError("something inside the turn was cancelled") from None
            raise Stopped from None
        finally:
            del self._tasks[turn]

    async def watch(self) -> None:
        """The flag is in the database, since another process may have heard the "stop"."""
        while True:
            await asyncio.sleep(POLL_SECONDS)
            for turn in await self._inbox.stopped() if self._tasks else ():
                if (task := self._tasks.get(turn)) and not task.cancelling():
                    task.cancel()
