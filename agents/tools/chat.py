"""`search_chat` and `read_chat`. What they give is in the thread's ledger before the model sees it."""

import asyncio
import re
import time
from collections.abc import Awaitable, Iterator, Sequence
from dataclasses import replace
from zoneinfo import ZoneInfo

from langchain_core.tools import BaseTool, ToolException, tool
from pydantic.json_schema import SkipJsonSchema

from agents.context import current_turn
from agents.evidence.urls import url_key
from agents.models.text import storable
from agents.seam import Action, ChatExcerpt, ChatPeriod, ChatPost, ChatRefused, Source, TeamChat, ToolOutput
from agents.tools import chat_text
from agents.tools.chat_dates import parse_period
from agents.tools.chat_digest import Digester
from agents.tools.untrusted import mark_private

OptionalText = str | SkipJsonSchema[None]
THREAD_POST_CHARACTERS = 4_000
_PASTED = re.compile(r"[\s<]*(https?://[^\s<>|]+)")


@tool
async def search_chat(
    query: str,
    channel: OptionalText = None,
    author: OptionalText = None,
    after: OptionalText = None,
    before: OptionalText = None,
) -> str:
    """Search the team's chat by keywords. Dates are ISO 8601, and a day starts at 00:00."""
    zone, query = _zone(), storable(query)
    since, until = await asyncio.to_thread(parse_period, after, before, zone)
    filters = {"channel": storable(channel or ""), "author": storable(author or "")}
    found = await _unless_refused(_chat().search(query, **filters, after=since, before=until))
    text, shown = chat_text.search_result(query, found.posts, found.gaps, zone)
    await _record(shown, found)
    return text


def read_chat_tool(digester: Digester) -> BaseTool:
    @tool
    async def read_chat(target: str, after: OptionalText = None, before: OptionalText = None) -> str:
        """Read a permalink's thread and files, or a channel (#name, or "here"), by default its last 7 days."""
        since, until = await asyncio.to_thread(parse_period, after, before, _zone())
        found = await _unless_refused(
            _chat().read(storable(target), after=since, before=until, size=digester.capacity)
        )
        if found.period:
            return await _channel_result(found, found.period, digester)
        if found.linked and (pasted := _PASTED.match(storable(target))):
            # A message has several permalinks, and an answer may well cite the one that was pasted.
            await current_turn().ledger.add(*_sources(found.linked, pasted[1]))
        return await _thread_result(found, digester.room)

    return read_chat


async def _channel_result(found: ChatExcerpt, period: ChatPeriod, digester: Digester) -> str:
    turn, zone = current_turn(), _zone()
    digest = await digester.digest(found.posts, zone)
    gaps = list(found.gaps)
    if len(digest.covered) < len(found.posts):
        period = replace(period, since=digest.covered[0].sent_at)
        gaps.append("Earlier messages did not fit.")
    count = "1 message" if len(digest.covered) == 1 else f"{len(digest.covered):,} messages"
    extent = f"{count} {chat_text.format_period(period, zone)} ({zone.key})"
    await _record(digest.shown, found)
    # The answer may repeat the period and the count, so they are on record as a tool's output too.
    await turn.ledger.add(
        Action(turn.id, "read", " ".join([f"{period.channel}, {extent}.", *gaps])),
        ToolOutput("read_chat", extent),
    )
    notes = [f"This covers {period.channel}: {extent}.", *gaps]
    if digest.condensed:
        notes.append(f"The first {digest.condensed:,} are given as notes. A shorter period gives them whole.")
    return chat_text.as_data(digest.text, notes) if digest.covered else " ".join(notes)


async def _thread_result(found: ChatExcerpt, room: int) -> str:
    """Of a long thread, the linked message and the first are given, and then the latest."""
    zone = _zone()
    entries: dict[ChatPost, str] = {}
    for post in dict.fromkeys([*filter(None, [found.linked]), *found.posts[:1], *reversed(found.posts)]):
        if post == found.linked:
            text, label = chat_text.shortened(post.text, room // 4), f"{post.url} (the linked message)"
        else:
            text, label = chat_text.shortened(post.text, min(THREAD_POST_CHARACTERS, room // 16)), ""
        entry = chat_text.format_post(post, zone, text, label)
        room -= chat_text.size_of(entry) + 1
        if room < 0 and entries:
            break
        entries[post] = entry
    shown = [post for post in found.posts if post in entries]
    notes = list(found.gaps)
    if left_out := len(found.posts) - len(shown):
        notes.append(f"{left_out:,} earlier replies did not fit. Give `before` to read them.")
    await _record(shown, found)
    return chat_text.as_data("\n".join(entries[post] for post in shown), notes)


async def _record(shown: Sequence[ChatPost], found: ChatExcerpt) -> None:
    turn = current_turn()
    if any(post.private for post in found.posts):
        await mark_private(turn)
    if shown:
        await turn.ledger.add(*(source for post in shown for source in _sources(post)))


def _sources(post: ChatPost, *other_urls: str) -> Iterator[Source]:
    """A reply's permalink on Slack has a query, which a model may well leave off.

    The permalink as it stands is always a key, since the copies of a deleted message are found by it.
    """
    title, text = chat_text.title_of(post, _zone()), "\n".join([post.text, *post.files])
    sent = f"Sent on {chat_text.format_time(post.sent_at, _zone())}."
    for key in dict.fromkeys([post.url, *map(url_key, [post.url, post.url.partition("?")[0], *other_urls])]):
        yield Source(key, post.url, title, f"{text}\n\n{sent}", time.time(), post.author)


async def _unless_refused(reading: Awaitable[ChatExcerpt]) -> ChatExcerpt:
    try:
        return await reading
    except ChatRefused as refusal:
        raise ToolException(str(refusal)) from None


def _chat() -> TeamChat:
    if not (chat := current_turn().chat):
        raise ToolException("Reading the team's chat needs Slack or Discord.")
    return chat


def _zone() -> ZoneInfo:
    return ZoneInfo(current_turn().person.timezone)
