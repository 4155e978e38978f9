"""Limits how many commands run at once, and shares the places fairly between people."""

import asyncio
from collections import Counter, deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager


class CommandQueue:
    """A free place goes to whoever has the fewest commands running, and among those to each in turn.

    The last place is kept for people who have none running, so that one person's long commands keep nobody
    else waiting.
    """

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self._running: Counter[str] = Counter()
        self._waiting: dict[str, deque[asyncio.Event]] = {}
        """Each person's commands, oldest first. Whoever has waited longest for a place comes first."""

    @asynccontextmanager
    async def place(self, person: str, on_wait: Callable[[], None]) -> AsyncIterator[bool]:
        """Hold a place while the block runs. The value tells whether it had to be waited for."""
        admitted = asyncio.Event()
        self._waiting.setdefault(person, deque()).append(admitted)
        self._admit()
        must_wait = not admitted.is_set()
        try:
            if must_wait:
                on_wait()
                await admitted.wait()
            yield must_wait
        finally:
            if admitted.is_set():
                self._release(person)
            else:
                self._withdraw(person, admitted)

    def _admit(self) -> None:
        while self._waiting and (free := self.limit - self._running.total()):
            person = min(self._waiting, key=lambda person: self._running[person])
            if free == 1 and self._running[person]:
                return
            admitted = self._waiting[person][0]
            self._withdraw(person, admitted)
            self._running[person] += 1
            admitted.set()

    def _withdraw(self, person: str, command: asyncio.Event) -> None:
        self._waiting[person].remove(command)
        if not self._waiting[person]:
            del self._waiting[person]

    def _release(self, person: str) -> None:
        self._running -= Counter([person])
        if person in self._waiting:
            # They have had their turn, so they go behind the others.
            self._waiting[person] = self._waiting.pop(person)
        self._admit()
