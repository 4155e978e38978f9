"""What the bot writes: threads, posts, files, edits, and the sign that it is at work."""

import io
import re
import time
from collections import OrderedDict
from typing import Any

import discord

from bot.platforms.discord.api import (
    THREAD_ARCHIVED,
    THREAD_EXISTS,
    UNKNOWN_CHANNEL,
    UNKNOWN_MESSAGE,
    Api,
)
from bot.platforms.discord.archive import Archive
from bot.platforms.discord.messages import Reader
from bot.platforms.discord.places import snowflake_at
from bot.platforms.emoji import AT_WORK
from bot.platforms.interface import Button, Message, Part, Place
from bot.platforms.mentions import notified_by, with_mention
from bot.platforms.refusals import ignoring

BUTTON = "crew:"
LABEL_LIMIT = 80
NAME_LIMIT = 100
CLOCK_SKEW = 10
NONCE_SECONDS = 120
REMEMBERED = 10_000
LINK = re.compile(r"\[([^\[\]]*)\]\([^()\s]*\)")


class Posts:
    def __init__(self, api: Api, reader: Reader, archive: Archive) -> None:
        self._api = api
        self._reader = reader
        self._bot = reader.bot
        self._archive = archive
        self._nonces: OrderedDict[int, str] = OrderedDict()

    def remember(self, post: int, nonce: int | str | None) -> None:
        """History leaves the nonce out. Only the response and the gateway's event carry it."""
        if nonce:
            self._nonces[post] = str(nonce)
            if len(self._nonces) > REMEMBERED:
                self._nonces.popitem(last=False)

    async def post(self, place: Place, part: Part) -> str:
        if not place.thread:
            return await self._send(place.channel, part)
        if not self._api.client.get_channel(int(place.thread)):
            await self._open_thread(place)
        with ignoring(UNKNOWN_CHANNEL):
            return await self._send(place.thread, part)
        # This fails unless the starter is in the channel, so a deleted private thread never spills into it.
        starter = discord.MessageReference(message_id=int(place.thread), channel_id=int(place.channel))
        return await self._send(place.channel, part, reference=starter)

    async def _open_thread(self, place: Place) -> None:
        id = int(place.thread)
        starter = discord.utils.get(reversed(self._api.client.cached_messages), id=id)
        starter = starter or await self._archive.starter(place)
        if starter and (starter.flags.has_thread or starter.channel.id == id):
            return
        question = starter and self._reader.read(starter, place)
        name = thread_name(question.text if question else "")
        with self._api.optional("opening a thread"), ignoring(THREAD_EXISTS, UNKNOWN_MESSAGE):
            await self._api.call(
                self._api.client.http.start_thread_with_message(
                    place.channel, id, name=name, auto_archive_duration=1440
                )
            )

    async def _send(self, channel: str, part: Part, **more: Any) -> str:
        if part.file_name:
            more["file"] = discord.File(io.BytesIO(part.file), part.file_name, description=_caption(part))
        if people := notified_by(part):
            more["allowed_mentions"] = discord.AllowedMentions(
                users=[discord.Object(id) for id in people], everyone=False, roles=False, replied_user=False
            )
        await part.before_send()
        sending = self._api.channel(channel).send(
            with_mention(part, part.text) or None,
            nonce=part.key,
            suppress_embeds=True,
            view=_view(part),
            **more,
        )
        posted = await self._api.call(sending)
        self.remember(posted.id, part.key)
        return str(posted.id)

    async def find(self, place: Place, part: Part, since: float) -> str | None:
        # An equal post from just before `since` is most likely another part. While Discord still knows the
        # nonce, posting again settles that; later, a clock that runs fast must not cause a second post.
        doubtful = CLOCK_SKEW if time.time() - since > NONCE_SECONDS else 0
        earliest = snowflake_at(since - doubtful)
        in_thread = False
        for channel in filter(None, (place.thread, place.channel)):
            async for raw in self._archive.backwards(channel, since - CLOCK_SKEW):
                in_thread = channel == place.thread
                replies_to = str(raw.reference.message_id) if raw.reference else ""
                if raw.author.id != self._bot or not (in_thread or replies_to == place.thread):
                    continue
                nonce = raw.nonce or self._nonces.get(raw.id)
                if nonce == part.key or (not nonce and raw.id >= earliest and _shows(raw, part)):
                    return str(raw.id)
            if in_thread or self._api.client.get_channel(int(channel)):
                break
        return None

    async def edit(self, place: Place, post: str, part: Part) -> None:
        async def edit_in(channel: str) -> None:
            message = self._api.channel(channel).get_partial_message(int(post))
            await self._api.call(message.edit(content=with_mention(part, part.text), view=_view(part)))

        if place.thread:
            with ignoring(UNKNOWN_CHANNEL, UNKNOWN_MESSAGE):
                with ignoring(THREAD_ARCHIVED):
                    return await edit_in(place.thread)
                await self._api.call(self._api.client.http.edit_channel(place.thread, archived=False))
                return await edit_in(place.thread)
        return await edit_in(place.channel)

    async def busy(self, place: Place, message: Message, on: bool) -> None:
        await self.set_reaction(place, message, AT_WORK, on)

    async def set_reaction(self, place: Place, message: Message, emoji: str, on: bool) -> None:
        if not message.id.isdecimal() or message.button:
            return
        channels = (
            (place.channel, place.thread) if message.id == place.thread else (place.thread, place.channel)
        )
        for channel in filter(None, channels):
            target = self._api.channel(channel).get_partial_message(int(message.id))
            with self._api.optional("reactions"), ignoring(UNKNOWN_CHANNEL, UNKNOWN_MESSAGE):
                me = discord.Object(self._bot)
                await self._api.call(target.add_reaction(emoji) if on else target.remove_reaction(emoji, me))
                return


def thread_name(question: str) -> str:
    return _shorten(" ".join(LINK.sub(r"\1", question).split()), NAME_LIMIT) or "Question"


def _shorten(text: str, limit: int) -> str:
    """Counted in UTF-16 units, the stricter of the ways in which Discord counts."""
    units = text.encode("utf-16-le", "ignore")
    return text if len(units) <= 2 * limit else units[: 2 * limit - 2].decode("utf-16-le", "ignore") + "…"


def _caption(part: Part) -> str:
    """Discord rewrites a file's name but keeps its description."""
    return f"{part.file_name[:200]} ({part.key})"


def _shows(raw: discord.Message, part: Part) -> bool:
    if part.file_name:
        return any(
            file.size == len(part.file) and file.description in (None, _caption(part))
            for file in raw.attachments
        )
    if part.buttons:
        # A button's value names its turn, and outlasts edits of the text.
        rows = (row for row in getattr(raw, "components", ()) if isinstance(row, discord.ActionRow))
        return _custom_id(0, part.buttons[0]) in {item.custom_id for row in rows for item in row.children}
    return not raw.attachments and raw.content.strip() == with_mention(part, part.text).strip()


def _custom_id(index: int, button: Button) -> str:
    return f"{BUTTON}{index}:{button.value}"


def _view(part: Part) -> discord.ui.View:
    view = discord.ui.View(timeout=None)
    for index, button in enumerate(part.buttons):
        label = _shorten(button.label, LABEL_LIMIT)
        view.add_item(discord.ui.Button(label=label, custom_id=_custom_id(index, button)))
    # A press is read from its id alone, by any worker. A stopped view is not kept in memory.
    view.stop()
    return view
