"""Keeps the index in step with one platform: its live events, its list of channels, and the times it was not heard."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress

from bot.database.interface import Queries
from bot.index.backfill import Backfill, Pace
from bot.index.gaps import CLOCK_SKEW_SECONDS, Gaps
from bot.index.store import ChatIndex
from bot.platforms.history import (
    ChannelChanged,
    ChatEvent,
    ChatHistory,
    ChatMessage,
    MessageSaved,
    MessagesDeleted,
    ThreadDeleted,
)
from bot.platforms.interface import PermanentError, TransientError
from bot.store.chat_erasing import drop_deleted_terms, erase_replies
from bot.store.chat_keys import channel_key

log = logging.getLogger(__name__)

GATHER_SECONDS = 0.2
"""New messages wait this long for others to share their transaction."""
MOST_WAITING = 2_000
START_SECONDS = 2
"""The questions that came while the bot was away go first."""
MARK_SECONDS = 15
LIST_SECONDS = 600
QUIET_SECONDS = 180
"""A socket may have been dead this long before anyone noticed."""


class Indexer:
    def __init__(
        self,
        database: Queries,
        index: ChatIndex,
        platform: str,
        history: ChatHistory,
        connected: Callable[[], bool],
        answering: Callable[[], bool],
    ) -> None:
        self._database = database
        self._index = index
        self._platform = platform
        self._history = history
        self._connected = connected
        self._gaps = Gaps(database, platform)
        pace = Pace(database, platform, index.scope.requests)
        self.backfill = Backfill(index, history, self._gaps, pace, answering)

        self._waiting: list[ChatMessage] = []
        self._storing: list[ChatMessage] = []
        self._arrived = asyncio.Event()
        self._covered: dict[str, bool] = {}
        self._changed: set[str] = set()
        self._missed_events = True
        self._listed_at = -float(LIST_SECONDS)
        self._needs_planning = asyncio.Event()

    def reconnected(self) -> None:
        self._missed_events = True
        self._needs_planning.set()

    async def observe(self, event: ChatEvent) -> None:
        """A deletion need not wait for the messages before it, since its tombstone keeps them out."""
        match event:
            case MessageSaved() if len(self._waiting) < MOST_WAITING:
                self._waiting.append(event.message)
                self._arrived.set()
            case MessageSaved():
                self.reconnected()
            case MessagesDeleted():
                await self._index.remove(self._platform, event.channel, event.ids)
            case ThreadDeleted():
                await self.flush()
                await erase_replies(self._database, channel_key(self._platform, event.channel), event.thread)
            case ChannelChanged():
                self._changed.add(event.channel)
                self._needs_planning.set()

    def unstored(self) -> list[ChatMessage]:
        """Return the messages that have been heard, and that the index may not hold yet."""
        return [*self._storing, *self._waiting]

    async def store_events(self) -> None:
        while True:
            await self._arrived.wait()
            await asyncio.sleep(GATHER_SECONDS)
            self._arrived.clear()
            await self.flush()

    async def flush(self) -> None:
        messages, self._waiting = self._waiting, []
        self._storing = [*self._storing, *messages]
        try:
            await self._index.put([each for each in messages if await self._covers(each.channel)])
        except Exception:
            log.exception("new messages on %s were not indexed, and will be read back", self._platform)
            self.reconnected()
        finally:
            stored = set(map(id, messages))
            self._storing = [each for each in self._storing if id(each) not in stored]

    async def _covers(self, id: str) -> bool:
        if id not in self._covered:
            if self._index.scope.covers_all(self._platform):
                return True
            channel = await self._history.channel(id)
            self._covered[id] = channel is not None and self._index.scope.covers(channel)
        return self._covered[id]

    async def keep_planning(self) -> None:
        await asyncio.sleep(START_SECONDS)
        while True:
            self._needs_planning.clear()
            try:
                await self.plan()
            except (TransientError, PermanentError) as error:
                log.warning("the channels on %s cannot be listed for the index: %s", self._platform, error)
                await asyncio.sleep(MARK_SECONDS if isinstance(error, TransientError) else LIST_SECONDS)
                continue
            with suppress(TimeoutError):
                await asyncio.wait_for(self._needs_planning.wait(), MARK_SECONDS)

    async def plan(self) -> None:
        """Give the backfill its work. That waits for the socket, so that no time falls between the two."""
        if not self._connected():
            return
        now = time.time()
        missed, self._missed_events = self._missed_events, False
        changed, self._changed = self._changed, set()
        try:
            if missed and (heard_until := await self._gaps.heard_until()):
                await self._gaps.add_outage(max(heard_until - QUIET_SECONDS, self._index.scope.horizon))
            await self._gaps.mark_heard(now)
            relist, missed = missed or "" in changed or now - self._listed_at > LIST_SECONDS, False
            if relist:
                self._listed_at = 0
                await self._list_channels()
                self._listed_at = now
            for id in changed - {""}:
                await self._check_channel(id)
            if changed:
                await self._gaps.retry_problems()
        except BaseException:
            self._missed_events |= missed
            self._changed |= changed
            raise
        finally:
            if not missed:
                self.backfill.more_to_read.set()

    async def _list_channels(self) -> None:
        scope, known = self._index.scope, await self._gaps.known_channels()
        listed = {channel.id: channel for channel in await self._history.channels()}
        self._covered = {id: scope.covers(channel) for id, channel in listed.items()}
        for id, channel in listed.items():
            name, since = known.get(id, ("", None))
            planned = since is not None and since <= scope.horizon + CLOCK_SKEW_SECONDS
            if scope.covers(channel) and (name != channel.name or not planned):
                await self._gaps.add_channel(channel, scope.horizon)
        # A list can be stale or partial, so a channel is asked about before its messages go.
        for id in known:
            if not self._covered.get(id):
                await self._check_channel(id)

    async def _check_channel(self, id: str) -> None:
        channel = await self._history.channel(id)
        if channel and self._index.scope.covers(channel):
            self._covered[id] = True
            await self._gaps.add_channel(channel, self._index.scope.horizon)
            return
        self._covered.pop(id, None)
        self._waiting = [each for each in self._waiting if each.channel != id]
        if id in await self._gaps.known_channels():
            await self._gaps.drop_channel(id)
            await drop_deleted_terms(self._database)
