"""The gateway's events, passed to the listener."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any
from weakref import WeakValueDictionary

import discord
from tenacity import AsyncRetrying, RetryError, stop_after_delay, wait_exponential

from bot.platforms.discord.api import Api, Refused
from bot.platforms.discord.changes import Changes
from bot.platforms.discord.commands import COMMANDS, echo
from bot.platforms.discord.directory import Directory
from bot.platforms.discord.messages import Reader
from bot.platforms.discord.places import place_in, starter_of, time_of
from bot.platforms.discord.posts import BUTTON, Posts
from bot.platforms.interface import Listener, Message, Place, TransientError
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
        if could_be_new and raw.edited_at and self._reader.mentions_bot(raw):
            await self._said(raw)

    async def on_raw_message_delete(self, event: discord.RawMessageDeleteEvent) -> None:
        self._changes.deleted(event.guild_id, event.channel_id, [event.message_id])
        await self._deleted(event.channel_id, [event.message_id])

    async def on_raw_bulk_message_delete(self, event: discord.RawBulkMessageDeleteEvent) -> None:
        self._changes.deleted(event.guild_id, event.channel_id, event.message_ids)
        await self._deleted(event.channel_id, event.message_ids)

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
        starter = starter_of(raw, self._bot)

        async def store() -> str | None:
            place = place_in(raw.channel, starter)
            place = place or place_in(await self._directory.channel(raw.channel.id), starter)
            message = place and read_at(place)
            return await self._listener.hear(message) if message else None

        return await self._store_in_order(raw.channel, starter, store)

    async def _deleted(self, channel_id: int, messages: Iterable[int]) -> None:
        known = self._api.client.get_channel(channel_id) or self._api.channel(channel_id)
        for id in messages:

            async def store(id: int = id) -> None:
                place = place_in(known, id) or place_in(await self._directory.channel(channel_id), id)
                await self._listener.deleted("discord", place.channel if place else str(channel_id), str(id))

            await self._store_in_order(known, id, store)

    async def _store_in_order(
        self, channel: discord.abc.Snowflake, starter: int, store: Callable[[], Awaitable[str | None]]
    ) -> str | None:
        """Each event has its own task. A lock wakes its waiters in order, which keeps a thread's order."""
        thread = starter if isinstance(channel, discord.abc.GuildChannel) else channel.id
        async with self._locks.setdefault(thread, asyncio.Lock()):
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


def _is_out_of_reach(interaction: discord.Interaction) -> bool:
    """Anyone can add an app to their own account, and then call it in servers and DMs where its bot is not."""
    if interaction.guild_id is None:
        return interaction.context.private_channel
    return interaction.is_user_integration() and not interaction.is_guild_integration()
