"""Reading back: a thread's past, what was said while the bot was away, and whether a post landed."""

from collections.abc import AsyncIterator, Sequence

from bot.platforms.interface import Message, Place
from bot.platforms.slack.api import Api, Json
from bot.platforms.slack.directory import Directory, is_private
from bot.platforms.slack.messages import Identity
from bot.platforms.slack.text import TAG, markup_of

HISTORY_LIMIT = 200
CHANNEL_KINDS = ("im", "public_channel", "private_channel", "mpim")


class Archive:
    def __init__(self, api: Api, me: Identity, directory: Directory) -> None:
        self._api = api
        self._me = me
        self._directory = directory

    def pages(
        self, channel: str, thread: str, since: float, *, wait: bool = False
    ) -> AsyncIterator[list[Json]]:
        """A thread from its start, or a channel from its end."""
        return self._api.pages(
            "conversations.replies" if thread else "conversations.history",
            "messages",
            wait=wait,
            channel=channel,
            ts=thread or None,
            oldest=f"{since:.6f}" if since > 0 else None,
            include_all_metadata=True,
        )

    async def history(self, place: Place, before: Message, since: float) -> list[Message]:
        if place.thread == before.id:
            return []
        found: dict[str, Json] = {}
        async for page in self.pages(place.channel, place.thread, since):
            found |= {
                raw["ts"]: raw
                for raw in page
                if since < float(raw["ts"]) < before.sent_at and self._me.read(raw, place)
            }
            if not place.thread and len(found) >= HISTORY_LIMIT:
                break
        said = [found[ts] for ts in sorted(found, key=float)]
        del said[1 if place.thread else 0 : -HISTORY_LIMIT]
        ids = {raw.get("user", "") for raw in said}
        ids |= {tag[1:] for raw in said for tag, _ in TAG.findall(markup_of(raw)) if tag[0] in "@#"}
        names = await self._directory.names(ids)
        return [message for raw in said if (message := self._me.read(raw, place, names))]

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
            for ts in sorted(found, key=float):
                if message := self._me.read(found[ts], self._me.place(channel, found[ts], private)):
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

    async def _said_in(self, channel: str, since: float, known: set[str]) -> dict[str, Json]:
        found: dict[str, Json] = {}
        # Replies are listed only under their root, so the last page reaches back past `since`.
        with self._api.optional("a channel's history"):
            async for page in self.pages(channel, "", 0, wait=True):
                found |= {raw["ts"]: raw for raw in page}
                if page and float(page[-1]["ts"]) <= since:
                    break
        active = {ts for ts, raw in found.items() if float(raw.get("latest_reply", 0)) > since}
        for thread in sorted(active | (known - found.keys())):
            with self._api.optional("a thread's history"):
                async for page in self.pages(channel, thread, since, wait=True):
                    found |= {raw["ts"]: raw for raw in page}
        return {ts: raw for ts, raw in found.items() if float(ts) > since}
