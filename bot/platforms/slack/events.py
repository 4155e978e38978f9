"""The Bolt app: each event, command and button press goes to the listener before it is acknowledged."""

import asyncio
import logging
import re
from collections.abc import Callable
from weakref import WeakValueDictionary

from slack_bolt.async_app import AsyncAck, AsyncApp
from slack_bolt.authorization import AuthorizeResult
from slack_sdk.web.async_client import AsyncWebClient

from bot.platforms.interface import Listener, Message, PermanentError, Place, TransientError
from bot.platforms.slack.api import Json, sdk_logger
from bot.platforms.slack.directory import Directory
from bot.platforms.slack.messages import Identity, Raw
from bot.platforms.slack.posts import ACTION, Posts
from bot.platforms.slack.text import escape, tagged, unescape

log = logging.getLogger(__name__)


class Events:
    def __init__(self, me: Identity, directory: Directory, posts: Posts, listener: Listener) -> None:
        self._me = me
        self._directory = directory
        self._posts = posts
        self._listener = listener
        self._lines: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def app(self, web: AsyncWebClient) -> AsyncApp:
        me = self._me
        granted = AuthorizeResult(
            enterprise_id=me.enterprise, team_id=me.team, bot_user_id=me.user, bot_id=me.bot
        )

        # Bolt's own check calls Slack on the first event, and acknowledges that event if the call fails.
        async def authorize() -> AuthorizeResult:
            return granted

        app = AsyncApp(
            name="threadcrew",
            client=web,
            authorize=authorize,
            logger=sdk_logger(),
            process_before_response=True,
            request_verification_enabled=False,
            ignoring_self_events_enabled=False,
        )
        app.event(re.compile(".*"))(self._event)
        app.command(re.compile(".*"))(self._command)
        app.action(re.compile(f"^{ACTION}"))(self._press)
        return app

    async def _event(self, event: Json) -> None:
        match event:
            case {"type": "message", "subtype": "message_deleted", "channel": channel, "deleted_ts": ts}:
                await self._deleted(channel, event.get("previous_message") or {"ts": ts})
            # A root that has replies leaves a tombstone.
            case {"type": "message", "channel": channel, "message": {"subtype": "tombstone"} as raw}:
                await self._deleted(channel, raw)
            case {"type": "message", "subtype": "message_changed", "message": raw, "previous_message": old}:
                if self._me.user in tagged(raw.get("text") or "") - tagged(old.get("text") or ""):
                    await self._said(event, raw)
            case {"type": "app_mention", "edited": _}:
                pass
            case {"type": "message" | "app_mention"}:
                await self._said(event, event)
            case {"type": "agent_session_stopped", "channel": channel, "user": user, "event_ts": ts}:
                await self._hear(
                    channel,
                    {"ts": ts, "thread_ts": event.get("thread_ts")},
                    lambda place: Message(ts, place, user, "stop", float(ts), mentions_bot=True),
                )

    async def _said(self, event: Json, raw: Raw) -> None:
        if kind := event.get("channel_type"):
            self._directory.note(event["channel"], kind != "channel")
        if not self._me.wrote(raw):
            await self._hear(event["channel"], raw, lambda place: self._me.read(raw, place))

    async def _deleted(self, channel: str, raw: Raw) -> None:
        async with self._line(channel, raw):
            await self._listener.deleted("slack", channel, raw["ts"])

    async def _command(self, ack: AsyncAck, command: Json) -> None:
        try:
            root = await self._posts.question(command)
        except (TransientError, PermanentError) as fault:
            await ack(escape(f"I could not open a thread here. {fault}"))
            return
        await self._hear(command["channel_id"], root, lambda place: self._me.read(root, place))
        await ack()

    async def _press(self, ack: AsyncAck, body: Json, action: Json) -> None:
        user = body["user"]

        def pressed(place: Place) -> Message:
            return Message(
                id=action["action_ts"],
                place=place,
                author=user["id"],
                text=unescape(action.get("text", {}).get("text", "")),
                sent_at=float(action["action_ts"]),
                author_name=user.get("name") or user.get("username", ""),
                outsider=self._me.is_foreign(user.get("team_id")),
                mentions_bot=True,
                button=action["value"],
            )

        await self._hear(body["channel"]["id"], body["message"], pressed)
        await ack()

    def _line(self, channel: str, raw: Raw) -> asyncio.Lock:
        """Each event has its own task. A lock wakes its waiters in order, which keeps a thread's order."""
        return self._lines.setdefault(self._me.place(channel, raw, True).key, asyncio.Lock())

    async def _hear(self, channel: str, raw: Raw, read: Callable[[Place], Message | None]) -> None:
        async with self._line(channel, raw):
            message = read(self._me.place(channel, raw, await self._directory.private(channel)))
            note = await self._listener.hear(message) if message else None
        if message and note:
            try:
                await self._posts.whisper(message, note)
            except TransientError as fault:
                log.warning("A note for one person was not shown: %s", fault)
