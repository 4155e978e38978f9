"""Reactions on Slack, which knows emoji by name."""

import unicodedata

from async_lru import alru_cache

from bot.platforms.emoji import AT_WORK, base_emoji
from bot.platforms.interface import Message, Place, Reaction
from bot.platforms.refusals import ignoring
from bot.platforms.slack.api import Api
from bot.platforms.slack.directory import Directory
from bot.platforms.slack.messages import Identity
from bot.platforms.slack.payloads import Raw, child, children, string, timestamp

EVENTS = ("reaction_added", "reaction_removed")
NAMES = {
    "👍": "+1",
    "👎": "-1",
    "✅": "white_check_mark",
    "👌": "ok_hand",
    "❌": "x",
    "🔍": "mag",
    AT_WORK: "eyes",
}
"""Many others go by their Unicode name."""


class Reactions:
    def __init__(self, api: Api, me: Identity, directory: Directory) -> None:
        self._api = api
        self._me = me
        self._directory = directory
        self._post_id = alru_cache(maxsize=1024)(self._fetch_post_id)

    async def set(self, place: Place, message: Message, emoji: str, on: bool) -> None:
        method = "reactions.add" if on else "reactions.remove"
        with self._api.optional("reactions"), ignoring("already_reacted", "no_reaction", "message_not_found"):
            await self._api.read(method, channel=place.channel, timestamp=message.id, name=_name(emoji))

    async def read(self, event: Raw) -> Reaction | None:
        """Return None unless a person reacted to one of the bot's posts."""
        item, user, name = child(event, "item"), string(event, "user"), string(event, "reaction")
        channel, ts = string(item, "channel"), timestamp(item)
        if event.get("item_user") != self._me.user or not all((channel, ts, user, name)):
            return None
        if user == self._me.user or await self._directory.is_bot(user):
            return None
        post = await self._post_id(channel, ts)
        return Reaction(
            "slack", channel, post, f"slack:{user}", _emoji(name), added=event["type"] == "reaction_added"
        )

    async def _fetch_post_id(self, channel: str, ts: str) -> str:
        """An upload is known by its file's id, since Slack does not say which message it became."""
        with self._api.optional("a post's files"), ignoring("thread_not_found"):
            page = await self._api.read("conversations.replies", channel=channel, ts=ts, limit=1)
            for raw in children(page, "messages"):
                if raw.get("ts") == ts and (files := children(raw, "files")):
                    return string(files[0], "id") or ts
        return ts


def _name(emoji: str) -> str:
    emoji = base_emoji(emoji)
    return NAMES.get(emoji) or unicodedata.name(emoji[0], "").lower().replace(" ", "_")


def _emoji(name: str) -> str:
    # The table of names is large, and most processes never need it.
    from rich.emoji import Emoji

    return base_emoji(Emoji.replace(f":{name.partition('::')[0]}:"))
