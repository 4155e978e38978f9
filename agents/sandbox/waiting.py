"""Work that must not be left running behind a cancelled task."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

T = TypeVar("T")


async def to_the_end(work: Awaitable[T]) -> T:
    """Let `work` finish before a cancellation goes on, so that it never outlives the workspace's lock."""
    task = asyncio.ensure_future(work)
    try:
        return await asyncio.shield(task)
    finally:
        while not task.done():
            with suppress(asyncio.CancelledError):
                await asyncio.wait([task])


async def on_disk(function: Callable[..., T], *arguments: object) -> T:
    return await to_the_end(asyncio.to_thread(function, *arguments))
