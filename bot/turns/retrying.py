"""Waiting out a platform's passing faults."""

import asyncio
import logging
import random
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from bot.platforms.interface import Lasting, Passing

log = logging.getLogger(__name__)

T = TypeVar("T")


async def persist(attempt: Callable[[], Awaitable[T]], seconds: float) -> T:
    """A fault that has not passed after `seconds` counts as lasting."""
    deadline, delay = time.monotonic() + seconds, 0.5
    while True:
        try:
            return await attempt()
        except Passing as fault:
            if time.monotonic() > deadline:
                raise Lasting(str(fault)) from fault
            log.info("the platform is not ready (%s); trying again", fault)
            # Spread out, so that the threads behind one rate limit do not all come back at once.
            await asyncio.sleep((fault.retry_after or 0) + delay * random.uniform(0.5, 1))
            delay = min(delay * 2, 4 if fault.retry_after else 30)
