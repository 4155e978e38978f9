"""Waiting out a platform's passing faults."""

import logging
import random
from collections.abc import Awaitable, Callable
from typing import TypeVar

from tenacity import (
    AsyncRetrying,
    RetryCallState,
    retry_if_exception_type,
    stop_after_attempt,
    stop_before_delay,
)
from tenacity.stop import stop_base

from bot.platforms.interface import PermanentError, TransientError

log = logging.getLogger(__name__)

T = TypeVar("T")


async def retry_for(attempt: Callable[[], Awaitable[T]], seconds: float) -> T:
    """A fault that has not passed after `seconds` counts as lasting."""
    try:
        return await _repeat(attempt, stop_before_delay(seconds), first_pause=0.5)
    except TransientError as fault:
        raise PermanentError(str(fault)) from fault


async def retry_briefly(attempt: Callable[[], Awaitable[T]]) -> T:
    """For a step inside an adapter's call, which its caller could not resume halfway."""
    return await _repeat(attempt, stop_after_attempt(8), first_pause=0.2)


async def _repeat(attempt: Callable[[], Awaitable[T]], stop: stop_base, first_pause: float) -> T:
    def pause(state: RetryCallState) -> float:
        fault = state.outcome.exception() if state.outcome else None
        log.info("the platform is not ready (%s)", fault)
        asked: float = getattr(fault, "retry_after", None) or 0
        # Spread out, so that the threads behind one rate limit do not all come back at once.
        longest = min(first_pause * 2.0 ** min(state.attempt_number - 1, 10), 4 if asked else 30)
        return asked + longest * random.uniform(0.5, 1)

    async for trial in AsyncRetrying(
        retry=retry_if_exception_type(TransientError), wait=pause, stop=stop, reraise=True
    ):
        with trial:
            result = await attempt()
    return result
