"""Slack as a `ChatHistory`."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from bot.platforms.channel_names import channels_named
from bot.platforms.feed import Feed
from bot.platforms.history import LOOKBACK_SECONDS, Channel, ChatMessage, MessageRef, Observer, Page
from bot.platforms.interface import Message, TransientError
from bot.platforms.refusals import ignoring
from bot.platforms.slack.access import Access
from bot.platforms.slack.api import Api
from bot.platforms.slack.directory import Directory
from bot.platforms.slack.messages import Identity
from bot.platforms.slack.payloads import Raw, child, children, string, timestamp
from bot.platforms.slack.permalinks import parse_permalink
from bot.platforms.slack.transcript import Transcript
from bot.platforms.walk import Outcome, Period, Step, advance

PAGE = 200
GONE = ("channel_not_found", "not_in_channel", "thread_not_found")
HISTORY, REPLIES = "conversations.history", "conversations.replies"


class SlackHistory:
    def __init__(self, api: Api, me: Identity, directory: Directory, access: Access, feed: Feed) -> None:
        self._api = api
        self._me = me
        self._directory = directory
        self._access = access
        self._feed = feed
        self._transcript = Transcript(me, directory)

    def subscribe(self, observer: Observer) -> None:
        self._feed.subscribe(observer)

    async def channels(self) -> Sequence[Channel]:
        return list((await self._access.channels.recent()).values())

    async def channel(self, id: str) -> Channel | None:
        return (await self._access.channels.fresh()).get(id)

    async def named(self, name: str) -> Sequence[Channel]:
        return channels_named(name, await self.channels())

    async def has_outsiders(self, channel: str) -> bool:
        return await self._access.has_outsiders(channel)

    async def is_outsider(self, workspace: str, person: str) -> bool:
        return await self._access.is_outsider(workspace, person)

    async def readable(self, person: str) -> frozenset[str]:
        return await self._access.readable(person)

    async def can_read(self, person: str, channel: str) -> bool:
        return await self._access.can_read(person, channel)

    async def locate(self, url: str) -> MessageRef | None:
        return parse_permalink(self._me.site, url)

    async def page(
        self,
        channel: str,
        cursor: str = "",
        *,
        since: float = 0.0,
        until: float | None = None,
        lookback: float = LOOKBACK_SECONDS,
    ) -> Page:
        period = Period(since, until or time.time() + 60)

        async def take(step: Step) -> Outcome:
            if step.kind == "roots":
                payloads, steps = await self._roots(step, period, lookback)
            else:
                payloads, steps = await self._replies(channel, step, period)
            within = [raw for raw in payloads if float(raw["ts"]) in period]
            known = await self._directory.roster() if within else {}
            return await self._transcript.read(channel, within, known), steps

        return await advance(cursor, [Step("roots", channel)], period, take)

    async def _roots(self, step: Step, period: Period, lookback: float) -> tuple[list[Raw], list[Step]]:
        """Slack's own cursors expire, so the position is a message's time."""
        latest = step.position or _bound(period.until)
        roots, more = await self._top_level(
            step.target, oldest=_bound(period.since - lookback - 1), latest=latest, limit=PAGE
        )
        steps = [
            Step("replies", root["ts"], float(last))
            for root in roots
            if (last := timestamp(root, "latest_reply")) and float(last) >= period.since
        ]
        if more and (earliest := roots[-1]["ts"]) != latest:
            steps.append(Step("roots", step.target, float(earliest), earliest))
        return roots, steps

    async def _replies(self, channel: str, step: Step, period: Period) -> tuple[list[Raw], list[Step]]:
        with ignoring("thread_not_found"):
            with ignoring("invalid_cursor"):
                page = await self._api.read(
                    REPLIES,
                    channel=channel,
                    ts=step.target,
                    oldest=_bound(period.since - 1),
                    cursor=step.position or None,
                    limit=PAGE,
                    include_all_metadata=True,
                )
                replies = [raw for raw in _messages(page) if raw["ts"] != step.target]
                position = string(child(page, "response_metadata"), "next_cursor")
                return replies, [step._replace(position=position)] if position else []
            return [], [step._replace(position="")]
        return [], []

    async def _top_level(self, channel: str, **bounds: Any) -> tuple[list[Raw], bool]:
        """Return one page, newest first, and whether there are older messages within the bounds."""
        page = await self._api.read(HISTORY, channel=channel, include_all_metadata=True, **bounds)
        payloads = sorted(_messages(page), key=lambda raw: float(raw["ts"]), reverse=True)
        more = page.get("has_more") or string(child(page, "response_metadata"), "next_cursor")
        return payloads, bool(payloads and more)

    async def _in_thread(self, channel: str, ts: str, **bounds: Any) -> list[Raw]:
        """Return a thread's messages, oldest first. Slack repeats the root on every page."""
        found: dict[str, Raw] = {}
        with ignoring(*GONE):
            async for page in self._api.responses(
                REPLIES, channel=channel, ts=ts, limit=PAGE, include_all_metadata=True, **bounds
            ):
                found |= {raw["ts"]: raw for raw in _messages(page)}
        return sorted(found.values(), key=lambda raw: float(raw["ts"]))

    async def thread(self, ref: MessageRef, limit: int = 500) -> Sequence[ChatMessage]:
        if not (ts := ref.thread or ref.id):
            return []
        payloads = await self._in_thread(ref.channel, ts)
        # Asked for a reply, Slack gives that reply alone.
        if payloads and (root := timestamp(payloads[0], "thread_ts")) not in ("", payloads[0]["ts"], ts):
            payloads = await self._in_thread(ref.channel, root)
        said = list(filter(self._me.is_conversation, payloads))
        del said[1 : max(len(said) - limit + 1, 1)]
        return await self._transcript.read(ref.channel, said)

    async def preceding(self, message: Message, limit: int) -> Sequence[ChatMessage]:
        if message.place.direct or limit < 1:
            return []
        channel = message.place.channel
        payloads, _ = await self._top_level(
            channel, latest=_bound(message.sent_at), limit=min(3 * limit, PAGE)
        )
        said = list(filter(self._me.is_conversation, payloads))[:limit]
        return await self._transcript.read(channel, said[::-1])

    async def current(self, refs: Sequence[MessageRef]) -> Mapping[MessageRef, ChatMessage | None]:
        found: dict[MessageRef, ChatMessage | None] = {}
        groups: defaultdict[tuple[str, str], list[MessageRef]] = defaultdict(list)
        for ref in refs:
            if timestamp({"ts": ref.id}):
                groups[ref.channel, "" if ref.thread == ref.id else ref.thread or ref.id].append(ref)
            else:
                found[ref] = None

        async def check(channel: str, thread: str, waiting: list[MessageRef]) -> None:
            waiting.sort(key=lambda ref: float(ref.id))
            with suppress(TransientError):
                while waiting:
                    payloads, reached = await self._span(channel, thread, waiting[0].id, waiting[-1].id)
                    settled = [waiting.pop()]
                    while waiting and float(waiting[-1].id) >= reached:
                        settled.append(waiting.pop())
                    ids = {ref.id for ref in settled}
                    messages = await self._transcript.read(channel, [p for p in payloads if p["ts"] in ids])
                    by_id = {message.id: message for message in messages}
                    found.update({ref: by_id.get(ref.id) for ref in settled})

        await asyncio.gather(*(check(*where, waiting) for where, waiting in groups.items()))
        return found

    async def _span(self, channel: str, thread: str, oldest: str, latest: str) -> tuple[list[Raw], float]:
        """Read back from `latest` towards `oldest`, and say down to what time nothing is missing."""
        if thread:
            return await self._in_thread(channel, thread, oldest=oldest, latest=latest, inclusive=True), 0
        with ignoring(*GONE):
            payloads, more = await self._top_level(
                channel, oldest=oldest, latest=latest, inclusive=True, limit=PAGE
            )
            return payloads, float(payloads[-1]["ts"]) if more else 0
        return [], 0


def _messages(page: Raw) -> list[Raw]:
    return [raw for raw in children(page, "messages") if timestamp(raw)]


def _bound(time: float) -> str | None:
    return f"{time:.6f}" if 0 < time < 1e11 else None
