"""A cap on the branches of one fan-out. LangGraph's `max_concurrency` would also bind each member's tools."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from weakref import WeakValueDictionary

from agents.context import current_job, current_turn, report


@dataclass
class _Lanes:
    free: asyncio.Semaphore
    unfinished: int = 0


_in_use = WeakValueDictionary[tuple[str, str, str], _Lanes]()


@asynccontextmanager
async def lane(most: int, total: int) -> AsyncIterator[None]:
    """Wait until fewer than `most` of the group's `total` branches run, and show how many are done."""
    turn = current_turn()
    lanes = _in_use.setdefault((turn.thread_id, turn.id, current_job().id), _Lanes(asyncio.Semaphore(most)))
    lanes.unfinished += 1
    async with lanes.free:
        yield
    lanes.unfinished -= 1
    report(f"{total - lanes.unfinished} of {total} parts done")
