"""Who people are and which channels are private, remembered for a short while."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress

from async_lru import alru_cache

from bot.platforms.interface import Profile, TransientError
from bot.platforms.slack.api import Api, Json, Refused
from bot.platforms.slack.content import markup_of, quoted_markup
from bot.platforms.slack.messages import Identity, Names, needs_author_lookup, needs_bot_lookup
from bot.platforms.slack.payloads import Raw, child, children, string
from bot.platforms.slack.text import unnamed_ids

PROFILE_SECONDS = 300
PRIVACY_SECONDS = 60
LOOKUP_SECONDS = 1
"""What a look-up may take of the 3 s in which an event needs its acknowledgement."""
HISTORY_LOOKUP_SECONDS = 10
ROSTER_SECONDS = 3
ROSTER_FIELDS = (
    "team_id",
    "enterprise_user",
    "deleted",
    "is_bot",
    "is_restricted",
    "is_ultra_restricted",
    "is_stranger",
)
MOST_LOOKUPS = 50
"""At one time. Slack allows about 100 a minute, and judging who may ask needs some of them."""


def is_private(channel: Raw) -> bool:
    return channel.get("is_private") is not False or bool(channel.get("is_im") or channel.get("is_mpim"))


class Directory:
    def __init__(self, api: Api, me: Identity) -> None:
        self._api = api
        self._me = me
        self._noted: dict[str, tuple[bool, float]] = {}
        self._user = alru_cache(maxsize=4096, ttl=PROFILE_SECONDS)(self.fetch_user)
        self._groups = alru_cache(maxsize=1, ttl=PROFILE_SECONDS)(self._fetch_groups)
        self._channel = alru_cache(maxsize=1024, ttl=PRIVACY_SECONDS)(self._fetch_channel)
        self._roster = alru_cache(maxsize=1, ttl=PROFILE_SECONDS)(self._fetch_roster)
        self._bot = alru_cache(maxsize=1024)(self._fetch_bot)
        self._changed_people: set[str] = set()

    def forget_person(self, person: str) -> None:
        self._user.cache_invalidate(person)
        self._changed_people.add(person)

    def forget_channel(self, channel: str) -> None:
        self._channel.cache_invalidate(channel)
        self._noted.pop(channel, None)

    async def roster(self) -> Mapping[str, Raw]:
        """Return the workspace's users by id, or none while a long list is still being read."""
        with suppress(TransientError, TimeoutError):
            async with asyncio.timeout(ROSTER_SECONDS):
                users = await asyncio.shield(self._roster())
                return {id: user for id, user in users.items() if id not in self._changed_people}
        return {}

    async def profile(self, person: str) -> Profile:
        user = await self._user(person)
        enterprise = child(user, "enterprise_user").get("enterprise_id")
        colleague = user.get("team_id", self._me.team) == self._me.team or (
            enterprise is not None and enterprise == self._me.enterprise
        )
        return Profile(
            name=_name(user),
            groups=frozenset(
                group["id"] for group in await self._groups() if person in (group.get("users") or ())
            ),
            workspaces=frozenset([self._me.team] if colleague and not user.get("is_stranger") else []),
            timezone=string(user, "tz") or None,
            deactivated=bool(user.get("deleted")),
            guest=bool(user.get("is_restricted") or user.get("is_ultra_restricted")),
        )

    async def names(
        self,
        messages: Sequence[Raw],
        *,
        quickly: bool = False,
        with_bots: bool = False,
        known: Mapping[str, Raw] | None = None,
    ) -> Names:
        """Look up the ids in these messages. `quickly` fits an event, and leaves out its author's name."""
        ids = [raw["user"] for raw in messages if needs_author_lookup(raw)]
        bots = [raw["bot_id"] for raw in messages if with_bots and needs_bot_lookup(raw)]
        ids += bots
        ids += [id for raw in messages for id in unnamed_ids(markup_of(raw) + quoted_markup(raw))]
        if not quickly:
            ids += [string(raw, "user") for raw in messages]
        wanted = [id for id in dict.fromkeys(ids) if id.isidentifier() and id != self._me.user]
        found = {id: known[id] for id in wanted if id in known} if known else {}
        unknown = [id for id in wanted if id not in found]

        async def look_up(id: str) -> None:
            with suppress(TransientError):
                # A late answer is still remembered for the next message.
                found[id] = await asyncio.shield(self._describe(id))

        with suppress(TimeoutError):
            async with asyncio.timeout(LOOKUP_SECONDS if quickly else HISTORY_LOOKUP_SECONDS):
                await asyncio.gather(*map(look_up, unknown[:MOST_LOOKUPS]))
        return Names(
            by_id={id: name for id, entry in found.items() if (name := _name(entry))},
            people=frozenset(id for id, entry in found.items() if entry.get("is_bot") is False),
            unanswered=frozenset(wanted) - found.keys(),
            bots={id: found[id] for id in bots if id in found},
        )

    async def is_bot(self, user: str) -> bool:
        """Say False where Slack does not answer in time for an event."""
        with suppress(TransientError, TimeoutError):
            async with asyncio.timeout(LOOKUP_SECONDS):
                return bool((await asyncio.shield(self._user(user))).get("is_bot"))
        return False

    async def channel_name(self, channel: str) -> str:
        return string(await self._channel(channel), "name")

    async def group_name(self, id: str) -> str:
        return next((_name(group) for group in await self._groups() if group.get("id") == id), "")

    async def _describe(self, id: str) -> Raw:
        if id[0] in "UW":
            return await self._user(id)
        if id[0] == "B":
            return await self._bot(id)
        if id[0] == "S":
            return next((group for group in await self._groups() if group.get("id") == id), {})
        # The bot can be in a private channel whose name those who read this thread may not know.
        if id[0] in "CG" and not is_private(channel := await self._channel(id)):
            return channel
        return {}

    def note(self, channel: str, private: bool) -> None:
        self._noted[channel] = private, time.monotonic() + PRIVACY_SECONDS

    async def private(self, channel: str) -> bool:
        """Only `message` events say what kind a channel is, and a channel can be made private at any time."""
        private, until = self._noted.get(channel, (True, 0.0))
        if channel.startswith("D") or time.monotonic() < until:
            return private
        with suppress(TransientError, TimeoutError):
            async with asyncio.timeout(LOOKUP_SECONDS):
                return is_private(await self._channel(channel))
        return True

    async def fetch_user(self, person: str) -> Json:
        with self._api.optional("people's names"):
            try:
                return dict(child(await self._api.read("users.info", user=person), "user"))
            except Refused as refusal:
                if refusal.code not in ("user_not_found", "user_not_visible"):
                    raise
                return {"is_stranger": True}
        return {}

    async def _fetch_bot(self, bot: str) -> Raw:
        with self._api.optional("a bot's app"):
            return child(await self._api.read("bots.info", bot=bot), "bot")
        return {}

    async def _fetch_roster(self) -> dict[str, Raw]:
        self._changed_people.clear()
        users: dict[str, Raw] = {}
        with self._api.optional("a list of the workspace's people"):
            async for page in self._api.pages("users.list", "members", wait=True, limit=999):
                for user in page:
                    kept = {key: user[key] for key in ROSTER_FIELDS if key in user}
                    users[string(user, "id")] = kept | {"name": _name(user)}
        return users

    async def _fetch_groups(self) -> list[Raw]:
        with self._api.optional("user groups"):
            return children(await self._api.read("usergroups.list", include_users=True), "usergroups")
        return []

    async def _fetch_channel(self, channel: str) -> Json:
        with self._api.optional("channel details"):
            return dict(child(await self._api.read("conversations.info", channel=channel), "channel"))
        return {}


def _name(entry: Raw) -> str:
    """Return what a person, a channel or a user group is called."""
    return string(child(entry, "profile"), "display_name") or string(entry, "real_name", "handle", "name")
