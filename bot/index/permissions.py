"""Asks the platform for the facts that the rule in `audience.py` needs."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import compress
from typing import TypeVar

from bot.index.audience import Audience, may_draw_on
from bot.platforms.history import Channel, ChatHistory, channel_id
from bot.platforms.interface import Message
from bot.platforms.retry import retry_for

T = TypeVar("T")
LOOKUP_SECONDS = 30


async def patiently(attempt: Callable[[], Awaitable[T]]) -> T:
    return await retry_for(attempt, LOOKUP_SECONDS)


@dataclass
class Permissions:
    """What the answer to one message may draw on. It remembers who the readers are, so make one for each use."""

    history: ChatHistory
    asked: Message
    _members_only: dict[str, bool] = field(default_factory=dict)

    @property
    def own_channel(self) -> str:
        return "" if self.asked.place.direct else channel_id(self.asked.place)

    async def candidates(self) -> list[Channel]:
        """List the allowed channels by what the platform said lately. Pass what is found there to `allowed`."""
        channels = await patiently(self.history.channels)
        readable: frozenset[str] = frozenset()
        if self.asked.place.direct:
            readable = await patiently(partial(self.history.readable, self.asked.author))
        return await self._judge(channels, readable)

    async def allowed(self, ids: Iterable[str]) -> dict[str, Channel]:
        """Return those of these channels that may be drawn on at this moment."""
        found = await asyncio.gather(*(patiently(partial(self.history.channel, id)) for id in set(ids)))
        channels = [channel for channel in found if channel]
        readable: frozenset[str] = frozenset()
        if self.asked.place.direct:
            readable = await self._readable([channel.id for channel in channels if channel.private])
        return {channel.id: channel for channel in await self._judge(channels, readable)}

    async def _readable(self, ids: Sequence[str]) -> frozenset[str]:
        """Checks that run together share their requests."""
        checks = (patiently(partial(self.history.can_read, self.asked.author, id)) for id in ids)
        return frozenset(compress(ids, await asyncio.gather(*checks)))

    async def _judge(self, channels: Sequence[Channel], readable: frozenset[str]) -> list[Channel]:
        others = {channel.workspace for channel in channels if channel.id != self.own_channel}
        workspaces = frozenset([each for each in others if await self._all_belong_to(each)])
        audience = Audience(self.own_channel, workspaces, readable)
        return [channel for channel in channels if may_draw_on(audience, channel)]

    async def _all_belong_to(self, workspace: str) -> bool:
        """Say whether everyone who reads the answer is a full member of a workspace."""
        if workspace not in self._members_only:
            self._members_only[workspace] = not await self._has_outsiders(workspace)
        return self._members_only[workspace]

    async def _has_outsiders(self, workspace: str) -> bool:
        asked, place = self.asked, self.asked.place
        if asked.outsider or (not place.direct and workspace != place.workspace):
            return True
        if await patiently(partial(self.history.is_outsider, workspace, asked.author)):
            return True
        return not place.direct and await patiently(partial(self.history.has_outsiders, self.own_channel))
