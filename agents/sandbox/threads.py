"""Runs blocking work off the event loop, and never leaves it running behind a cancelled task."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

T = TypeVar("T")

# The default executor has few threads. Sharing it, a long copy here would hold up answers, and slow work
# elsewhere would hold up the watchdog.
_THREADS = ThreadPoolExecutor(64, "sandbox")


async def run_shielded(work: Awaitable[T]) -> T:
    """Let `work` finish before a cancellation goes on, so that it never outlives the workspace's lock."""
    task = asyncio.ensure_future(work)
    try:
        return await asyncio.shield(task)
    finally:
        while not task.done():
            with suppress(asyncio.CancelledError):
                await asyncio.wait([task])


async def in_thread(function: Callable[..., T], *arguments: object) -> T:
    return await run_shielded(asyncio.wrap_future(_THREADS.submit(function, *arguments)))
