"""Reading back: a thread's past, what was said while the bot was away, and whether a post landed."""

from collections.abc import AsyncIterator, Sequence

from bot.platforms.interface import Message, Place, TransientError
from bot.platforms.slack.api import Api
from bot.platforms.slack.directory import Directory, is_private
from bot.platforms.slack.messages import Identity, needs_author_lookup, needs_bot_lookup
from bot.platforms.slack.payloads import Raw, timestamp

HISTORY_LIMIT = 200
EXCHANGE_LIMIT = 20
EXCHANGE_SECONDS = 24 * 3600
"""How far apart a question and its answer are looked for."""
CHANNEL_KINDS = ("im", "public_channel", "private_channel", "mpim")


class Archive:
    def __init__(self, api: Api, me: Identity, directory: Directory) -> None:
        self._api = api
        self._me = me
        self._directory = directory

    async def pages(
        self, channel: str, thread: str, since: float, until: float | None = None, *, wait: bool = False
    ) -> AsyncIterator[list[Raw]]:
        """Read a thread from its start, or a channel from its end."""
        async for page in self._api.pages(
            "conversations.replies" if thread else "conversations.history",
            "messages",
            wait=wait,
            channel=channel,
            ts=thread or None,
            oldest=f"{since:.6f}" if since > 0 else None,
            latest=f"{until:.6f}" if until else None,
            include_all_metadata=True,
        ):
            yield [raw for raw in page if timestamp(raw)]

    async def history(self, place: Place, before: Message, since: float) -> list[Message]:
        if place.thread == before.id:
            return []
        found: dict[str, Raw] = {}
        exchange: list[Raw] = []
        async for page in self.pages(place.channel, place.thread, since):
            for raw in page:
                if not since < _time(raw) < before.sent_at:
                    continue
                if place.direct and raw["ts"] == place.thread:
                    exchange = await self._exchange(place.channel, raw)
                elif self._me.is_heard(raw):
                    found[raw["ts"]] = raw
            if not place.thread and len(found) >= HISTORY_LIMIT:
                break
        root = [found.pop(place.thread)] if place.thread in found else exchange
        said = root + sorted(found.values(), key=_time)[-HISTORY_LIMIT:]
        names = await self._directory.names(said)
        return [self._me.read(raw, place, names) or self._me.read_own(raw, place) for raw in said]

    async def _exchange(self, channel: str, root: Raw) -> list[Raw]:
        """Return the question and the answer, in a DM's main conversation, of which `root` is a part."""
        if self._me.is_heard(root):
            exchange, answered = [root], False
            for raw in await self._between(channel, _time(root), _time(root) + EXCHANGE_SECONDS):
                if answered and self._me.is_heard(raw):
                    break
                answered = answered or not self._me.is_heard(raw)
                exchange.append(raw)
            return exchange[:EXCHANGE_LIMIT]
        if not self._me.wrote(root):
            return []
        exchange = [root]
        for raw in reversed(await self._between(channel, _time(root) - EXCHANGE_SECONDS, _time(root))):
            exchange.insert(0, raw)
            if self._me.is_heard(raw):
                return exchange[-EXCHANGE_LIMIT:]
        return [root]

    async def _between(self, channel: str, since: float, until: float) -> list[Raw]:
        """Return what people said and what the bot answered, oldest first."""
        said = [
            raw
            async for page in self.pages(channel, "", since, until)
            for raw in page
            if since < _time(raw) < until and self._me.is_conversation(raw)
        ]
        return sorted(said, key=_time)

    async def missed(self, since: float, known: Sequence[Place]) -> AsyncIterator[Message]:
        threads: dict[str, set[str]] = {}
        for place in known:
            if (place.platform, place.workspace) == ("slack", self._me.team):
                threads.setdefault(place.channel, set()).update([place.thread] if place.thread else [])
        listed = await self._channels()
        for channel in listed | threads:
            found = await self._said_in(channel, since, threads.get(channel, set()))
            if not found:
                continue
            private = listed[channel] if channel in listed else await self._directory.private(channel)
            for raw in sorted(found.values(), key=_time):
                author_is_known = not needs_author_lookup(raw) and not needs_bot_lookup(raw)
                names = await self._directory.names([raw], quickly=author_is_known, with_bots=True)
                if needs_author_lookup(raw) and raw["user"] in names.unanswered:
                    raise TransientError("Slack did not say whether a message is a person's or a bot's")
                if message := self._me.read(raw, self._me.place(channel, raw, private), names):
                    yield message

    async def _channels(self) -> dict[str, bool]:
        """The bot's channels, and whether each is private. One kind at a time, as each has its own scope."""
        channels: dict[str, bool] = {}
        for kind in CHANNEL_KINDS:
            with self._api.optional("a list of the bot's channels"):
                async for page in self._api.pages(
                    "users.conversations", "channels", wait=True, types=kind, exclude_archived=True
                ):
                    channels |= {channel["id"]: is_private(channel) for channel in page}
        return channels

    async def _said_in(self, channel: str, since: float, known: set[str]) -> dict[str, Raw]:
        found: dict[str, Raw] = {}
        # Replies are listed only under their root, so the last page reaches back past `since`.
        with self._api.optional("a channel's history"):
            async for page in self.pages(channel, "", 0, wait=True):
                found |= {raw["ts"]: raw for raw in page}
                if page and float(page[-1]["ts"]) <= since:
                    break
        active = {ts for ts, raw in found.items() if float(timestamp(raw, "latest_reply") or 0) > since}
        for thread in sorted(active | (known - found.keys())):
            with self._api.optional("a thread's history"):
                async for page in self.pages(channel, thread, since, wait=True):
                    found |= {raw["ts"]: raw for raw in page}
        return {ts: raw for ts, raw in found.items() if float(ts) > since}


def _time(raw: Raw) -> float:
    return float(raw["ts"])
