"""Reading back: a thread's past, and what was said while the bot was away."""

from collections.abc import AsyncIterator, Sequence

import discord

from bot.platforms.discord.api import UNKNOWN_CHANNEL, UNKNOWN_MESSAGE, Api
from bot.platforms.discord.directory import Directory
from bot.platforms.discord.messages import Reader
from bot.platforms.discord.pages import page_before
from bot.platforms.discord.parsers import parse_message
from bot.platforms.discord.places import TICKS_PER_MS, place_in, snowflake_at, starter_of, time_of
from bot.platforms.interface import Message, Place
from bot.platforms.refusals import ignoring
from bot.platforms.retry import retry_briefly

HISTORY_LIMIT = 200
Readable = discord.TextChannel | discord.VoiceChannel | discord.Thread


class Archive:
    def __init__(self, api: Api, reader: Reader, directory: Directory) -> None:
        self._api = api
        self._reader = reader
        self._bot = reader.bot
        self._directory = directory

    async def backwards(
        self, channel: int | str, since: float, before: int | None = None, *, wait: bool = False
    ) -> AsyncIterator[discord.Message]:
        """Read a channel, newest first. A thread that was never opened has no messages."""

        async def page() -> tuple[list[discord.Message], int | None]:
            with ignoring(UNKNOWN_CHANNEL):
                return await page_before(self._api, channel, before)
            return [], None

        while True:
            found, before = await (retry_briefly(page) if wait else page())
            for raw in found:
                if time_of(raw.id) > since:
                    yield raw
            if not before or time_of(before) <= since:
                return

    async def history(self, place: Place, before: Message, since: float) -> list[Message]:
        if place.thread == before.id:
            return []
        said: list[Message] = []
        end = snowflake_at(before.sent_at) + 2 * TICKS_PER_MS
        async for raw in self.backwards(place.thread or place.channel, since, end):
            if time_of(raw.id) < before.sent_at and (message := self._reader.read(raw, place)):
                said.append(message)
            if len(said) == HISTORY_LIMIT:
                break
        if place.thread and time_of(int(place.thread)) > since and not (said and said[-1].id == place.thread):
            starter = await self.starter(place)
            if starter and (message := self._reader.read(starter, place)):
                said.append(message)
        return said[::-1]

    async def starter(self, place: Place) -> discord.Message | None:
        """It is in the parent channel, except that a forum post holds its own."""
        for channel in (place.channel, place.thread):
            with self._api.optional("a thread's first message"), ignoring(UNKNOWN_MESSAGE, UNKNOWN_CHANNEL):
                data = await self._api.call(self._api.client.http.get_message(channel, place.thread))
                return parse_message(self._api.channel(channel), data)
        return None

    async def missed(self, since: float, known: Sequence[Place]) -> AsyncIterator[Message]:
        # Discord lists neither a bot's DMs nor, in one call, the threads that were archived meanwhile.
        unlisted = {place.thread or place.channel: place for place in known if place.platform == "discord"}
        for server in await retry_briefly(self._directory.servers):
            for channel in await self._channels(server):
                unlisted.pop(str(channel.id), None)
                if _may_have_news(channel, since):
                    for raw in await self._said_in(channel.id, since):
                        place = place_in(channel, starter_of(raw, self._bot))
                        if place and (message := self._reader.read(raw, place)):
                            yield message
        for id, place in unlisted.items():
            for raw in await self._said_in(id, since):
                if message := self._reader.read(raw, place):
                    yield message

    async def _channels(self, server: discord.Guild) -> list[Readable]:
        """Channels come before threads, so that a starter is heard before its follow-ups."""
        channels: Sequence[object] = server.channels
        threads: Sequence[object] = server.threads
        with self._api.optional("a list of channels"):
            channels = await retry_briefly(lambda: self._api.call(server.fetch_channels()))
        with self._api.optional("a list of threads"):
            threads = await retry_briefly(lambda: self._api.call(server.active_threads()))
        return [channel for channel in (*channels, *threads) if isinstance(channel, Readable)]

    async def _said_in(self, channel: int | str, since: float) -> list[discord.Message]:
        with self._api.optional("a channel's history"):
            return [raw async for raw in self.backwards(channel, since, wait=True)][::-1]
        return []


def _may_have_news(channel: Readable, since: float) -> bool:
    if channel.last_message_id and time_of(channel.last_message_id) <= since:
        return False
    me = channel.guild.me
    return isinstance(channel, discord.Thread) or not me or channel.permissions_for(me).view_channel
