"""The bot's servers, their channels, and who belongs to them, remembered for a short while."""

import asyncio
from typing import Any

import discord
from async_lru import alru_cache

from bot.platforms.discord.api import UNKNOWN_MEMBER, UNKNOWN_USER, Api, ignoring
from bot.platforms.interface import Place, Profile

PROFILE_SECONDS = 300
GUEST = discord.MemberFlags.guest.flag


class Directory:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._client = api.client
        self._member = alru_cache(maxsize=4096, ttl=PROFILE_SECONDS)(self._fetch_member)
        self._servers = alru_cache(maxsize=1, ttl=PROFILE_SECONDS)(self.servers)
        self.channel = alru_cache(maxsize=1024, ttl=60)(self._fetch_channel)

    async def servers(self) -> list[discord.Guild]:
        """The gateway's list is empty until it has connected, which would make everyone a stranger."""

        async def listed() -> list[discord.Guild]:
            return [server async for server in self._client.fetch_guilds(limit=None, with_counts=False)]

        with self._api.optional("a list of the bot's servers"):
            return [self._client.get_guild(server.id) or server for server in await self._api.call(listed())]
        return list(self._client.guilds)

    async def profile(self, place: Place, person: str) -> Profile:
        servers = [str(server.id) for server in await self._servers()] if place.direct else [place.workspace]
        found = await asyncio.gather(*(self._member(server, person) for server in servers))
        # Where Discord will not say, having written in a server shows that one belongs to it.
        members = {
            server: member
            for server, member in zip(servers, found, strict=True)
            if member or (member is not None and (not place.direct or self._seen_in(server, person)))
        }
        return Profile(
            name=next(filter(None, map(_name, members.values())), ""),
            groups=frozenset(str(role) for member in members.values() for role in member.get("roles", ())),
            workspaces=frozenset(members),
            # Discord has no deactivated accounts: a person leaves the server or is removed from it.
            deactivated=not place.direct and not members,
            guest=bool(members) and all(member.get("flags", 0) & GUEST for member in members.values()),
        )

    def _seen_in(self, server: str, person: str) -> bool:
        guild = self._client.get_guild(int(server))
        authors = (raw.author.id for raw in self._client.cached_messages if raw.guild == guild)
        return bool(guild and (guild.get_member(int(person)) or int(person) in authors))

    async def _fetch_member(self, server: str, person: str) -> dict[str, Any] | None:
        """None for someone who is not a member, and empty if Discord will not say."""
        with self._api.optional("people's roles"):
            with ignoring(UNKNOWN_MEMBER, UNKNOWN_USER):
                return dict(await self._api.call(self._client.http.get_member(server, person)))
            return None
        return {}

    async def _fetch_channel(self, id: int) -> object:
        with self._api.optional("a channel's details"):
            return await self._api.call(self._client.fetch_channel(id))
        return None


def _name(member: dict[str, Any]) -> str:
    user = member.get("user", {})
    return member.get("nick") or user.get("global_name") or user.get("username") or ""
