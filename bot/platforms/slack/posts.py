"""What the bot writes: posts, files, edits, and the sign that it is at work."""

import hashlib
import json
import logging
import time
from collections.abc import Awaitable, Callable, Mapping

from bot.platforms.emoji import AT_WORK
from bot.platforms.interface import Message, Part, PermanentError, Place
from bot.platforms.mentions import with_mention
from bot.platforms.retry import retry_briefly
from bot.platforms.slack.api import Api, Json, Refused
from bot.platforms.slack.archive import Archive
from bot.platforms.slack.block_kit import content_of, has_table
from bot.platforms.slack.messages import ASKED, QUESTION, Identity
from bot.platforms.slack.payloads import Raw, children, metadata, string
from bot.platforms.slack.reactions import Reactions
from bot.platforms.slack.text import escape, plain
from bot.render.slack import without_table

log = logging.getLogger(__name__)

PART = "threadcrew_part"
CLOCK_SKEW = 60
REDELIVERY_SECONDS = 600
INERT: Json = {"parse": "none", "link_names": False}
NO_UNFURLS: Json = {"unfurl_links": False, "unfurl_media": False}
ABOUT_ONE_THREAD = {
    "channel_not_found",
    "not_in_channel",
    "is_archived",
    "thread_not_found",
    "invalid_thread_ts",
}


class Posts:
    def __init__(self, api: Api, me: Identity, archive: Archive, reactions: Reactions) -> None:
        self._api = api
        self._me = me
        self._archive = archive
        self._reactions = reactions
        self._native_status = True

    async def post(self, place: Place, part: Part) -> str:
        if part.file_name:
            return await self._upload(place, part)

        async def send(content: Json) -> Json:
            await part.before_send()
            return await self._api.write(
                "chat.postMessage",
                channel=place.channel,
                thread_ts=place.thread or None,
                text=content["text"],
                blocks=content["blocks"] or None,
                metadata={"event_type": PART, "event_payload": {"key": part.key}},
                **INERT,
                **NO_UNFURLS,
            )

        return str((await self._show(part, send))["ts"])

    async def _show(self, part: Part, send: Callable[[Json], Awaitable[Json]]) -> Json:
        """Send a part's content, and again with its table as text if Slack refuses that."""
        if has_table(part.text):
            try:
                return await send(content_of(part))
            except Refused as refusal:
                if refusal.code in ABOUT_ONE_THREAD:
                    raise
                log.warning("Showing a table as text. %s", refusal)
        return await send(content_of(part, tables=False))

    async def _upload(self, place: Place, part: Part) -> str:
        if not part.file:
            raise PermanentError(f"{part.file_name} is empty, and Slack takes no empty files.")
        slot = await self._api.read(
            "files.getUploadURLExternal", filename=part.file_name, length=len(part.file)
        )
        if not slot.get("upload_url") or not slot.get("file_id"):
            raise PermanentError("Slack's answer to the upload was incomplete. Check SLACK_API_URL.")
        await self._api.upload(slot["upload_url"], part.file)
        await part.before_send()
        await self._api.submit(
            "files.completeUploadExternal",
            files=json.dumps([{"id": slot["file_id"], "title": _title(part)}]),
            channel_id=place.channel,
            thread_ts=place.thread or None,
            initial_comment=with_mention(part, "\n\n".join(without_table(part.text))) or None,
        )
        return str(slot["file_id"])

    async def find(self, place: Place, part: Part, since: float) -> str | None:
        async for page in self._archive.pages(place.channel, place.thread, since - CLOCK_SKEW):
            for raw in filter(self._me.wrote, page):
                if metadata(raw, PART).get("key") == part.key:
                    return str(raw["ts"])
                for file in children(raw, "files"):
                    if string(file, "title").endswith(_mark(part)):
                        return str(file["id"])
        return None

    async def edit(self, place: Place, post: str, part: Part) -> None:
        await self._show(
            part,
            lambda content: self._api.write(
                "chat.update", channel=place.channel, ts=post, **content, **INERT
            ),
        )

    async def post_ephemeral(self, message: Message, text: str) -> None:
        place = message.place
        # An ephemeral post in a thread that has no replies yet is shown nowhere.
        thread = place.thread if place.thread != message.id else ""
        with self._api.optional("a note for one person"):
            await self._api.write(
                "chat.postEphemeral",
                channel=place.channel,
                thread_ts=thread or None,
                user=message.author,
                text=escape(text),
                **INERT,
            )

    async def busy(self, place: Place, message: Message, on: bool) -> None:
        if self._native_status and place.thread:
            with self._api.optional("the native status"):
                try:
                    await self._api.write(
                        "agents.sessions.setStatus",
                        channel_id=place.channel,
                        thread_ts=place.thread,
                        status="processing" if on else "active",
                    )
                except Refused as refusal:
                    self._native_status = refusal.code in ABOUT_ONE_THREAD
                    raise
                return
        await self._reactions.set(place, message, AT_WORK, on)

    async def question(self, command: Json, names: Mapping[str, str]) -> Raw:
        """The one root message that stands for a `/crew` command, however often it is delivered."""
        channel, name = command["channel_id"], string(command, "user_name", "user_id")
        key = hashlib.sha256(command["trigger_id"].encode(errors="replace")).hexdigest()[:24]
        text = escape(name + ASKED + (plain(string(command, "text"), self._me.user, names) or "help"))
        label = {
            "event_type": QUESTION,
            "event_payload": {"key": key, "author": command["user_id"], "name": name},
        }

        async def earliest() -> Raw | None:
            roots = []
            with self._api.optional("a channel's history"):
                async for page in self._archive.pages(channel, "", time.time() - REDELIVERY_SECONDS):
                    roots += [
                        raw
                        for raw in page
                        if self._me.wrote(raw) and metadata(raw, QUESTION).get("key") == key
                    ]
            return min(roots, key=lambda raw: float(raw["ts"]), default=None)

        async def post_once() -> tuple[Raw, bool]:
            if root := await earliest():
                return root, False
            posted = await self._api.write(
                "chat.postMessage", channel=channel, text=text, metadata=label, **INERT, **NO_UNFURLS
            )
            return {"ts": posted["ts"], "user": self._me.user, "text": text, "metadata": label}, True

        root, ours = await retry_briefly(post_once)
        # Two workers can be given the same command at once. The earlier post stands.
        if ours and (first := await retry_briefly(earliest)) and first["ts"] != root["ts"]:
            with self._api.optional("removing a repeated question"):
                await retry_briefly(lambda: self._api.write("chat.delete", channel=channel, ts=root["ts"]))
            return first
        return root


def _mark(part: Part) -> str:
    """A shared file takes no metadata, so its title tells it from an earlier one of the same name."""
    return f"({hashlib.sha256(part.key.encode()).hexdigest()[:6]})"


def _title(part: Part) -> str:
    return f"{part.file_name[:200]} {_mark(part)}"
