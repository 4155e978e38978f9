"""How many turns a process runs at once, and which it may stop."""

import asyncio
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from agents.seam import Drained
from bot.store.inbox import Inbox

T = TypeVar("T")

STOP_POLL_SECONDS = 0.4


class Stopped(Exception):
    """The turn was told to stop, and all that it started has ended."""


class Gate:
    def __init__(self, inbox: Inbox, most_turns: int) -> None:
        self._inbox = inbox
        self._most = most_turns
        self._slots = asyncio.Semaphore(most_turns)
        self._door = asyncio.Lock()
        self._shares: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()
        self._tasks: dict[str, asyncio.Task[Any]] = {}
        self.closed = False

    @property
    def running(self) -> int:
        return len(self._tasks)

    @asynccontextmanager
    async def slot(self, person: str, *, alone: bool) -> AsyncIterator[None]:
        """One person gets at most half of the slots, so a flood leaves room. `alone` takes them all."""
        share, held = self._shares.setdefault(person, asyncio.Semaphore(self._most // 2)), 0
        try:
            async with share:
                async with self._door:
                    while held < (self._most if alone else 1):
                        await self._slots.acquire()
                        held += 1
                if self.closed:
                    raise Drained
                yield
        finally:
            for _ in range(held):
                self._slots.release()

    async def stoppable(self, turn: str, work: Coroutine[Any, Any, T]) -> T:
        task = asyncio.create_task(work)
        self._tasks[turn] = task
        try:
            return await task
        except asyncio.CancelledError:
            if (caller := asyncio.current_task()) and caller.cancelling():
                raise
            raise (Drained if self.closed else Stopped) from None
        finally:
            del self._tasks[turn]

    async def watch(self) -> None:
        """The flag is in the database, since another process may have heard the "stop"."""
        while True:
            await asyncio.sleep(STOP_POLL_SECONDS)
            self.cancel(await self._inbox.stopped() if self._tasks else [])

    def cancel(self, turns: list[str] | None = None) -> None:
        for turn in self._tasks if turns is None else turns:
            if (task := self._tasks.get(turn)) and not task.cancelling():
                task.cancel()
