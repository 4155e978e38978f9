"""The few messages before a mention at the top of a channel, to which it may well refer."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from agents.redaction import Redactor
from bot.database.interface import Queries, marks
from bot.index.store import ChatIndex
from bot.platforms.history import ChatHistory, ChatMessage
from bot.platforms.interface import Message, PermanentError, TransientError
from bot.settings import Settings
from bot.store import lines
from bot.store.chat_copies import NEARBY_LINE, erase_line, nearby_lines
from bot.store.lines import Line
from bot.store.messages import message_key

log = logging.getLogger(__name__)

MOST_MESSAGES = 5
OLDEST_SECONDS = 7 * 24 * 3600
NEAREST_CHARACTERS = 1_200
OTHER_CHARACTERS = 250
READ_ALL = "[read_chat gives all of it"
LOOKUP_SECONDS = 2
"""The answer waits no longer than this, and goes without them."""


@dataclass(frozen=True)
class NearbyMessages:
    history: Callable[[], ChatHistory]
    index: ChatIndex
    database: Queries
    redact: Redactor
    unstored: Callable[[], Sequence[ChatMessage]] = tuple
    """Gives the messages that are on their way into the index."""

    async def lines_before(self, message: Message) -> list[Line]:
        place = message.place
        if place.direct or place.closed or place.thread != message.id or not message.mentions_bot:
            return []
        # The index can spare a request, but never gives the text, since it may have missed a deletion.
        if await self._index_shows_none(message):
            return []
        try:
            async with asyncio.timeout(LOOKUP_SECONDS):
                found = await self.history().preceding(message, MOST_MESSAGES)
        except (TransientError, PermanentError, TimeoutError) as error:
            log.info("the messages before a mention were not read: %r", error)
            return []
        talk = await self.index.without_erased(await self._talk(found, message))
        return [
            self._line(each, NEAREST_CHARACTERS if each is talk[-1] else OTHER_CHARACTERS) for each in talk
        ]

    async def _index_shows_none(self, message: Message) -> bool:
        """Events reach the index in order, so once it has heard the mention it has heard what went before."""
        place = message.place
        if not self.index.scope.enabled:
            return False
        heard = [each for each in self.unstored() if each.channel == place.channel and each.thread == each.id]
        heard += await self.index.messages(
            place.platform,
            place.channel,
            before=message.sent_at + 0.001,
            limit=2 * MOST_MESSAGES,
            top_level_only=True,
        )
        if all(each.id != message.id for each in heard):
            return False
        earlier = {each.id: each for each in heard if each.sent_at < message.sent_at}
        latest = sorted(earlier.values(), key=lambda each: each.sent_at)[-MOST_MESSAGES:]
        if await self._talk(latest, message):
            return False
        coverage = (await self.index.coverage(place.platform, [place.channel]))[place.channel]
        needed = latest[0].sent_at if len(latest) == MOST_MESSAGES else message.sent_at - OLDEST_SECONDS
        return coverage.complete or (coverage.since is not None and coverage.since <= needed)

    async def _talk(self, found: Sequence[ChatMessage], message: Message) -> list[ChatMessage]:
        """Leave out what is old, and the requests to the bot: each of those is a conversation of its own."""
        recent = {
            message_key(each.platform, each.channel, each.id): each
            for each in found
            if not each.own and each.sent_at > message.sent_at - OLDEST_SECONDS
        }
        if not recent:
            return []
        sql = f"SELECT key FROM crew_messages WHERE key IN ({marks([*recent])}) AND state NOT IN ('context', 'read')"
        requests = {row["key"] for row in await self.database.rows(sql, *recent)}
        return [each for key, each in recent.items() if key not in requests]

    def _line(self, message: ChatMessage, characters: int) -> Line:
        text, own_text = _shown(message, self.redact, characters, f"{READ_ALL}: {message.permalink}]")
        author = f"{message.platform}:{message.author}"
        return Line(
            NEARBY_LINE + message.id, "person", text, name=name_of(message), author=author, own_text=own_text
        )


def _shown(
    message: ChatMessage | Message, redact: Redactor, characters: int, link: str
) -> tuple[str, str | None]:
    """Return a line's `text` and `own_text`. `link` ends a line that does not hold the whole message."""
    text = redact(message.text)
    parts = ["[earlier in the channel, not said to you]", text[:characters]]
    parts += [f"[file: {redact(each.name)}]" for each in message.attachments[:MOST_MESSAGES]]
    if len(text) > characters or message.attachments:
        parts.append(link)
    return " ".join(filter(None, parts)), text[:characters] if message.attachments else None


async def follow_edit(database: Queries, settings: Settings, message: Message) -> None:
    """Rewrite the message in the threads that read it before their mention."""
    if message.place.thread != message.id:
        return
    for row in await nearby_lines(database, message.place.channel, [message.id]):
        _, marker, rest = row["text"].rpartition(READ_ALL)
        text, own_text = _shown(message, settings.team.redact, NEAREST_CHARACTERS, marker and marker + rest)
        line = replace(Line.from_row(row), text=text, own_text=own_text)
        await database.run(
            *lines.rewrite(row["conversation"], line), lines.forget_results(row["conversation"])
        )


async def follow_deletion(database: Queries, channel: str, message_id: str) -> None:
    """The index does this too, but only for the channels that it covers."""
    for row in await nearby_lines(database, channel, [message_id]):
        await database.run(*erase_line(row))


def name_of(message: ChatMessage) -> str:
    name = message.author_name or message.author
    if message.own:
        return f"{name} (this bot)"
    return f"{name} (a bot)" if message.from_bot else name
