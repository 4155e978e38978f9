"""Where a turn takes place, as the agents see it."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from agents.seam import PlaceInfo
from bot.platforms.interface import DescribesPlaces, PermanentError, Place, Surface, TransientError
from bot.platforms.retry import retry_briefly

log = logging.getLogger(__name__)

T = TypeVar("T")

KEEP_SECONDS = 60
LOOKUP_SECONDS = 10


class ChatPlace:
    """The seam's `ThreadPlace`. The platform is asked nothing until `describe` is called."""

    def __init__(self, surface: Surface, place: Place) -> None:
        self._surface = surface
        self._place = place
        self._known: PlaceInfo | None = None
        self._known_until = 0.0
        self._lock = asyncio.Lock()

    async def describe(self) -> PlaceInfo:
        """What the platform does not tell is left empty, and the place then counts as shared."""
        surface = self._surface
        if not isinstance(surface, DescribesPlaces):
            return PlaceInfo(self._place.channel, "")
        async with self._lock:
            if self._known and time.monotonic() < self._known_until:
                return self._known
            name, link, shared = await asyncio.gather(
                self._ask(surface.channel_name), self._ask(surface.permalink), self._ask(surface.is_shared)
            )
            info = PlaceInfo(self._place.channel, f"#{name}" if name else "", link or "", shared is not False)
            if None not in (name, link, shared):
                self._known, self._known_until = info, time.monotonic() + KEEP_SECONDS
            return info

    async def _ask(self, look_up: Callable[[Place], Awaitable[T]]) -> T | None:
        try:
            async with asyncio.timeout(LOOKUP_SECONDS):
                return await retry_briefly(lambda: look_up(self._place))
        except (TransientError, PermanentError, TimeoutError) as fault:
            log.warning("%s did not describe a channel: %r", self._surface.name, fault)
            return None
