"""Keeps the names of the people and channels that turns meet, for the operator's reports."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from bot.database.interface import Statement
from bot.platforms.interface import DescribesPlaces, PermanentError, Place, Surface, TransientError
from bot.store import names

FRESH_SECONDS = 3600
LOOKUP_SECONDS = 1
MOST_REMEMBERED = 10_000


@dataclass(frozen=True)
class NameKeeper:
    surface: Surface
    _looked_up: dict[str, float] = field(default_factory=dict)

    async def changes(self, place: Place, person: str) -> list[Statement]:
        """Return what to add to a transaction that is due anyway. For an hour after that it is nothing."""

        async def person_name() -> str:
            return (await self.surface.profile(place, person.partition(":")[2])).name

        async def channel_name() -> str:
            if place.direct or not isinstance(self.surface, DescribesPlaces):
                return ""
            name = await self.surface.channel_name(place)
            return name and f"#{name}"

        return [
            *await self._change(person, person_name),
            *await self._change(place.channel_key, channel_name),
        ]

    async def _change(self, id: str, look_up: Callable[[], Awaitable[str]]) -> list[Statement]:
        now = time.monotonic()
        if id in self._looked_up and now - self._looked_up[id] < FRESH_SECONDS:
            return []
        if len(self._looked_up) >= MOST_REMEMBERED:
            self._looked_up.clear()
        self._looked_up[id] = now
        try:
            async with asyncio.timeout(LOOKUP_SECONDS):
                name = await look_up()
        except (TransientError, PermanentError, TimeoutError):
            return []
        return [names.set_name(id, name)] if name else []
