"""Discord as a `Platform`."""

import asyncio
from collections.abc import AsyncIterator, Collection, Sequence

import aiohttp
import discord

from agents.seam import Check, SetupError
from agents.web.tls import system_certificates
from bot.platforms.discord import checks, commands, files
from bot.platforms.discord.access import Access
from bot.platforms.discord.archive import Archive
from bot.platforms.discord.changes import Changes
from bot.platforms.discord.directory import Directory
from bot.platforms.discord.events import Events
from bot.platforms.discord.gateway import Client, point_at
from bot.platforms.discord.history import DiscordHistory
from bot.platforms.discord.messages import Reader
from bot.platforms.discord.permalinks import permalink
from bot.platforms.discord.places import time_of
from bot.platforms.discord.posts import Posts
from bot.platforms.discord.rooms import Rooms
from bot.platforms.feed import Feed
from bot.platforms.history import ChatHistory
from bot.platforms.interface import Attachment, Listener, Message, Part, Place, Profile, TransientError
from bot.render.discord import render


class Discord:
    name = "discord"
    file_limit = 10 * 2**20

    def __init__(
        self,
        token: str,
        api_url: str | None = None,
        gateway_url: str | None = None,
        *,
        allowed_servers: Collection[str] = (),
        has_allow_list: bool = False,
    ) -> None:
        self._allowed_servers = allowed_servers
        self._has_allow_list = has_allow_list or bool(allowed_servers)
        self._token = token
        self._urls = api_url, gateway_url
        self._events: Events | None = None
        self._downloads: aiohttp.ClientSession | None = None
        self._feed = Feed()
        self.client = Client()

    @property
    def connected(self) -> bool:
        return self._events is not None and self._events.listening and self._events.up

    async def open(self) -> None:
        point_at(*self._urls)
        try:
            await self.client.api.sign_in(self._token)
        except (SetupError, TransientError):
            await self.client.close()
            self.client = Client()
            raise
        assert self.client.user
        self._api, self._reader = self.client.api, Reader(self.client, self.client.user.id)
        self._directory = Directory(self._api, self._allowed_servers)
        self._archive = Archive(self._api, self._reader, self._directory)
        self._posts = Posts(self._api, self._reader, self._archive)
        self._rooms = Rooms(self._api)
        self._access = Access(self._api, self._rooms, self._reader.bot)

    def chat_history(self) -> ChatHistory:
        return DiscordHistory(self._api, self._reader, self._rooms, self._access, self._feed)

    async def listen(self, listener: Listener) -> None:
        changes = Changes(self._reader, self._rooms, self._access, self._feed)
        events = self._events = Events(
            self._api, self._reader, self._directory, self._posts, changes, listener
        )
        events.attach()
        syncing = asyncio.create_task(commands.sync(self._api))
        try:
            await self.client.keep_connected()
        finally:
            events.listening = False
            syncing.cancel()

    async def close(self) -> None:
        await self._feed.close()
        await self.client.close()
        if self._downloads:
            await self._downloads.close()

    async def diagnose(self) -> Sequence[Check]:
        point_at(*self._urls)
        return await checks.diagnose(self._token, self._has_allow_list)

    async def profile(self, place: Place, person: str) -> Profile:
        return await self._directory.profile(place, person)

    async def history(self, place: Place, before: Message, since: float) -> Sequence[Message]:
        return await self._archive.history(place, before, since)

    def missed(self, since: float, known: Sequence[Place]) -> AsyncIterator[Message]:
        return self._archive.missed(since, known)

    async def download(self, attachment: Attachment, limit: int) -> bytes:
        if not self._downloads:
            self._downloads = aiohttp.ClientSession(connector=aiohttp.TCPConnector(ssl=system_certificates()))
        return await files.download(self._api, self._downloads, attachment, limit)

    def render(self, markdown: str) -> Sequence[str]:
        return render(markdown)

    async def post(self, place: Place, part: Part) -> str:
        return await self._posts.post(place, part)

    def can_caption(self, text: str) -> bool:
        return True

    def posted_at(self, post: str) -> float:
        return time_of(int(post))

    async def find(self, place: Place, part: Part, since: float) -> str | None:
        return await self._posts.find(place, part, since)

    async def edit(self, place: Place, post: str, part: Part) -> None:
        await self._posts.edit(place, post, part)

    async def busy(self, place: Place, message: Message, on: bool) -> None:
        await self._posts.busy(place, message, on)

    async def react(self, place: Place, message: Message, emoji: str) -> None:
        await self._posts.set_reaction(place, message, emoji, True)

    async def channel_name(self, place: Place) -> str:
        room = None if place.direct else await self._rooms.get(place.channel)
        return room.name if room else ""

    async def group_name(self, place: Place, group: str) -> str:
        return "" if place.direct else self._directory.role_name(place.workspace, group)

    async def permalink(self, place: Place) -> str:
        if place.direct:
            return permalink("@me", place.channel)
        if await self._rooms.get(place.thread):
            return permalink(place.workspace, place.thread)
        # Until something is posted there is no thread, only the message that it would hang on.
        return permalink(place.workspace, place.channel, place.thread)

    async def is_shared(self, place: Place) -> bool:
        if not place.direct:
            is_ours = await self._directory.is_operators(place.workspace)
            return not is_ours or await self._access.is_open_to_strangers(place)
        channel = await self._directory.channel(int(place.channel))
        if not isinstance(channel, discord.DMChannel) or not channel.recipient:
            return True
        reader = await self.profile(place, str(channel.recipient.id))
        return reader.guest or not reader.workspaces
