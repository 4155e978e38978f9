"""Which of Slack's channels the bot is in, and who can read them."""

import asyncio

from bot.platforms.cache import Cache
from bot.platforms.history import Channel
from bot.platforms.slack.api import Api, Refused
from bot.platforms.slack.directory import Directory, is_private
from bot.platforms.slack.messages import Identity
from bot.platforms.slack.payloads import Raw, child, string

KINDS = ("public_channel", "private_channel")
SHARED = ("is_shared", "is_ext_shared", "is_org_shared", "is_pending_ext_shared")
LONGEST_PAGE = 999
FEW_MEMBERS = 20
"""So many are looked up one by one. For more, the workspace's list is cheaper."""


class Access:
    def __init__(self, api: Api, me: Identity, directory: Directory) -> None:
        self._api = api
        self._me = me
        self._directory = directory
        self.channels = Cache(self._fetch_channels)
        self.last_listed: dict[str, Channel] = {}
        self._joined = Cache(self._conversations)
        self._user = Cache(directory.fetch_user)

    def forget_channels(self) -> None:
        self.channels.clear()
        self.forget_people()

    def forget_people(self) -> None:
        self._joined.clear()
        self._user.clear()

    async def is_outsider(self, workspace: str, person: str) -> bool:
        return workspace != self._me.team or not self._is_full_member(await self._user.fresh(person))

    async def readable(self, person: str) -> frozenset[str]:
        channels, user = await asyncio.gather(self.channels.recent(), self._user.recent(person))
        if not user.get("id") or user.get("deleted"):
            return frozenset()
        ids: set[str] = set()
        with self._api.optional("a list of a person's channels"):
            ids = {string(channel, "id") for channel in await self._joined.recent(person)}
        if self._is_full_member(user):
            ids |= {id for id, channel in channels.items() if not channel.private}
        return frozenset(ids & channels.keys())

    async def can_read(self, person: str, id: str) -> bool:
        channels, user = await asyncio.gather(self.channels.fresh(), self._user.fresh(person))
        if id not in channels or user.get("deleted"):
            return False
        if not channels[id].private and self._is_full_member(user):
            return True
        with self._api.optional("a channel's members"):
            return person in await self._members(id)
        return False

    async def has_outsiders(self, id: str) -> bool:
        with self._api.optional("a channel's members"):
            channel = child(await self._api.read("conversations.info", channel=id), "channel")
            if not channel or any(channel.get(flag) for flag in SHARED):
                return True
            return await self._any_outsider(await self._members(id) - {self._me.user})
        return True

    async def _any_outsider(self, members: set[str]) -> bool:
        listed = await self._directory.roster() if len(members) > FEW_MEMBERS else {}
        unlisted = members - listed.keys()
        if len(unlisted) > FEW_MEMBERS:
            return True
        users = [listed[id] for id in members - unlisted]
        users += await asyncio.gather(*map(self._user.recent, unlisted))
        return any(not user.get("deleted") and not self._is_full_member(user) for user in users)

    def _is_full_member(self, user: Raw) -> bool:
        """A colleague in another workspace of the organisation cannot read this one's public channels."""
        if any(user.get(flag) for flag in ("deleted", "is_restricted", "is_ultra_restricted", "is_stranger")):
            return False
        teams = child(user, "enterprise_user").get("teams") or ()
        return user.get("team_id") == self._me.team or self._me.team in teams

    async def _members(self, channel: str) -> set[str]:
        members: set[str] = set()
        async for page in self._api.responses("conversations.members", channel=channel, limit=LONGEST_PAGE):
            members.update(page.get("members") or ())
        return members

    async def _fetch_channels(self) -> dict[str, Channel]:
        self.last_listed = {
            id: Channel(
                "slack",
                self._me.team,
                id,
                string(raw, "name"),
                private=is_private(raw),
                archived=bool(raw.get("is_archived")),
            )
            for raw in await self._conversations()
            if (id := string(raw, "id")) and not raw.get("is_im") and not raw.get("is_mpim")
        }
        return self.last_listed

    async def _conversations(self, person: str | None = None, kinds: tuple[str, ...] = KINDS) -> list[Raw]:
        """List the bot's channels, or a person's. Only a missing scope may make the list shorter."""
        pages = self._api.pages(
            "users.conversations", "channels", user=person, types=",".join(kinds), limit=LONGEST_PAGE
        )
        try:
            return [channel async for page in pages for channel in page]
        except Refused as refusal:
            if refusal.code != "missing_scope":
                raise
        if len(kinds) == 1:
            return []
        return [channel for kind in kinds for channel in await self._conversations(person, (kind,))]
