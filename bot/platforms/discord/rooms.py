"""Where a message lies. Discord's API calls both channels and threads channels; here either is a room."""

import logging
from dataclasses import dataclass

import discord

from bot.platforms.discord.api import MISSING_ACCESS, UNKNOWN_CHANNEL, Api
from bot.platforms.discord.messages import Reader
from bot.platforms.discord.permalinks import permalink
from bot.platforms.discord.places import is_snowflake
from bot.platforms.history import ChatMessage, MessageRef
from bot.platforms.interface import Place
from bot.platforms.refusals import ignoring

log = logging.getLogger(__name__)

REMEMBERED = 10_000


@dataclass(frozen=True)
class Room:
    server: str
    id: str
    name: str
    parent: str = ""
    """The channel of a thread."""
    private_thread: bool = False
    forum: bool = False
    voice: bool = False

    @property
    def channel(self) -> str:
        """The id of the `Channel` whose readers can read it."""
        return self.parent if self.parent and not self.private_thread else self.id

    def ref(self, message: str) -> MessageRef:
        return MessageRef(self.channel, message, self.id if self.parent else message)

    def read(self, reader: Reader, raw: discord.Message) -> ChatMessage | None:
        """Return None for what is not part of the conversation, and for a message that makes no sense."""
        try:
            return self._read(reader, raw)
        except Exception:
            log.exception("Skipping message %s from Discord, which could not be read.", raw.id)
            return None

    def _read(self, reader: Reader, raw: discord.Message) -> ChatMessage | None:
        ref = self.ref(str(raw.id))
        place = Place("discord", self.server, self.parent or self.id, ref.thread)
        if not (message := reader.read(raw, place) or reader.read_answer(raw, place)):
            return None
        # The reader knows a forum post's title only while the gateway lists the post.
        lacks_title = ref.id == self.id and self.parent and not message.text.startswith(f"{self.name}\n")
        text = f"{self.name}\n{message.text}".strip() if lacks_title else message.text
        # History does not give nicknames, and one person should have one name.
        name = raw.author.global_name or raw.author.name
        return ChatMessage(
            platform="discord",
            workspace=self.server,
            channel=ref.channel,
            id=ref.id,
            thread=ref.thread,
            author=message.author,
            author_name=str(name) if message.author == str(raw.author.id) else message.author_name,
            text=text,
            sent_at=message.sent_at,
            permalink=permalink(self.server, self.id, ref.id),
            attachments=tuple(file for file in message.attachments if not file.quoted),
            edited_at=message.edited_at,
            from_bot=message.from_bot,
            own=message.own,
        )


def room_of(channel: object) -> Room | None:
    if isinstance(channel, discord.Thread):
        server, id, parent = map(str, (channel.guild.id, channel.id, channel.parent_id))
        return Room(server, id, channel.name, parent, private_thread=channel.is_private())
    if isinstance(channel, discord.abc.GuildChannel):
        return Room(
            str(channel.guild.id),
            str(channel.id),
            channel.name,
            forum=isinstance(channel, discord.ForumChannel),
            voice=isinstance(channel, discord.VoiceChannel | discord.StageChannel),
        )
    return None


class Rooms:
    """A room's server, parent and kind never change, so they are remembered for good."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self._known: dict[str, Room] = {}

    async def get(self, id: str) -> Room | None:
        """Return None for a DM, and for a room that is gone or hidden, unless it was seen before."""
        if not is_snowflake(id):
            return None
        room = room_of(self._api.client.get_channel(int(id))) or self._known.get(id)
        return room or self.remember(await self.fetch(id))

    async def fetch(self, id: str) -> object:
        with ignoring(UNKNOWN_CHANNEL, MISSING_ACCESS):
            return await self._api.call(self._api.client.fetch_channel(int(id)))
        return None

    def remember(self, channel: object) -> Room | None:
        if room := room_of(channel):
            self._known[room.id] = room
            if len(self._known) > REMEMBERED:
                del self._known[next(iter(self._known))]
        return room
