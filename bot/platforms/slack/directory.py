"""Who people are and which channels are private, remembered for a short while."""

import asyncio
import time
from collections.abc import Iterable
from contextlib import suppress

from async_lru import alru_cache

from bot.platforms.interface import Profile, TransientError
from bot.platforms.slack.api import Api, Json, Refused
from bot.platforms.slack.messages import Identity

PROFILE_SECONDS = 300
PRIVACY_SECONDS = 60
LOOKUP_SECONDS = 1
"""What a look-up may take of the 3 s in which an event needs its acknowledgement."""


def is_private(channel: Json) -> bool:
    return channel.get("is_private") is not False or bool(channel.get("is_im") or channel.get("is_mpim"))


class Directory:
    def __init__(self, api: Api, me: Identity) -> None:
        self._api = api
        self._me = me
        self._noted: dict[str, tuple[bool, float]] = {}
        self._user = alru_cache(maxsize=4096, ttl=PROFILE_SECONDS)(self._fetch_user)
        self._groups = alru_cache(maxsize=1, ttl=PROFILE_SECONDS)(self._fetch_groups)
        self._channel = alru_cache(maxsize=1024, ttl=PRIVACY_SECONDS)(self._fetch_channel)

    async def profile(self, person: str) -> Profile:
        user = await self._user(person)
        enterprise = (user.get("enterprise_user") or {}).get("enterprise_id")
        colleague = user.get("team_id", self._me.team) == self._me.team or (
            enterprise is not None and enterprise == self._me.enterprise
        )
        return Profile(
            name=_name(user),
            groups=frozenset((await self._groups()).get(person, ())),
            workspaces=frozenset([self._me.team] if colleague and not user.get("is_stranger") else []),
            timezone=user.get("tz"),
            deactivated=bool(user.get("deleted")),
            guest=bool(user.get("is_restricted") or user.get("is_ultra_restricted")),
        )

    async def names(self, ids: Iterable[str]) -> dict[str, str]:
        """The names of those people and channels that can be had right now."""

        async def name(of: str) -> tuple[str, str]:
            with suppress(TransientError):
                if of[0] in "UW":
                    return of, _name(await self._user(of))
                if of[0] in "CG" and not is_private(channel := await self._channel(of)):
                    return of, channel.get("name", "")
            return of, ""

        return {of: found for of, found in await asyncio.gather(*map(name, filter(None, ids))) if found}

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

    async def _fetch_user(self, person: str) -> Json:
        with self._api.optional("people's names"):
            try:
                return dict((await self._api.read("users.info", user=person)).get("user", {}))
            except Refused as refusal:
                if refusal.code not in ("user_not_found", "user_not_visible"):
                    raise
                return {"is_stranger": True}
        return {}

    async def _fetch_groups(self) -> dict[str, list[str]]:
        groups: dict[str, list[str]] = {}
        with self._api.optional("user groups"):
            for group in (await self._api.read("usergroups.list", include_users=True)).get("usergroups", ()):
                for person in group.get("users", ()):
                    groups.setdefault(person, []).append(group["id"])
        return groups

    async def _fetch_channel(self, channel: str) -> Json:
        with self._api.optional("channel details"):
            return dict((await self._api.read("conversations.info", channel=channel)).get("channel", {}))
        return {}


def _name(user: Json) -> str:
    return (user.get("profile") or {}).get("display_name") or user.get("real_name") or user.get("name") or ""
