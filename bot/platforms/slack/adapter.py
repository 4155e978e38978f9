"""Slack as a `Platform`."""

import time
from collections.abc import AsyncIterator, Sequence

from agents.seam import Check, SetupError
from bot.platforms.feed import Feed
from bot.platforms.history import ChatHistory, MessageRef
from bot.platforms.interface import Attachment, Listener, Message, Part, Place, Profile, TransientError
from bot.platforms.slack import checks, files
from bot.platforms.slack.access import Access
from bot.platforms.slack.api import Api
from bot.platforms.slack.archive import Archive
from bot.platforms.slack.changes import Changes
from bot.platforms.slack.connection import Connection
from bot.platforms.slack.directory import Directory
from bot.platforms.slack.events import Events
from bot.platforms.slack.history import SlackHistory
from bot.platforms.slack.messages import Identity
from bot.platforms.slack.permalinks import permalink
from bot.platforms.slack.posts import Posts
from bot.platforms.slack.reactions import Reactions
from bot.render.slack import render


class Slack:
    name = "slack"
    file_limit = 50 * 2**20
    """Slack takes 1 GB, but a file is held in memory and has to go up within one call's time."""

    def __init__(self, bot_token: str, app_token: str, api_url: str | None = None) -> None:
        self._bot_token = bot_token.strip()
        self._app_token = app_token.strip()
        self._api_url = api_url
        self._connection = Connection(self._app_token)
        self._opened = False
        self._feed = Feed()

    @property
    def connected(self) -> bool:
        return self._connection.up

    async def open(self) -> None:
        self._api = Api(self._bot_token, self._api_url)
        self._opened = True
        try:
            me = await self._api.sign_in()
        except (SetupError, TransientError):
            await self.close()
            raise
        self._me = Identity(
            me["user_id"],
            me.get("bot_id"),
            me["team_id"],
            me.get("enterprise_id"),
            name=me.get("user") or "",
            site=me.get("url") or Identity.site,
        )
        self._directory = Directory(self._api, self._me)
        self._archive = Archive(self._api, self._me, self._directory)
        self._reactions = Reactions(self._api, self._me, self._directory)
        self._posts = Posts(self._api, self._me, self._archive, self._reactions)
        self._access = Access(self._api, self._me, self._directory)

    def chat_history(self) -> ChatHistory:
        return SlackHistory(self._api, self._me, self._directory, self._access, self._feed)

    async def listen(self, listener: Listener) -> None:
        changes = Changes(self._me, self._directory, self._access, self._feed)
        events = Events(self._me, self._directory, self._posts, self._reactions, changes, listener)
        await self._connection.keep(self._api, events.app(self._api.web), listener.reconnected)

    async def close(self) -> None:
        await self._feed.close()
        if self._opened:
            await self._api.session.close()

    async def diagnose(self) -> Sequence[Check]:
        api = Api(self._bot_token, self._api_url)
        async with api.session:
            return await checks.diagnose(api, self._app_token)

    async def profile(self, place: Place, person: str) -> Profile:
        return await self._directory.profile(person)

    async def history(self, place: Place, before: Message, since: float) -> Sequence[Message]:
        return await self._archive.history(place, before, since)

    def missed(self, since: float, known: Sequence[Place]) -> AsyncIterator[Message]:
        return self._archive.missed(since, known)

    async def download(self, attachment: Attachment, limit: int) -> bytes:
        return await files.download(self._api, attachment, limit)

    def render(self, markdown: str) -> Sequence[str]:
        return render(markdown)

    async def post(self, place: Place, part: Part) -> str:
        return await self._posts.post(place, part)

    def can_caption(self, text: str) -> bool:
        # An upload's comment cannot turn unfurling off. Each link and table has a `<`, and other text has none.
        return "<" not in text and "http" not in text

    def posted_at(self, post: str) -> float:
        # An upload is known by its file's id, which holds no time.
        return float(post) if post[:1].isdecimal() else time.time()

    async def find(self, place: Place, part: Part, since: float) -> str | None:
        return await self._posts.find(place, part, since)

    async def edit(self, place: Place, post: str, part: Part) -> None:
        await self._posts.edit(place, post, part)

    async def busy(self, place: Place, message: Message, on: bool) -> None:
        await self._posts.busy(place, message, on)

    async def react(self, place: Place, message: Message, emoji: str) -> None:
        await self._reactions.set(place, message, emoji, True)

    async def channel_name(self, place: Place) -> str:
        return "" if place.direct else await self._directory.channel_name(place.channel)

    async def group_name(self, place: Place, group: str) -> str:
        return await self._directory.group_name(group)

    async def permalink(self, place: Place) -> str:
        return permalink(self._me.site, MessageRef(place.channel, place.thread))

    async def is_shared(self, place: Place) -> bool:
        return await self._access.has_outsiders(place.channel)
