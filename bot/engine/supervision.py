"""Keeps a worker's background loops going."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from agents.seam import SetupError

log = logging.getLogger(__name__)

FIRST_PAUSE_SECONDS = 1.0
LONGEST_PAUSE_SECONDS = 60

Loop = Callable[[], Awaitable[None]]


async def supervise(loop: Loop) -> None:
    """Start a loop again after any fault, unless it is one for the operator."""
    pause = FIRST_PAUSE_SECONDS
    while True:
        try:
            return await loop()
        except SetupError:
            raise
        except Exception:
            log.exception("a background task failed, and starts again in %d s", pause)
        await asyncio.sleep(pause)
        pause = min(pause * 2, LONGEST_PAUSE_SECONDS)
