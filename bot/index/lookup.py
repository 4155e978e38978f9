"""Searches and reads the team's chat for one message. All that it gives is allowed, and fresh from the platform."""

import logging
import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial

from agents.seam import HIT_CHARACTERS, SEARCH_CHARACTERS, ChatPeriod, ChatRefused
from bot.index.permissions import Permissions, patiently
from bot.index.store import ChatIndex
from bot.platforms.history import Channel, ChatHistory, ChatMessage, MessageRef
from bot.platforms.interface import Message, PermanentError, TransientError
from bot.platforms.retry import retry_for

log = logging.getLogger(__name__)

# One text for what does not exist and for what may not be read, so that a refusal tells nothing.
NO_CHANNEL = (
    "That channel cannot be read from here. It may not exist, I may not be in it, "
    "or not everyone here may see it."
)
NO_MESSAGE = (
    "That link cannot be read from here. The message may not exist, I may not be in its channel, "
    "or not everyone here may see it."
)
NOT_A_PERMALINK = "That is no link to a message of this chat."
HERE = {"", "here", "this", "this channel", "current", "current channel"}
ANY = {"", "*", "all", "any", "anyone", "everyone", "all channels", "none", "null"}
"""What models write for a filter that they do not want."""
HITS = 60
HITS_WORTH_A_WAIT = 10
CONFIRM_SECONDS = 45
WEEK = 7 * 24 * 3600
READING_SECONDS = 120
"""How long a channel is read for. A platform's rate limit can make a busy week take longer."""
HEADING_BYTES = 50
_URL = re.compile(r"https?://[\w./:?&;=%#@~+-]+", re.ASCII)
_AUTHOR_ID = re.compile(r"<@!?(\w+)(?:\|[^>]*)?>")
_BOT_MARK = re.compile(r"\((?:a|this) bot\)")
"""A result puts it after a bot's name."""


@dataclass(frozen=True)
class Findings:
    messages: Sequence[ChatMessage] = ()
    channels: Mapping[str, Channel] = field(default_factory=dict)
    gaps: Sequence[str] = ()
    period: ChatPeriod | None = None
    linked: ChatMessage | None = None


