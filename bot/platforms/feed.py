"""Passing chat events to their observers, away from the path of an answer."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence

from bot.platforms.history import ChatEvent, Observer

log = logging.getLogger(__name__)

BACKLOG = 10_000

Reading = Callable[[], Awaitable[Sequence[ChatEvent]]]
"""Turns a wire event into chat events, which can take look-ups."""


class Feed:
    def __init__(self) -> None:
        self._observers: list[Observer] = []
        self._queue: asyncio.Queue[Reading] = asyncio.Queue(BACKLOG)
        self._task: asyncio.Task[None] | None = None

    def subscribe(self, observer: Observer) -> None:
        self._observers.append(observer)

    def publish(self, event: ChatEvent) -> None:
        async def read() -> list[ChatEvent]:
            return [event]

        self.publish_later(read)

    def publish_later(self, read: Reading) -> None:
        """Return at once. `read` runs when its turn comes, and not at all if nobody observes."""
        if not self._observers:
            return
        if self._queue.full():
            log.warning("Dropping a chat event, because %d are waiting for the index.", BACKLOG)
            return
        self._queue.put_nowait(read)
        if not self._task or self._task.done():
            self._task = asyncio.create_task(self._drain())

    async def close(self) -> None:
        self._observers.clear()
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])

    async def _drain(self) -> None:
        while not self._queue.empty():
            try:
                for event in await self._queue.get_nowait()():
                    for observer in self._observers:
                        await observer(event)
            except Exception:
                log.exception("A chat event did not reach the index.")
