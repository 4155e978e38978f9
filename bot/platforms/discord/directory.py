"""The bot's servers, their channels, and who belongs to them, remembered for a short while."""

import asyncio
from collections.abc import Collection
from typing import Any

import discord
from async_lru import alru_cache

from bot.platforms.discord.api import UNKNOWN_MEMBER, UNKNOWN_SERVER, UNKNOWN_USER, Api
from bot.platforms.interface import Place, Profile
from bot.platforms.refusals import ignoring

PROFILE_SECONDS = 300
GUEST = discord.MemberFlags.guest.flag


class Directory:
    def __init__(self, api: Api, allowed_servers: Collection[str]) -> None:
        self._allowed_servers = allowed_servers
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
        members = {
            server: member
            for server, member in zip(servers, found, strict=True)
            if member is not None and (member or await self._presumed_member(place, server, person))
        }
        return Profile(
            name=next(filter(None, map(_name, members.values())), ""),
            groups=frozenset(str(role) for member in members.values() for role in member.get("roles") or ()),
            workspaces=frozenset([server for server in members if await self.is_operators(server)]),
            # Discord has no deactivated accounts: a person leaves the server or is removed from it.
            deactivated=not place.direct and not members,
            guest=bool(members) and all((member.get("flags") or 0) & GUEST for member in members.values()),
        )

    def role_name(self, server: str, id: str) -> str:
        guild = self._client.get_guild(int(server))
        return next((role.name for role in guild.roles if str(role.id) == id), "") if guild else ""

    async def _presumed_member(self, place: Place, server: str, person: str) -> bool:
        """Where Discord will not say, having written in one of the bot's servers shows that one belongs."""
        if place.direct:
            return self._seen_in(server, person)
        return bool(self._client.get_guild(int(server))) or server in {
            str(each.id) for each in await self._servers()
        }

    async def is_operators(self, server: str) -> bool:
        """Anyone can add a Public Bot to a server of their own, whose members are still strangers."""
        application = self._client.application
        if not application or not application.bot_public or server in self._allowed_servers:
            return True
        for owner in application.team.members if application.team else [application.owner]:
            if await self._member(server, str(owner.id)):
                return True
        return server == await self._first_joined()

    async def _first_joined(self) -> str | None:
        assert self._client.user
        servers = [str(server.id) for server in await self._servers()]
        if len(servers) == 1:
            return servers[0]
        memberships = [await self._member(server, str(self._client.user.id)) or {} for server in servers]
        joined = [membership.get("joined_at") for membership in memberships]
        if not joined or not all(joined):
            return None
        return servers[joined.index(min(map(str, joined)))]

    def _seen_in(self, server: str, person: str) -> bool:
        guild = self._client.get_guild(int(server))
        authors = (raw.author.id for raw in self._client.cached_messages if raw.guild == guild)
        return bool(guild and (guild.get_member(int(person)) or int(person) in authors))

    async def _fetch_member(self, server: str, person: str) -> dict[str, Any] | None:
        """None for someone who is not a member, and empty if Discord will not say."""
        with self._api.optional("people's roles"):
            with ignoring(UNKNOWN_SERVER, UNKNOWN_MEMBER, UNKNOWN_USER):
                return dict(await self._api.call(self._client.http.get_member(server, person)))
            return None
        return {}

    async def _fetch_channel(self, id: int) -> object:
        with self._api.optional("a channel's details"):
            return await self._api.call(self._client.fetch_channel(id))
        return None


def _name(member: dict[str, Any]) -> str:
    user = member.get("user") or {}
    return member.get("nick") or user.get("global_name") or user.get("username") or ""
