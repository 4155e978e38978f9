"""Lets the threads of a burst begin a few at a time.

Begun all at once they advance in step, and none reaches its model until all do. In order, the first are answered
while the last still begin.
"""

import asyncio

BEGINNING_AT_ONCE = 8
LONGEST_BEGINNING_SECONDS = 0.15
"""A thread that takes longer is waiting for something, and holds up no other."""


class Admission:
    def __init__(self) -> None:
        self._places = asyncio.Semaphore(BEGINNING_AT_ONCE)

    async def enter(self) -> asyncio.Future[None]:
        """Wait for a place. Cancelling the result gives it up."""
        await self._places.acquire()
        loop = asyncio.get_running_loop()
        place: asyncio.Future[None] = loop.create_future()
        place.add_done_callback(lambda _: self._places.release())
        loop.call_later(LONGEST_BEGINNING_SECONDS, place.cancel)
        return place
