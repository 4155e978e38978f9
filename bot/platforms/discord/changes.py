"""The gateway's events as chat events. Each also drops whatever it makes stale."""

from collections.abc import Iterable

import discord

from bot.platforms.discord.access import Access
from bot.platforms.discord.messages import Reader
from bot.platforms.discord.rooms import Rooms
from bot.platforms.feed import Feed
from bot.platforms.history import ChannelChanged, ChatEvent, MessageSaved, MessagesDeleted, ThreadDeleted


class Changes:
    """`Events` calls the plain methods. discord.py calls those that start with `on_`."""

    def __init__(self, reader: Reader, rooms: Rooms, access: Access, feed: Feed) -> None:
        self._reader = reader
        self._rooms = rooms
        self._access = access
        self._feed = feed

    def saved(self, raw: discord.Message) -> None:
        async def read() -> list[ChatEvent]:
            room = await self._rooms.get(str(raw.channel.id))
            message = room and room.read(self._reader, raw)
            return [MessageSaved(message)] if message else []

        if not isinstance(raw.channel, discord.DMChannel):
            self._feed.publish_later(read)

    def deleted(self, server: int | None, room_id: int, messages: Iterable[int]) -> None:
        async def read() -> list[ChatEvent]:
            room = await self._rooms.get(str(room_id))
            ids = tuple(map(str, sorted(messages)))
            return [MessagesDeleted("discord", room.channel if room else str(room_id), ids)]

        if server:
            self._feed.publish_later(read)

    def new_session(self) -> None:
        """Unlike a resumed one, it does not replay what was missed."""
        self._access.forget_archives()
        self._access.forget()

    def _changed(self, channel: int | str = "") -> None:
        self._access.forget()
        self._feed.publish(ChannelChanged("discord", str(channel)))

    async def on_guild_channel_create(self, channel: discord.abc.GuildChannel) -> None:
        self._changed(channel.id)

    async def on_guild_channel_delete(self, channel: discord.abc.GuildChannel) -> None:
        self._changed(channel.id)
        # Its private threads go with it, and have no events of their own.
        self._changed()

    async def on_guild_channel_update(
        self, old: discord.abc.GuildChannel, new: discord.abc.GuildChannel
    ) -> None:
        self._changed(new.id)

    async def on_guild_role_update(self, old: discord.Role, new: discord.Role) -> None:
        if old.permissions != new.permissions:
            self._changed()

    async def on_member_update(self, old: discord.Member, new: discord.Member) -> None:
        """Without the Server Members intent, this comes only for the bot itself."""
        self._changed()

    async def on_guild_join(self, subject: object) -> None:
        self._changed()

    on_guild_remove = on_guild_role_delete = on_guild_join

    async def on_thread_create(self, thread: discord.Thread) -> None:
        self._rooms.remember(thread)
        if thread.is_private():
            self._access.note_thread(thread)
            self._changed(thread.id)

    on_thread_join = on_thread_create

    async def on_thread_update(self, old: discord.Thread, new: discord.Thread) -> None:
        await self.on_thread_create(new)

    async def on_thread_remove(self, thread: discord.Thread) -> None:
        if thread.is_private():
            self._access.forget_thread(str(thread.id))
            self._changed(thread.id)

    async def on_raw_thread_delete(self, event: discord.RawThreadDeleteEvent) -> None:
        channel, thread = str(event.parent_id), str(event.thread_id)
        if event.thread_type is discord.ChannelType.private_thread:
            self._access.forget_thread(thread)
            self._changed(thread)
            return

        async def read() -> list[ChatEvent]:
            events: list[ChatEvent] = [ThreadDeleted("discord", channel, thread)]
            if (parent := await self._rooms.get(channel)) and parent.forum:
                events.append(MessagesDeleted("discord", channel, (thread,)))
            return events

        self._feed.publish_later(read)
