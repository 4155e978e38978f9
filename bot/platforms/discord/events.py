"""The gateway's events, passed to the listener."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any
from weakref import WeakValueDictionary

import discord
from tenacity import AsyncRetrying, RetryError, stop_after_delay, wait_exponential

from bot.platforms.discord.api import Api, Refused
from bot.platforms.discord.changes import Changes
from bot.platforms.discord.commands import COMMANDS, echo
from bot.platforms.discord.directory import Directory
from bot.platforms.discord.edits import Edits
from bot.platforms.discord.messages import Reader
from bot.platforms.discord.places import place_in, starter_of, time_of
from bot.platforms.discord.posts import BUTTON, Posts
from bot.platforms.emoji import base_emoji
from bot.platforms.interface import Listener, Message, Place, Reaction, TransientError
from bot.platforms.listeners import report_edit, report_reaction
from bot.platforms.retry import retry_briefly

log = logging.getLogger(__name__)

STORE_SECONDS = 300
EDIT_SECONDS = 3600
NOT_INSTALLED = "Sorry, I only work in servers that I have been added to."


class Events:
    def __init__(
        self,
        api: Api,
        reader: Reader,
        directory: Directory,
        posts: Posts,
        changes: Changes,
        listener: Listener,
    ) -> None:
        self._changes = changes
        self._api = api
        self._reader = reader
        self._bot = reader.bot
        self._directory = directory
        self._posts = posts
        self._listener = listener
        self._locks: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()
        self._edits = Edits()
        self.listening = True
        self.up = False

    def attach(self) -> None:
        for handlers in (self, self._changes):
            for name in dir(handlers):
                if name.startswith("on_"):
                    setattr(self._api.client, name, getattr(handlers, name))

    async def on_ready(self) -> None:
        self._changes.new_session()
        await self.on_resumed()

    async def on_resumed(self) -> None:
        self.up = True
        self._listener.reconnected()

    async def on_disconnect(self) -> None:
        self.up = False

    async def on_message(self, raw: discord.Message) -> None:
        self._changes.saved(raw)
        await self._said(raw)

    async def _said(self, raw: discord.Message) -> None:
        if raw.author.id == self._bot and not raw.interaction_metadata:
            self._posts.remember(raw.id, raw.nonce)
        else:
            await self._hear(raw, lambda place: self._reader.read(raw, place))

    async def on_raw_message_edit(self, edit: discord.RawMessageUpdateEvent) -> None:
        raw, old = edit.message, edit.cached_message
        self._changes.saved(raw)
        could_be_new = (
            not self._reader.mentions_bot(old) if old else time.time() - time_of(raw.id) < EDIT_SECONDS
        )
        adds_mention = could_be_new and self._reader.mentions_bot(raw)

        async def report(message: Message) -> str | None:
            await report_edit(self._listener, message)
            return await self._listener.hear(message) if adds_mention else None

        def read(place: Place) -> Message | None:
            message = self._reader.read(raw, place)
            return message and replace(message, edited_at=message.edited_at or time.time())

        if raw.author.id != self._bot and self._edits.is_edit(raw, old):
            await self._pass_on(raw, read, report)

    async def on_raw_message_delete(self, event: discord.RawMessageDeleteEvent) -> None:
        self._changes.deleted(event.guild_id, event.channel_id, [event.message_id])
        room = event.cached_message.channel if event.cached_message else self._room(event.channel_id)
        await self._deleted(room, [event.message_id])

    async def on_raw_bulk_message_delete(self, event: discord.RawBulkMessageDeleteEvent) -> None:
        self._changes.deleted(event.guild_id, event.channel_id, event.message_ids)
        # A cached message still knows its thread's channel when the thread is deleted right after it.
        room = event.cached_messages[0].channel if event.cached_messages else self._room(event.channel_id)
        await self._deleted(room, event.message_ids)

    async def on_thread_delete(self, thread: discord.Thread) -> None:
        """Its messages go with it, and have no events of their own. A forum post's first has the post's id."""
        ids = {raw.id for raw in self._api.client.cached_messages if raw.channel.id == thread.id}
        if isinstance(thread.parent, discord.ForumChannel):
            ids.add(thread.id)
        await self._deleted(thread, ids)

    async def on_raw_reaction_add(self, event: discord.RawReactionActionEvent) -> None:
        """This handles removals too, which do not say whose post it is or whether they come from a bot."""
        by_bot = event.user_id == self._bot or (event.member and event.member.bot)
        if not by_bot and event.message_author_id in (None, self._bot):
            person, added = f"discord:{event.user_id}", event.event_type == "REACTION_ADD"
            await self._reacted(event.channel_id, event.message_id, person, _emoji(event.emoji), added=added)

    on_raw_reaction_remove = on_raw_reaction_add

    async def on_raw_reaction_clear(self, event: discord.RawReactionClearEvent) -> None:
        await self._reacted(event.channel_id, event.message_id, "", "")

    async def on_raw_reaction_clear_emoji(self, event: discord.RawReactionClearEmojiEvent) -> None:
        await self._reacted(event.channel_id, event.message_id, "", _emoji(event.emoji))

    async def on_interaction(self, interaction: discord.Interaction) -> None:
        data: Any = interaction.data or {}
        # Every worker is given the interaction, and Discord refuses all responses but the first.
        with suppress(Refused, TransientError):
            if _is_out_of_reach(interaction):
                await self._api.call(interaction.response.send_message(NOT_INSTALLED, ephemeral=True))
            elif interaction.type is discord.InteractionType.application_command and data["name"] in COMMANDS:
                asked = " ".join(str(option["value"]) for option in data.get("options") or ())
                await self._command(interaction, echo(data["name"], asked))
            elif interaction.message and data.get("custom_id", "").startswith(BUTTON):
                await self._press(interaction, interaction.message, data["custom_id"])

    async def _command(self, interaction: discord.Interaction, text: str) -> None:
        """The echo also comes back as a message, so the others hear it if this worker dies now."""
        respond = partial(interaction.response.send_message, text, suppress_embeds=True)
        shown: object = None
        # discord.py trips over a callback that is answered with no body, as older API versions do.
        with suppress(TypeError):
            shown = (await retry_briefly(lambda: self._api.call(respond()))).resource
        if not isinstance(shown, discord.Message):
            shown = await retry_briefly(lambda: self._api.call(interaction.original_response()))
        if note := await self._hear(
            shown, lambda place: self._reader.question(shown, place, interaction.user)
        ):
            await self._api.call(interaction.followup.send(note, ephemeral=True))

    async def _press(self, interaction: discord.Interaction, post: discord.Message, custom_id: str) -> None:
        buttons = (button for row in post.components for button in getattr(row, "children", ()))
        label = next((str(button.label) for button in buttons if button.custom_id == custom_id), "")
        _, _, value = custom_id.split(":", 2)

        def pressed(place: Place) -> Message:
            return Message(
                id=str(interaction.id),
                place=place,
                author=str(interaction.user.id),
                text=label,
                sent_at=time_of(interaction.id),
                author_name=str(interaction.user.display_name),
                mentions_bot=True,
                button=value,
            )

        note, response = await self._hear(post, pressed), interaction.response
        await self._api.call(response.send_message(note, ephemeral=True) if note else response.defer())

    async def _hear(self, raw: discord.Message, read_at: Callable[[Place], Message | None]) -> str | None:
        return await self._pass_on(raw, read_at, self._listener.hear)

    async def _pass_on(
        self,
        raw: discord.Message,
        read_at: Callable[[Place], Message | None],
        report: Callable[[Message], Awaitable[str | None]],
    ) -> str | None:
        starter = starter_of(raw, self._bot)

        async def store() -> str | None:
            place = await self._place(raw.channel, starter)
            message = place and read_at(place)
            return await report(message) if message else None

        return await self._store_in_order(_thread_of(raw.channel, starter), store)

    async def _deleted(self, room: discord.abc.Snowflake, messages: Iterable[int]) -> None:
        for id in sorted(messages):

            async def store(id: int = id) -> None:
                await self._listener.deleted("discord", await self._channel_of(room), str(id))

            await self._store_in_order(_thread_of(room, id), store)

    async def _reacted(self, room: int, post: int, person: str, emoji: str, *, added: bool = False) -> None:
        cached = discord.utils.get(reversed(self._api.client.cached_messages), id=post)
        if cached and cached.author.id != self._bot:
            return

        async def store() -> None:
            channel = await self._channel_of(self._room(room))
            await report_reaction(
                self._listener, Reaction("discord", channel, str(post), person, emoji, added)
            )

        await self._store_in_order(post, store)

    def _room(self, id: int) -> discord.abc.Snowflake:
        return self._api.client.get_channel(id) or self._api.channel(id)

    async def _place(self, room: discord.abc.Snowflake, starter: int) -> Place | None:
        return place_in(room, starter) or place_in(await self._directory.channel(room.id), starter)

    async def _channel_of(self, room: discord.abc.Snowflake) -> str:
        """Return the id that `Place.channel` has, which for a thread is its parent's."""
        place = await self._place(room, 0)
        return place.channel if place else str(room.id)

    async def _store_in_order(self, key: int, store: Callable[[], Awaitable[str | None]]) -> str | None:
        """Each event has its own task. A lock wakes its waiters in order, which keeps the order under a key."""
        async with self._locks.setdefault(key, asyncio.Lock()):
            # Discord sends an event once, so a fault in storing it is waited out here.
            trials = AsyncRetrying(stop=stop_after_delay(STORE_SECONDS), wait=wait_exponential(0.1, max=5))
            try:
                async for trial in trials:
                    with trial:
                        return await store() if self.listening else None
            except RetryError:
                log.exception("An event from Discord could not be stored. Catching up from history.")
                self._listener.reconnected()
        return None


def _thread_of(room: discord.abc.Snowflake, starter: int) -> int:
    return starter if isinstance(room, discord.abc.GuildChannel) else room.id


def _emoji(emoji: discord.PartialEmoji) -> str:
    """A server's own emoji loses its name when it is deleted."""
    return f":{emoji.name or emoji.id}:" if emoji.id else base_emoji(emoji.name)


def _is_out_of_reach(interaction: discord.Interaction) -> bool:
    """Anyone can add an app to their own account, and then call it in servers and DMs where its bot is not."""
    if interaction.guild_id is None:
        return interaction.context.private_channel
    return interaction.is_user_integration() and not interaction.is_guild_integration()
