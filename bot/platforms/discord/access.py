"""Which of Discord's channels the bot is in, and who can read them.

The gateway's copy of a server misses changes while it is disconnected, so everything here is asked for.
"""

import asyncio
from dataclasses import dataclass
from typing import Any

import discord

from bot.platforms.cache import Cache
from bot.platforms.discord.api import (
    MISSING_ACCESS,
    UNKNOWN_CHANNEL,
    UNKNOWN_MEMBER,
    UNKNOWN_SERVER,
    UNKNOWN_USER,
    Api,
)
from bot.platforms.discord.places import is_private, is_snowflake
from bot.platforms.discord.rooms import Rooms
from bot.platforms.history import Channel
from bot.platforms.interface import Place
from bot.platforms.refusals import ignoring

MOST_THREADS = 50
"""Each private thread takes a request to learn whether a person is in it. The latest ones are asked about."""
OPEN_SERVERS = {"COMMUNITY", "DISCOVERABLE", "PREVIEW_ENABLED"}
"""The features of a server that is meant for the public."""
ChatChannel = discord.TextChannel | discord.ForumChannel | discord.VoiceChannel | discord.StageChannel


@dataclass(frozen=True)
class Server:
    guild: discord.Guild
    channels: dict[str, ChatChannel]
    """Those that the bot can read."""