@dataclass(frozen=True)
class Lookup:
    """Each call raises `ChatRefused`, or `PermanentError` if the platform does not answer."""

    history: ChatHistory
    index: ChatIndex
    asked: Message

    async def search(
        self, query: str, channel: str, author: str, after: float | None, before: float | None
    ) -> Findings:
        permissions, scope = Permissions(self.history, self.asked), self.index.scope
        if channel.strip().casefold() in ANY:
            channels = await permissions.candidates()
        else:
            channels = await self._named(channel, permissions)
        indexed = [each.id for each in channels if scope.covers(each)]
        hits = await self.index.search(
            query,
            self._platform,
            indexed,
            authors=self._authors(author),
            after=after,
            before=before,
            limit=HITS,
        )
        stored = _best_fitting([hit.message for hit in hits if not self._is_request(hit.message)])
        allowed = await permissions.allowed(message.channel for message in stored)
        messages, unchecked = await self._confirm([each for each in stored if each.channel in allowed])
        gaps = await self._index_gaps(indexed, after)
        if len(indexed) < len(channels):
            gaps.append("Not every channel is indexed. read_chat can read those that are not.")
        if unchecked:
            gaps.append("Some matches are left out, because the platform did not confirm them in time.")
        return Findings(messages, allowed, gaps)

    async def read(self, target: str, after: float | None, before: float | None, size: int) -> Findings:
        permissions = Permissions(self.history, self.asked)
        if not (url := _URL.search(target)):
            channels = await self._named(target, permissions)
            if len(channels) > 1:
                ids = ", ".join(channel.id for channel in channels)
                raise ChatRefused(f"Several channels have that name. Give one of these ids: {ids}.")
            return await self._read_channel(channels[0], after, before, size)
        ref = await patiently(partial(self.history.locate, url[0].replace("&amp;", "&").rstrip(".,;:!?")))
        if not ref:
            raise ChatRefused(NOT_A_PERMALINK)
        if not (channel := (await permissions.allowed([ref.channel])).get(ref.channel)):
            raise ChatRefused(NO_MESSAGE)
        if ref.id or (ref.thread and ref.thread != ref.channel):
            return await self._read_thread(channel, ref, after, before)
        return await self._read_channel(channel, after, before, size)

    @property
    def _platform(self) -> str:
        return self.asked.place.platform

    def _is_request(self, message: ChatMessage) -> bool:
        return message.id == self.asked.id and message.channel in (
            self.asked.place.channel,
            self.asked.place.thread,
        )

    def _authors(self, author: str) -> list[str]:
        author = _BOT_MARK.sub("", author).strip()
        if author.casefold() in ANY:
            return []
        if author.casefold().lstrip("@") in ("me", "i", "myself"):
            return [self.asked.author]
        return _AUTHOR_ID.findall(author) or [name for name in author.split(",") if name.strip("@ ")]

    async def _named(self, name: str, permissions: Permissions) -> list[Channel]:
        """Return the allowed channels of this name. The asking channel hides others that share its name."""
        name, own = name.strip(" \n\"'`*"), permissions.own_channel
        ids = [each.id for each in await patiently(partial(self.history.named, name))] if name else []
        allowed = await permissions.allowed(ids)
        if not allowed and name.casefold().lstrip("#").replace("_", " ").replace("-", " ") in HERE:
            if self.asked.place.direct:
                raise ChatRefused("This is a DM. Name a channel.")
            allowed = await permissions.allowed([own] if own else [])
        if not allowed:
            raise ChatRefused(NO_CHANNEL)
        return [allowed[own]] if own in allowed else sorted(allowed.values(), key=lambda each: each.id)

    async def _confirm(self, stored: Sequence[ChatMessage]) -> tuple[list[ChatMessage], bool]:
        """Return the messages as they now stand, and whether some went unchecked. The index is corrected."""
        current: dict[MessageRef, ChatMessage | None] = {}

        async def check_the_rest() -> None:
            current.update(
                await self.history.current([each.ref for each in stored if each.ref not in current])
            )
            if any(each.ref not in current for each in stored[:HITS_WORTH_A_WAIT]):
                raise TransientError("some of the best matches are not confirmed")

        try:
            await retry_for(check_the_rest, CONFIRM_SECONDS)
        except PermanentError as error:
            log.warning("a search is incomplete: %s", error)
        checked = [(message, current[message.ref]) for message in stored if message.ref in current]
        await self.index.put([now for old, now in checked if now and now != old])
        for old, now in checked:
            if not now:
                await self.index.remove(old.platform, old.channel, [old.id])
        return [now for _, now in checked if now], len(checked) < len(stored)

    async def _index_gaps(self, channels: Sequence[str], after: float | None) -> list[str]:
        """Say where a search could not look. It speaks only of allowed channels, and of no message."""
        horizon = self.index.scope.horizon
        coverage = await self.index.coverage(self._platform, channels)
        gaps = []
        if not all(each.complete for each in coverage.values()):
            gaps.append(
                "The index is still incomplete, so matches may be missing. read_chat does not need it."
            )
        if after is not None and after < horizon:
            gaps.append(f"The index holds nothing before {datetime.fromtimestamp(horizon, UTC):%Y-%m-%d}.")
        return gaps

    async def _read_thread(
        self, channel: Channel, ref: MessageRef, after: float | None, before: float | None
    ) -> Findings:
        thread = list(await patiently(partial(self.history.thread, ref)))
        if thread and ref.id and all(message.id != ref.id for message in thread):
            # A very long thread comes without its middle.
            thread += filter(None, (await patiently(partial(self.history.current, [ref]))).values())
        thread = await self.index.without_erased(sorted(thread, key=lambda message: message.sent_at))
        linked = next((message for message in thread if message.id == ref.id or not ref.id), None)
        if not linked:
            raise ChatRefused(NO_MESSAGE)
        messages = [each for each in thread if each is linked or _is_within(each, after, before)]
        return Findings(messages, {channel.id: channel}, linked=linked)

    async def _read_channel(
        self, channel: Channel, after: float | None, before: float | None, size: int
    ) -> Findings:
        now = max(time.time(), self.asked.sent_at)
        until = min(before or now, now)
        since = until - WEEK if after is None else after
        if since >= until:
            raise ChatRefused("That period has not begun yet.")
        period = ChatPeriod(f"#{channel.name}", since, until)
        found, reached, finished = await self._walk(channel, period, size)
        gaps = []
        if reached > since:
            period = replace(period, since=min(reached, until))
            gaps.append("Earlier messages were not read.")
        if not finished:
            gaps.append("Some replies in threads may be missing.")
        wanted = [
            each for each in found if _is_within(each, period.since, until) and not self._is_request(each)
        ]
        messages = await self.index.without_erased(sorted(wanted, key=lambda message: message.sent_at))
        return Findings(messages, {channel.id: channel}, gaps, period)

    async def _walk(
        self, channel: Channel, period: ChatPeriod, size: int
    ) -> tuple[list[ChatMessage], float, bool]:
        """Read back until the period, the room or the time ends.

        Return the messages, the time that was reached, and whether the walk came to its end.
        """
        deadline = time.monotonic() + READING_SECONDS
        found: dict[str, ChatMessage] = {}
        cursor, reached = "", period.until
        while size > 0 and (left := deadline - time.monotonic()) > 0:
            step = partial(self.history.page, channel.id, cursor, since=period.since, until=period.until)
            try:
                page = await retry_for(step, left)
            except PermanentError as error:
                if not found:
                    raise
                log.warning("a channel was read only in part: %s", error)
                break
            size -= sum(
                HEADING_BYTES + len(each.text.encode()) for each in page.messages if each.id not in found
            )
            found |= {message.id: message for message in page.messages}
            if page.cursor is None:
                return list(found.values()), period.since, True
            cursor, reached = page.cursor, page.reached
        return list(found.values()), reached, False


def _best_fitting(hits: Sequence[ChatMessage]) -> list[ChatMessage]:
    """Keep a little more than a result has room for, since confirming a hit can cost a request."""
    room, kept = SEARCH_CHARACTERS, []
    for hit in hits:
        if room > 0:
            kept.append(hit)
        room -= min(len(hit.text), HIT_CHARACTERS) + len(hit.permalink) + len(hit.author_name)
    return kept


def _is_within(message: ChatMessage, after: float | None, before: float | None) -> bool:
    return (after is None or message.sent_at >= after) and (before is None or message.sent_at < before)
