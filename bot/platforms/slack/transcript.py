"""Slack's payloads as `ChatMessage`s."""

from collections.abc import Mapping, Sequence

from bot.platforms.history import ChatMessage, MessageRef
from bot.platforms.own_posts import without_guards
from bot.platforms.slack.directory import Directory
from bot.platforms.slack.messages import Identity, Names
from bot.platforms.slack.payloads import Raw, child, timestamp
from bot.platforms.slack.permalinks import permalink


class Transcript:
    def __init__(self, me: Identity, directory: Directory) -> None:
        self._me = me
        self._directory = directory

    async def read(
        self, channel: str, payloads: Sequence[Raw], known: Mapping[str, Raw] | None = None
    ) -> list[ChatMessage]:
        """Keep what people and bots said, in the same order. The `known` users need no look-up."""
        said = [raw for raw in payloads if timestamp(raw) and self._me.is_conversation(raw)]
        names = await self._directory.names(said, known=known)
        return [self._message(channel, raw, names) for raw in said]

    def _message(self, channel: str, raw: Raw, names: Names) -> ChatMessage:
        place = self._me.place(channel, raw, private=True)
        message = self._me.read(raw, place, names) or self._me.read_own(raw, place)
        return ChatMessage(
            platform="slack",
            workspace=self._me.team,
            channel=channel,
            id=message.id,
            thread=place.thread,
            author=message.author,
            author_name=message.author_name or (self._me.name if message.own else message.author),
            text=without_guards(message.text) if message.own else message.text,
            sent_at=message.sent_at,
            permalink=permalink(self._me.site, MessageRef(channel, message.id, place.thread)),
            attachments=tuple(file for file in message.attachments if not file.quoted),
            edited_at=float(timestamp(child(raw, "edited")) or 0),
            from_bot=message.from_bot,
            own=message.own,
        )