class Access:
    def __init__(self, api: Api, rooms: Rooms, bot: int) -> None:
        self._api = api
        self._client = api.client
        self._rooms = rooms
        self._bot = str(bot)
        self.channels = Cache(self._list_channels)
        self.readable = Cache(self._list_readable)
        self._server = Cache(self._fetch_server)
        self._member = Cache(self._fetch_member)
        self._private_threads: dict[str, Channel] = {}
        self._scanned: set[str] = set()
        """The channels whose archived private threads were listed. Later ones are seen while active."""

    def forget(self) -> None:
        self.channels.clear()
        self.readable.clear()

    def forget_thread(self, id: str) -> None:
        self._private_threads.pop(id, None)

    def forget_archives(self) -> None:
        self._scanned.clear()
        self._private_threads.clear()

    def note_thread(self, thread: discord.Thread) -> Channel:
        server, id, parent = map(str, (thread.guild.id, thread.id, thread.parent_id))
        channel = Channel("discord", server, id, thread.name, archived=thread.archived, parent=parent)
        self._private_threads[id] = channel
        return channel

    async def channel(self, id: str) -> Channel | None:
        if not (room := await self._rooms.get(id)) or room.channel != id:
            return None
        server = await self._server.fresh(room.server)
        if not server or not (channel := server.channels.get(room.parent or id)):
            return None
        if not room.private_thread:
            return describe(channel)
        if isinstance(thread := await self._rooms.fetch(id), discord.Thread):
            return self.note_thread(thread)
        self.forget_thread(id)
        return None

    async def is_outsider(self, server: str, person: str) -> bool:
        member = await self._member.fresh(server, person)
        return not member or bool(member.get("flags", 0) & discord.MemberFlags.guest.flag)

    async def is_open_to_strangers(self, place: Place) -> bool:
        """Guests get into voice channels, and anyone into what a server for the public shows to everyone."""
        server = await self._server.fresh(place.workspace)
        if not server or not (channel := server.channels.get(place.channel)):
            return True
        if isinstance(channel, discord.VoiceChannel | discord.StageChannel):
            return True
        is_public = bool(OPEN_SERVERS.intersection(server.guild.features) or server.guild.vanity_url_code)
        return (
            is_public and not place.closed and channel.permissions_for(server.guild.default_role).view_channel
        )

    async def can_read(self, person: str, id: str) -> bool:
        if not (room := await self._rooms.get(id)) or room.channel != id:
            return False
        server, payload = await asyncio.gather(
            self._server.fresh(room.server), self._member.fresh(room.server, person)
        )
        if not server or not payload or not (channel := server.channels.get(room.parent or id)):
            return False
        member = self._as_member(server.guild, payload)
        if room.private_thread:
            return await self._reads_thread(member, channel, id) and bool(await self._rooms.fetch(id))
        return reads(member, channel)

    async def _reads_thread(self, member: discord.Member, parent: ChatChannel, thread: str) -> bool:
        if not reads(member, parent):
            return False
        if parent.permissions_for(member).manage_threads:
            return True
        with self._api.optional("a thread's members"), ignoring(UNKNOWN_MEMBER, UNKNOWN_CHANNEL):
            return bool(await self._api.call(self._client.http.get_thread_member(thread, member.id)))
        return False

    async def _list_readable(self, person: str) -> frozenset[str]:
        channels = await self.channels.recent()
        ids: set[str] = set()
        for workspace in {channel.workspace for channel in channels}:
            server = await self._server.fresh(workspace)
            if not server or not (payload := await self._member.fresh(workspace, person)):
                continue
            member = self._as_member(server.guild, payload)
            ids |= {id for id, channel in server.channels.items() if reads(member, channel)}
            threads = [channel for channel in channels if channel.parent in server.channels]
            for thread in sorted(threads, key=lambda thread: int(thread.id))[-MOST_THREADS:]:
                if await self._reads_thread(member, server.channels[thread.parent], thread.id):
                    ids.add(thread.id)
        return frozenset(ids)

    async def _list_channels(self) -> list[Channel]:
        async def server_ids() -> list[str]:
            return [str(each.id) async for each in self._client.fetch_guilds(limit=None, with_counts=False)]

        channels: dict[str, Channel] = {}
        for id in await self._api.call(server_ids()):
            if server := await self._server.fresh(id):
                channels |= {id: describe(channel) for id, channel in server.channels.items()}
                await self._find_private_threads(server)
        threads = [thread for thread in self._private_threads.values() if thread.parent in channels]
        return [*channels.values(), *threads]

    async def _find_private_threads(self, server: Server) -> None:
        for thread in await self._api.call(server.guild.active_threads()):
            if thread.is_private():
                self.note_thread(thread)
        for id, channel in server.channels.items():
            if id not in self._scanned and channel.type is discord.ChannelType.text:
                assert isinstance(channel, discord.TextChannel)
                with self._api.optional("archived private threads"):
                    await self._api.call(self._scan_archive(channel))
                self._scanned.add(id)

    async def _scan_archive(self, channel: discord.TextChannel) -> None:
        async for thread in channel.archived_threads(private=True, joined=True, limit=None):
            self.note_thread(thread)

    async def _fetch_server(self, id: str) -> Server | None:
        """Return None if the bot has left it. Any other refusal raises: it must not look like an empty list."""
        with ignoring(UNKNOWN_SERVER, MISSING_ACCESS):
            guild, payload = await asyncio.gather(
                self._api.call(self._client.fetch_guild(int(id), with_counts=False)),
                self._api.call(self._client.http.get_member(id, self._bot)),
            )
            me = self._as_member(guild, dict(payload))
            listed = await self._api.call(guild.fetch_channels())
            return Server(
                guild,
                {str(each.id): each for each in listed if isinstance(each, ChatChannel) and reads(me, each)},
            )
        return None

    async def _fetch_member(self, server: str, person: str) -> dict[str, Any] | None:
        if is_snowflake(server) and is_snowflake(person):
            with self._api.optional("people's roles"), ignoring(UNKNOWN_SERVER, UNKNOWN_MEMBER, UNKNOWN_USER):
                return dict(await self._api.call(self._client.http.get_member(server, person)))
        return None

    def _as_member(self, guild: discord.Guild, payload: Any) -> discord.Member:
        return discord.Member(data=payload, guild=guild, state=self._client._connection)


def reads(reader: discord.Member | discord.Role, channel: ChatChannel) -> bool:
    if isinstance(reader, discord.Member) and reader.flags.guest:
        return False
    rights = channel.permissions_for(reader)
    return all(getattr(rights, right) for right in _rights_to_read(channel))


def _rights_to_read(channel: ChatChannel) -> list[str]:
    rights = ["view_channel", "read_message_history"]
    return (
        [*rights, "connect"] if isinstance(channel, discord.VoiceChannel | discord.StageChannel) else rights
    )


def describe(channel: ChatChannel) -> Channel:
    overrides = channel.overwrites.values()
    denied = any(getattr(each, right) is False for each in overrides for right in _rights_to_read(channel))
    private = denied or channel.nsfw or is_private(channel) or not reads(channel.guild.default_role, channel)
    return Channel("discord", str(channel.guild.id), str(channel.id), channel.name, private=private)
