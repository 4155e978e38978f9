"""Discord as a `ChatHistory`."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

from bot.platforms.channel_names import channels_named
from bot.platforms.discord.access import Access
from bot.platforms.discord.api import MISSING_ACCESS, UNKNOWN_CHANNEL, Api
from bot.platforms.discord.messages import Reader
from bot.platforms.discord.pages import PAGE, page_before
from bot.platforms.discord.permalinks import parse_permalink
from bot.platforms.discord.places import TICKS_PER_MS, is_snowflake, snowflake_at, time_of
from bot.platforms.discord.rooms import Room, Rooms
from bot.platforms.feed import Feed
from bot.platforms.history import (
    LOOKBACK_SECONDS,
    Channel,
    ChatMessage,
    MessageRef,
    Observer,
    Page,
    channel_id,
)
from bot.platforms.interface import Message, PermanentError, TransientError
from bot.platforms.refusals import ignoring
from bot.platforms.walk import Outcome, Period, Step, advance

GONE = (UNKNOWN_CHANNEL, MISSING_ACCESS)
PUBLIC_THREADS = (10, 11)


class DiscordHistory:
    def __init__(self, api: Api, reader: Reader, rooms: Rooms, access: Access, feed: Feed) -> None:
        self._api = api
        self._http = api.client.http
        self._reader = reader
        self._rooms = rooms
        self._access = access
        self._feed = feed

    def subscribe(self, observer: Observer) -> None:
        self._feed.subscribe(observer)

    async def channels(self) -> Sequence[Channel]:
        return await self._access.channels.recent()

    async def channel(self, id: str) -> Channel | None:
        return await self._access.channel(id)

    async def named(self, name: str) -> Sequence[Channel]:
        return channels_named(name, await self.channels())

    async def has_outsiders(self, channel: str) -> bool:
        # Discord shares no channel between servers, and lets guests into voice channels only.
        room = await self._rooms.get(channel)
        return not room or room.voice

    async def is_outsider(self, workspace: str, person: str) -> bool:
        return await self._access.is_outsider(workspace, person)

    async def readable(self, person: str) -> frozenset[str]:
        return await self._access.readable.recent(person)

    async def can_read(self, person: str, channel: str) -> bool:
        return await self._access.can_read(person, channel)

    async def locate(self, url: str) -> MessageRef | None:
        if not (ids := parse_permalink(url)):
            return None
        room = await self._rooms.get(ids[0])
        return room.ref(ids[1]) if room else MessageRef(*ids)

    async def page(
        self,
        channel: str,
        cursor: str = "",
        *,
        since: float = 0.0,
        until: float | None = None,
        lookback: float = LOOKBACK_SECONDS,
    ) -> Page:
        if not (room := await self._room_in(channel, channel)):
            raise PermanentError("The channel is gone, or the bot cannot see it.")
        period = Period(since, until or time.time() + 60)
        first = [] if room.forum else [Step("messages", channel)]
        if not room.private_thread and not room.voice:
            first += [Step("active", channel), Step("archived", channel)]

        async def take(step: Step) -> Outcome:
            if step.kind == "active":
                listed = await self._api.call(self._http.get_active_threads(room.server))
                return [], _thread_steps(listed["threads"], channel, period)
            if step.kind == "archived":
                return [], await self._archived(step, period)
            if step.target == channel:
                return await self._messages(room, step, period)
            with ignoring(*GONE):
                if thread := await self._room_in(channel, step.target):
                    return await self._messages(thread, step, period)
            return [], []

        return await advance(cursor, first, period, take)

    async def _messages(self, room: Room, step: Step, period: Period) -> Outcome:
        end = snowflake_at(min(period.until, time.time() + 60)) + TICKS_PER_MS
        messages, before = await self._read(room, int(step.position or end))
        if not before or time_of(before) < period.since:
            return messages, []
        return messages, [Step("messages", room.id, time_of(before), str(before))]

    async def _archived(self, step: Step, period: Period) -> list[Step]:
        """Threads are listed by when they were archived, which is after their last message."""
        listed = await self._api.call(
            self._http.get_public_archived_threads(step.target, step.position or None, PAGE)
        )
        steps = _thread_steps(listed["threads"], step.target, period)
        if listed["has_more"] and listed["threads"]:
            position = listed["threads"][-1]["thread_metadata"]["archive_timestamp"]
            archived_at = datetime.fromisoformat(position).timestamp()
            if archived_at >= period.since and position != step.position:
                steps.append(Step("archived", step.target, archived_at, position))
        return steps

    async def _read(self, room: Room, before: int | None) -> tuple[list[ChatMessage], int | None]:
        found, before = await page_before(self._api, room.id, before)
        return [message for raw in found if (message := room.read(self._reader, raw))], before

    async def _room_in(self, channel: str, id: str) -> Room | None:
        """A link can pair any two ids, so a room is read only as a part of the channel that it belongs to."""
        room = await self._rooms.get(id)
        return room if room and room.channel == channel else None

    async def thread(self, ref: MessageRef, limit: int = 500) -> Sequence[ChatMessage]:
        root = MessageRef(ref.channel, ref.thread or ref.id, ref.thread or ref.id)
        found: dict[str, ChatMessage] = {}
        with ignoring(*GONE):
            if (room := await self._room_in(ref.channel, root.id)) and room.parent:
                before = None
                while len(found) < limit:
                    messages, before = await self._read(room, before)
                    found |= {message.id: message for message in messages}
                    if not before:
                        break
        if root.id not in found and root.id != ref.channel:
            starters: dict[MessageRef, ChatMessage | None] = {}
            await self._check([root], starters)
            found |= {message.id: message for message in starters.values() if message}
        said = sorted(found.values(), key=lambda message: int(message.id))
        del said[1 : max(len(said) - limit + 1, 1)]
        return said

    async def preceding(self, message: Message, limit: int) -> Sequence[ChatMessage]:
        room = None if message.place.direct else await self._rooms.get(channel_id(message.place))
        if not room or room.forum:
            return []
        before = int(message.id) if is_snowflake(message.id) else snowflake_at(message.sent_at)
        messages, _ = await self._read(room, before)
        return messages[:limit][::-1]

    async def current(self, refs: Sequence[MessageRef]) -> Mapping[MessageRef, ChatMessage | None]:
        found: dict[MessageRef, ChatMessage | None] = {}
        groups: defaultdict[tuple[str, str], list[MessageRef]] = defaultdict(list)
        for ref in refs:
            with suppress(TransientError):
                channel = await self._rooms.get(ref.channel)
                groups[ref.channel, _holder(ref, bool(channel and channel.forum))].append(ref)

        async def check(waiting: list[MessageRef]) -> None:
            with suppress(TransientError):
                await self._check(waiting, found)

        await asyncio.gather(*map(check, groups.values()))
        return found

    async def _check(self, refs: list[MessageRef], found: dict[MessageRef, ChatMessage | None]) -> None:
        """Look up messages of one room, newest first, and put each into `found` as soon as it is known."""
        found.update({ref: None for ref in refs if not is_snowflake(ref.id)})
        waiting = sorted((ref for ref in refs if is_snowflake(ref.id)), key=lambda ref: int(ref.id))
        channel = await self._rooms.get(refs[0].channel)
        room = channel and await self._room_in(channel.id, _holder(refs[0], channel.forum))
        with ignoring(*GONE):
            while room and not room.forum and waiting:
                messages, before = await self._read(room, int(waiting[-1].id) + 1)
                by_id = {message.id: message for message in messages}
                while waiting and int(waiting[-1].id) >= (before or 0):
                    ref = waiting.pop()
                    found[ref] = by_id.get(ref.id)
        found.update(dict.fromkeys(waiting))


def _holder(ref: MessageRef, in_forum: bool) -> str:
    """Return the id of the room that holds a message. A thread's first message lies outside it."""
    if in_forum:
        return ref.thread or ref.id
    return ref.channel if ref.thread in ("", ref.id) else ref.thread


def _thread_steps(threads: Iterable[Any], channel: str, period: Period) -> list[Step]:
    steps = []
    for thread in threads:
        if thread.get("parent_id") != channel or thread.get("type") not in PUBLIC_THREADS:
            continue
        last = str(thread.get("last_message_id"))
        newest = time_of(int(last)) if is_snowflake(last) else period.until
        if newest >= period.since and time_of(int(thread["id"])) < period.until:
            steps.append(Step("messages", thread["id"], newest))
    return steps
