"""A Slack workspace on loopback: its messages, and what people can do in it."""

import re
import time
from bisect import insort
from collections import defaultdict

from aiohttp import web

from tests.fakes.slack import block_kit, shapes
from tests.fakes.slack.socket_mode import SocketMode
from tests.fakes.slack.web_api import APP_TOKEN, BOT_TOKEN, SITE, WebApi, too_many
from tests.platforms.driver import Call, Chat, Post, Thread, pairs


def escaped(typed):
    """As Slack's client sends it: tags stay, and other brackets are escaped."""
    pieces = re.split(r"(<(?:[@#!]|https?://)[^<>]+>)", typed)
    pieces[::2] = [
        piece.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;") for piece in pieces[::2]
    ]
    return "".join(pieces)


def _time(post):
    return float(post.id)


class FakeSlack(Chat):
    name = "slack"
    bot_id = "UCREW"
    workspace = "TFAKE"

    def __init__(self, *, rate_limits=False, native_status=False):
        super().__init__(rate_limits=rate_limits)
        self.native_status = native_status
        self.ack_seconds = 3
        self.page_size = 200
        self.messages = {}
        self.roots = defaultdict(list)
        self.files = {}
        self.bots = {}
        self.socket_mode = SocketMode(self)
        self._clock = 0

    @property
    def env(self):
        return {
            "SLACK_BOT_TOKEN": BOT_TOKEN,
            "SLACK_APP_TOKEN": APP_TOKEN,
            "SLACK_API_URL": f"{self.url}/api/",
        }

    @property
    def settled(self):
        """Every event has its acknowledgement."""
        return not self.socket_mode.unacknowledged

    # What people do

    async def say(
        self, text, *, by="ada", thread=None, channel=None, mention=False, dm=False, files=None, bot=False,
        reply_to=None, forward=None, table=None, duplicate=False, wire=None, at=None,
    ):  # fmt: skip
        """A bot's text goes in an attachment, as an alert's does. `wire` overrides fields of the message.

        `bot` can also be a kind: "webhook" (the same), or "app" or "workflow", whose text is in blocks.
        `files` maps names to bytes, or is a list of such pairs. `table` is rows of pasted cells.
        `at` puts the message into history at that time, with no event.
        """
        where = self.where(by, thread, channel, dm)
        text = (f"<@{self.bot_id}> " if mention else "") + escaped(text)
        if bot:
            fields = self._bot_fields(by, bot, text)
        else:
            fields = {"user": self.user_id(by), "team": self.team_of(self.person(by)), "text": text}
            fields |= {"blocks": [shapes.rich_text(text)]} if text else {}
        if files:
            fields |= {"subtype": "file_share", "files": [self.keep_file(*file) for file in pairs(files)]}
        if original := forward or reply_to:
            author = self.person_by_id(original.author)
            name = author.name if author else original.wire.get("username", "threadcrew")
            fields["attachments"] = [shapes.forward(original, name)]
        if table:
            fields["attachments"] = [*fields.get("attachments", ()), shapes.pasted_table(table)]
        post = self._add(where, thread and thread.id, fields | (wire or {}), at)
        if at is None and not self.dropped():
            for _ in range(1 + duplicate):
                if f"<@{self.bot_id}>" in post.raw and not where.direct:
                    self.emit({**post.wire, "type": "app_mention", "channel": where.id})
                self._announce(where, post.wire)
        return post

    def bot_ids(self, name, kind=True):
        """The ids that a bot of this kind goes by. The first is the author of its messages."""
        bot, app = self.new_id("bot", name), self.new_id("app", name)
        self.bots[bot] = {"id": bot, "name": name, "app_id": app, "deleted": False}
        if kind == "app":
            self.bots[bot]["user_id"] = self.person(name, bot=True).id
            return [self.user_id(name), bot, app]
        return [bot, app, self.new_id("workflow", name)] if kind == "workflow" else [bot, app]

    def _bot_fields(self, name, kind, text):
        ids = self.bot_ids(name, kind)
        if kind == "app":
            user, bot, app = ids
            profile = {"id": bot, "app_id": app, "name": name, "team_id": self.workspace}
            fields = {"user": user, "bot_id": bot, "app_id": app, "bot_profile": profile, "text": ""}
            return fields | {"blocks": [{"type": "section", "text": {"type": "mrkdwn", "text": text}}]}
        fields = {"subtype": "bot_message", "bot_id": ids[0], "username": name}
        if kind == "workflow":
            fields |= {"app_id": ids[1], "workflow_id": ids[2]}
            return fields | {"text": text, "blocks": [shapes.rich_text(text)]}
        return fields | {"text": "", "attachments": [{"text": text}]}

    async def command(self, name, text="", *, by="ada", thread=None, channel=None, dm=False, duplicate=False):
        """Every name stands for /crew, which carries no thread. Returns the root that the bot posts."""
        where = self.where(by, thread, channel, dm)
        payload = {
            "command": "/crew",
            "text": escaped(text),
            "trigger_id": self._ts(),
            "team_id": self.workspace,
        }
        payload |= {"channel_id": where.id, "user_id": self.user_id(by), "user_name": by}
        start, notices = float(payload["trigger_id"]), len(self.notices)
        for _ in range(1 + duplicate):
            self.socket_mode.send("slash_commands", payload)

        def root():
            fresh = (post for post in self.roots[where.id] if post.echo and float(post.id) > start)
            return next((post for post in fresh if post.text.startswith(by) and text[:20] in post.text), None)

        await self.until(lambda: root() or len(self.notices) > notices)
        return root()

    async def press(self, post, label, *, by="ada", duplicate=False):
        buttons = [button for block in post.wire["blocks"] for button in block.get("elements", [])]
        payload = {
            "type": "block_actions",
            "team": {"id": self.workspace},
            "user": {"id": self.user_id(by), "name": by, "team_id": self.team_of(self.person(by))},
            "channel": {"id": post.thread.channel},
            "message": post.wire,
            "actions": [{**buttons[post.buttons.index(label)], "block_id": "b", "action_ts": self._ts()}],
        }
        for _ in range(1 + duplicate):
            self.socket_mode.send("interactive", payload)

    async def press_native_stop(self, thread, *, by="ada"):
        event = {"type": "agent_session_stopped", "channel": thread.channel, "thread_ts": thread.id}
        self.emit({**event, "user": self.user_id(by)})

    async def edit(self, message, text, *, mention=False):
        text = (f"<@{self.bot_id}> " if mention else "") + escaped(text)
        heard = not self.dropped()
        fields = {"text": text, "edited": {"user": message.author, "ts": self._ts()}}
        if "bot_id" in message.wire and not message.wire.get("text"):
            # An app's update of blocks or attachments is not stamped as edited.
            shown = self._bot_fields(
                self.bots[message.wire["bot_id"]]["name"], "user" in message.wire and "app", text
            )
            fields = {key: shown[key] for key in ("blocks", "attachments") if key in shown}
        elif message.wire.get("blocks"):
            fields["blocks"] = [shapes.rich_text(text)]
        self.change(message, fields, heard)
        if mention and heard:
            self.emit({**message.wire, "type": "app_mention", "channel": message.thread.channel})

    async def delete(self, message):
        self.remove(message, heard=not self.dropped())

    async def unfurl(self, message, title="A page"):
        preview = {"from_url": "https://example.com/", "original_url": "https://example.com/", "title": title}
        self.change(message, {"attachments": [*message.wire.get("attachments", ()), preview]})

    async def pin(self, message):
        self.change(message, {"pinned_to": [message.thread.channel]})

    async def remove_files(self, message):
        files = [{"id": file["id"], "mode": "tombstone"} for file in message.wire["files"]]
        self.change(message, {"files": files})

    def announce_reaction(self, post, emoji, user, added):
        event = {"type": "reaction_added" if added else "reaction_removed", "user": user}
        event |= {"item": {"type": "message", "channel": post.thread.channel, "ts": post.id}}
        event |= {"item_user": post.wire["user"]} if "user" in post.wire else {}
        if "reactions:read" not in self.withheld:
            self.emit(event | {"reaction": shapes.emoji_name(emoji)})

    def permalink(self, post):
        link = f"{SITE}archives/{post.thread.channel}/p{post.id.replace('.', '')}"
        is_reply = post.thread.id not in ("", post.id)
        return f"{link}?thread_ts={post.thread.id}&cid={post.thread.channel}" if is_reply else link

    def announce_channel(self, channel, traits):
        kind = "group" if channel.private else "channel"
        if "private" in traits:
            subtype = f"channel_convert_to_{'private' if channel.private else 'public'}"
            notice = {"subtype": subtype, "user": self.user_id("admin"), "text": "changed this channel"}
            self._announce(channel, self._add(channel, None, notice).wire)
        if "name" in traits:
            self.emit({"type": f"{kind}_rename", "channel": {"id": channel.id, "name": channel.name}})
        if "archived" in traits:
            self.emit(
                {"type": f"{kind}_{'archive' if channel.archived else 'unarchive'}", "channel": channel.id}
            )
        if "shared" in traits:
            self.emit(
                {"type": f"channel_{'shared' if channel.shared else 'unshared'}", "channel": channel.id}
            )
        if channel.gone:
            self.emit({"type": f"{kind}_deleted", "channel": channel.id})
        if "joined" in traits and channel.joined:
            self.emit({"type": "member_joined_channel", "user": self.bot_id, "channel": channel.id})
        elif "joined" in traits:
            self.emit({"type": f"{kind}_left", "channel": channel.id, "actor_id": self.user_id("admin")})

    def announce_member(self, channel, name, *, joined):
        kind = "member_joined_channel" if joined else "member_left_channel"
        self.emit({"type": kind, "user": self.user_id(name), "channel": channel.id, "channel_type": "C"})

    # Messages

    def new_id(self, kind, name):
        prefix = {
            "person": "U",
            "channel": "C",
            "dm": "D",
            "group": "S",
            "bot": "B",
            "app": "A",
            "workflow": "Wf",
        }
        return prefix[kind] + re.sub(r"\W", "", name).upper()

    def group_id(self, name):
        return self.new_id("group", name)

    def team_of(self, person):
        return "TELSEWHERE" if person.outsider else self.workspace

    def shown(self, raw):
        text = re.sub(r"<(\w+:[^<>|]+)\|([^<>]*)>", r"\2 (\1)", raw)
        text = re.sub(r"<(\w+:[^<>|]+)>", r"\1", text)
        return re.sub(
            "[\u200b\u2060]", "", text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
        )

    def thread(self, channel, ts):
        return Thread(channel.id, ts)

    def replies(self, root):
        return [post for post in self.threads[Thread(root.thread.channel, root.id)] if post is not root]

    def _ts(self):
        self._clock = max(self._clock + 1, time.time_ns() // 1000)
        return f"{self._clock // 10**6}.{self._clock % 10**6:06}"

    def _free_ts(self, channel, at):
        micros = round(at * 10**6)
        while (channel.id, ts := f"{micros // 10**6}.{micros % 10**6:06}") in self.messages:
            micros += 1
        return ts

    def _add(self, channel, thread_ts, fields, at=None):
        ts = self._ts() if at is None else self._free_ts(channel, at)
        root = self.messages.get((channel.id, thread_ts))
        thread = Thread(channel.id, thread_ts if root else "" if channel.direct else ts)
        post = Post(
            ts,
            thread,
            fields.get("user") or fields["bot_id"],
            "",
            "",
            {"type": "message", "ts": ts, **fields},
        )
        if root:
            post.wire["thread_ts"] = thread_ts
            root.wire |= {
                "thread_ts": thread_ts,
                "latest_reply": max(ts, root.wire.get("latest_reply", ts), key=float),
                "reply_count": root.wire.get("reply_count", 0) + 1,
            }
        else:
            insort(self.roots[channel.id], post, key=_time)
        self.messages[channel.id, ts] = post
        insort(self.threads[thread], post, key=_time)
        self._show(post)
        return post

    def add_own(self, channel, thread_ts, fields):
        post = self._add(channel, thread_ts, {"user": self.bot_id, "bot_id": "BCREW", **fields})
        post.echo = fields.get("metadata", {}).get("event_type") == "threadcrew_question"
        self._announce(channel, post.wire)
        return post

    def _show(self, post):
        blocks = post.wire.get("blocks") or []
        post.tables = [block_kit.cells(block, self.shown) for block in blocks if block["type"] == "table"]
        # Beside blocks, Slack does not show `text`.
        own_blocks = blocks and post.author == self.bot_id
        post.raw = block_kit.markup(blocks) if own_blocks else post.wire.get("text", "")
        post.text = self.shown(post.raw)
        actions = [block for block in blocks if block["type"] == "actions"]
        post.buttons = [button["text"]["text"] for block in actions for button in block["elements"]]
        post.files = {
            self.files[file["id"]][0].get("name"): self.files[file["id"]][1]
            for file in post.wire.get("files", [])
            if file["id"] in self.files
        }
        self.changed()

    def change(self, post, fields, heard=True):
        previous = dict(post.wire)
        post.edits.append(post.text)
        post.wire |= fields
        self._show(post)
        event = {"subtype": "message_changed", "message": post.wire, "previous_message": previous}
        if heard:
            self._announce(self.channel_by_id(post.thread.channel), {**event, "ts": self._ts()})

    def remove(self, post, heard=True):
        channel = self.channel_by_id(post.thread.channel)
        if self.replies(post):
            self.change(
                post,
                {"subtype": "tombstone", "user": "USLACKBOT", "text": "This message was deleted."},
                heard,
            )
            return
        del self.messages[channel.id, post.id]
        self.threads[post.thread].remove(post)
        if post in self.roots[channel.id]:
            self.roots[channel.id].remove(post)
        event = {"subtype": "message_deleted", "deleted_ts": post.id, "previous_message": post.wire}
        if heard:
            self._announce(channel, {**event, "ts": self._ts()})

    def _announce(self, channel, fields):
        kind = "im" if channel.direct else "group" if channel.private else "channel"
        kind = "mpim" if channel.group_dm else kind
        if channel.joined:
            self.emit({**fields, "type": "message", "channel": channel.id, "channel_type": kind})

    def emit(self, event):
        if event.get("type") in self.withheld:
            return
        event = {"event_ts": event.get("ts") or self._ts(), **event}
        body = {
            "type": "event_callback",
            "team_id": self.workspace,
            "event_id": f"Ev{self._ts()}",
            "event": event,
        }
        self.socket_mode.send("events_api", body)

    # Files

    def keep_file(self, name, content):
        id = f"F{len(self.files) + 1:08}"
        file = {
            "id": id,
            "name": name,
            "size": len(content or b""),
            "url_private_download": f"{self.url}/files/{id}",
        }
        self.files[id] = file, content
        return file

    async def _upload(self, request):
        id, content = request.match_info["id"], await request.read()

        def keep():
            self.files[id] = self.files[id][0], content
            return web.Response(text=f"OK - {len(content)}")

        return await self.serve(request, Call("upload-bytes", "upload", {"file": id}), keep)

    async def _download(self, request):
        def give():
            if request.headers.get("Authorization") != f"Bearer {BOT_TOKEN}" or "files:read" in self.withheld:
                return web.Response(text="<!DOCTYPE html><title>Sign in</title>", content_type="text/html")
            file, content = self.files[request.match_info["id"]]
            is_html = file["name"].endswith(".html") or file.get("filetype") == "quip"
            kind = "text/html" if is_html else "application/octet-stream"
            return web.Response(body=content, content_type=kind)

        return await self.serve(request, Call("download", "download", dict(request.match_info)), give)

    # The wire

    def routes(self):
        return [
            web.route("*", "/api/{method}", WebApi(self).handle),
            web.get("/link", self.socket_mode.accept),
            web.post("/upload/{id}", self._upload),
            web.get("/files/{id}", self._download),
        ]

    def failure(self, fault):
        return (
            too_many(fault.retry_after) if fault.status == 429 else web.Response(status=fault.status or 500)
        )
