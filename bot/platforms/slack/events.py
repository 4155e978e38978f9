"""The Bolt app: each event, command and button press goes to the listener before it is acknowledged."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from weakref import WeakValueDictionary

from slack_bolt.async_app import AsyncAck, AsyncApp
from slack_bolt.authorization import AuthorizeResult
from slack_sdk.web.async_client import AsyncWebClient

from bot.platforms.interface import Listener, Message, PermanentError, Place, TransientError
from bot.platforms.listeners import report_edit, report_reaction
from bot.platforms.slack.api import Json, sdk_logger
from bot.platforms.slack.block_kit import ACTION
from bot.platforms.slack.changes import Changes
from bot.platforms.slack.content import is_edited, kept_files
from bot.platforms.slack.directory import Directory
from bot.platforms.slack.messages import Identity, Names, edit_time, needs_author_lookup
from bot.platforms.slack.payloads import Raw, child, string, timestamp
from bot.platforms.slack.posts import Posts
from bot.platforms.slack.reactions import EVENTS as REACTION_EVENTS
from bot.platforms.slack.reactions import Reactions
from bot.platforms.slack.text import escape, tagged, unescape

log = logging.getLogger(__name__)


class Events:
    def __init__(
        self,
        me: Identity,
        directory: Directory,
        posts: Posts,
        reactions: Reactions,
        changes: Changes,
        listener: Listener,
    ) -> None:
        self._changes = changes
        self._me = me
        self._directory = directory
        self._posts = posts
        self._reactions = reactions
        self._listener = listener
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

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
        self._changes.notice(event)
        if event.get("type") in REACTION_EVENTS:
            await self._reacted(event)
        if event.get("type") not in ("message", "app_mention", "agent_session_stopped"):
            return
        channel, raw = string(event, "channel"), _subject(event)
        if not channel.isidentifier() or not timestamp(raw):
            log.warning("Skipping a %s event from Slack that has no channel or no time.", event["type"])
            return
        match event:
            # A root that has replies leaves a tombstone.
            case {"subtype": "message_deleted"} | {
                "subtype": "message_changed",
                "message": {"subtype": "tombstone"},
            }:
                async with self._thread_lock(channel, raw):
                    await self._listener.deleted("slack", channel, raw["ts"])
            case {"subtype": "message_changed"}:
                await self._changed(channel, event, raw)
            case {"type": "app_mention", "edited": dict()}:
                pass
            case {"type": "agent_session_stopped", "user": str(user)}:
                ts = raw["ts"]
                await self._hear(
                    channel,
                    raw,
                    lambda place, _: Message(ts, place, user, "stop", float(ts), mentions_bot=True),
                )
            case {"type": "message" | "app_mention"}:
                await self._said(channel, event, raw)

    async def _said(self, channel: str, event: Json, raw: Raw) -> None:
        self._note_privacy(channel, event)
        if self._is_from_others(raw):
            await self._hear(channel, raw, partial(self._me.read, raw))

    async def _changed(self, channel: str, event: Json, raw: Raw) -> None:
        old = child(event, "previous_message")
        if not self._is_from_others(raw) or not is_edited(raw, old):
            return
        self._note_privacy(channel, event)
        adds_mention = bool(old) and self._me.user in tagged(string(raw, "text")) - tagged(
            string(old, "text")
        )

        async def store(message: Message) -> str | None:
            if message.edited_at <= edit_time(old):
                # Slack does not always stamp an app's update, or the removal of a file.
                message = replace(
                    message, edited_at=float(timestamp(event, "event_ts") or timestamp(event) or 0)
                )
            await report_edit(self._listener, message)
            return await self._listener.hear(message) if adds_mention else None

        await self._hear(channel, raw, partial(self._me.read, {**raw, "files": kept_files(raw)}), store)

    async def _reacted(self, event: Json) -> None:
        item = child(event, "item")
        async with self._lock(f"reactions {string(item, 'channel')} {timestamp(item)}"):
            if reaction := await self._reactions.read(event):
                await report_reaction(self._listener, reaction)

    def _is_from_others(self, raw: Raw) -> bool:
        return self._me.is_heard(raw) and not self._me.wrote(raw)

    def _note_privacy(self, channel: str, event: Json) -> None:
        if kind := event.get("channel_type"):
            self._directory.note(channel, kind != "channel")

    async def _command(self, ack: AsyncAck, command: Json) -> None:
        if not all(string(command, key) for key in ("channel_id", "user_id", "trigger_id")):
            log.warning("Skipping a command from Slack that has no channel or no author.")
            await ack("I could not read that command. Try it again.")
            return
        names = await self._directory.names([command], quickly=True)
        try:
            root = await self._posts.question(command, names.by_id)
        except (TransientError, PermanentError) as fault:
            await ack(escape(f"I could not open a thread here. {fault}"))
            return
        await self._hear(command["channel_id"], root, partial(self._me.read, root))
        await ack()

    async def _press(self, ack: AsyncAck, body: Json, action: Json) -> None:
        user, post, channel = (
            child(body, "user"),
            child(body, "message"),
            string(child(body, "channel"), "id"),
        )

        def pressed(place: Place, _: Names) -> Message:
            return Message(
                id=action["action_ts"],
                place=place,
                author=user["id"],
                text=unescape(string(child(action, "text"), "text")),
                sent_at=float(action["action_ts"]),
                author_name=string(user, "name", "username"),
                outsider=self._me.is_foreign(string(user, "team_id")),
                mentions_bot=True,
                button=action["value"],
            )

        needed = (
            channel,
            timestamp(post),
            string(user, "id"),
            timestamp(action, "action_ts"),
            string(action, "value"),
        )
        if all(needed):
            await self._hear(channel, {"ts": post["ts"], "thread_ts": post.get("thread_ts")}, pressed)
        else:
            log.warning("Skipping a button press from Slack that is incomplete.")
        await ack()

    def _thread_lock(self, channel: str, raw: Raw) -> asyncio.Lock:
        return self._lock(self._me.place(channel, raw, True).key)

    def _lock(self, key: str) -> asyncio.Lock:
        """Each event has its own task. A lock wakes its waiters in order, which keeps the events' order."""
        return self._locks.setdefault(key, asyncio.Lock())

    async def _hear(
        self,
        channel: str,
        raw: Raw,
        read: Callable[[Place, Names], Message | None],
        store: Callable[[Message], Awaitable[str | None]] | None = None,
    ) -> None:
        store = store or self._listener.hear
        # The look-ups start before the lock is taken, so that the waits of a thread's events do not add up.
        lookups = asyncio.gather(
            self._directory.private(channel), self._directory.names([raw], quickly=True, with_bots=True)
        )
        async with self._thread_lock(channel, raw):
            private, names = await lookups
            if needs_author_lookup(raw) and raw["user"] in names.unanswered:
                # With no acknowledgement, Slack sends the event again.
                raise TransientError("Slack did not say in time whether a message is a person's or a bot's")
            message = read(self._me.place(channel, raw, private), names)
            note = await store(message) if message else None
        if message and note:
            try:
                await self._posts.post_ephemeral(message, note)
            except TransientError as fault:
                log.warning("A note for one person was not shown: %s", fault)


def _subject(event: Json) -> Raw:
    """Return the message that an event is about."""
    if event.get("subtype") == "message_deleted":
        return {**child(event, "previous_message"), "ts": event.get("deleted_ts")}
    if event["type"] == "agent_session_stopped":
        return {"ts": event.get("event_ts"), "thread_ts": event.get("thread_ts")}
    return child(event, "message") if event.get("subtype") == "message_changed" else event
