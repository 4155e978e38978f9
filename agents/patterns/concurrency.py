"""A cap on the branches of one fan-out. LangGraph's `max_concurrency` would also bind each member's tools."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from weakref import WeakValueDictionary

from agents.context import current_job, current_turn, report


@dataclass
class _Slots:
    free: asyncio.Semaphore
    unfinished: int = 0


_in_use = WeakValueDictionary[tuple[str, str, str], _Slots]()


@asynccontextmanager
async def branch_slot(most: int, total: int) -> AsyncIterator[None]:
    """Wait until fewer than `most` of the group's `total` branches run, and show how many are done."""
    turn = current_turn()
    slots = _in_use.setdefault((turn.thread_id, turn.id, current_job().id), _Slots(asyncio.Semaphore(most)))
    slots.unfinished += 1
    try:
        async with slots.free:
            yield
    finally:
        slots.unfinished -= 1
    report(f"{total - slots.unfinished} of {total} parts done")
