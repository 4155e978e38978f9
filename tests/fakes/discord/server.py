"""A Discord server on loopback: its messages, and what people can do in it."""

import base64
import itertools
import re
import time
from bisect import insort
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import PurePosixPath

from aiohttp import web
from discord import Permissions

from tests.fakes.discord.gateway import Gateway
from tests.fakes.discord.rest import HAS_THREAD, Rest, reply, too_many
from tests.platforms.driver import Call, Chat, Post, Thread, pairs

EPOCH_MS = 1_420_070_400_000
SOME_TIME = "2026-01-01T00:00:00+00:00"
IS_GUEST = 1 << 4
VIEW = Permissions(view_channel=True).value
READ = Permissions(view_channel=True, read_message_history=True).value


@dataclass
class Interaction:
    wire: dict
    user: dict
    answered: bool = False
    echo: Post | None = None
    at: float = field(default_factory=time.time)


class FakeDiscord(Chat):
    name = "discord"
    bot_id = "900000000000000001"
    bot_role = "900000000000000002"
    workspace = "900000000000000003"
    token = base64.b64encode(bot_id.encode()).decode().rstrip("=") + ".fake.not-a-secret"

    def __init__(self, *, rate_limits=False):
        super().__init__(rate_limits=rate_limits)
        self.ack_seconds = 3
        self.heartbeat_ms = 41_250
        self.nonce_seconds = 180
        self.page_size = 100
        """Of a list of archived threads."""
        self.identifies_left = 1000
        self.invited = True
        self.public = False
        """Public Bot is on in the Developer Portal."""
        self.features = []
        """The server's features, such as COMMUNITY."""
        self.owner = "owner"
        self.other_servers = {}
        """The ids of the members of each server that the bot joined later, by the server's id."""
        self.messages = {}
        self.logs = defaultdict(list)
        self.opened = {}
        """The threads that exist, by id."""
        self.thread_members = defaultdict(set)
        self.role_permissions = {"@everyone": READ}
        """The bits that a group has throughout the server."""
        self.commands = {}
        self.interactions = {}
        self.files = {}
        self.gateway = Gateway(self)
        self._roles = {}
        self._increments = itertools.count()
        self._clock = self._signature = 0

    @property
    def env(self):
        urls = {"DISCORD_API_URL": f"{self.url}/api/v10", "DISCORD_GATEWAY_URL": self.gateway.url}
        return {"DISCORD_BOT_TOKEN": self.token, **urls}

    @property
    def settled(self):
        """Every command and press has its response."""
        return all(interaction.answered for interaction in self.interactions.values())

    # What people do

    async def say(
        self, text, *, by="ada", thread=None, channel=None, mention=False, dm=False, files=None, bot=False,
        reply_to=None, forward=None, table=None, duplicate=False, wire=None, at=None, title=None,
    ):  # fmt: skip
        """A bot's text goes in an embed, as an alert's does. `wire` overrides fields of the message.

        `bot` can also be a kind: "app" (the same), "webhook", or "workflow" for an application's webhook.
        `title` names a forum post.
        `files` maps names to bytes, or is a list of such pairs. The rows of `table` are pasted with tabs.
        `at` puts the message into history at that time, with no event.
        """
        text += "".join("\n" + "\t".join(str(cell or "") for cell in row) for row in table or ())
        room, tag = self._room_for(by, thread, channel, dm), f"<@{self.bot_id}> " if mention else ""
        fields = {
            "id": self.new_id() if at is None else self._id_at(at),
            "content": tag + text,
            "attachments": [self.keep_file(*file) for file in pairs(files)],
        }
        if bot:
            author = {**self.user(self.user_id(by)), "bot": True}
            fields |= {"content": tag, "embeds": [{"type": "rich", "description": text}], "author": author}
        if bot in ("webhook", "workflow"):
            fields["author"]["discriminator"] = "0000"
            fields |= dict(zip(("webhook_id", "application_id"), self.bot_ids(by, bot), strict=False))
        if reply_to:
            fields |= self.reply_fields(reply_to)
        if forward:
            fields |= self.forward_fields(forward)
        if room["type"] == 15:
            room = self.open_thread(room["id"], fields["id"], title or text[:100])
        deliveries = 1 + duplicate if at is None and not self.dropped() else 0
        return self.add(room, self.user_id(by), fields | (wire or {}), deliveries)

    def bot_ids(self, name, kind=True):
        """The ids that a bot of this kind goes by. The first is the author of its messages."""
        return [self.user_id(name), self.group_id(f"{name}'s application")][: 2 if kind == "workflow" else 1]

    async def command(self, name, text="", *, by="ada", thread=None, channel=None, dm=False, duplicate=False):
        """Returns the bot's echo of the command, or None if no worker responded in time."""
        await self.until(lambda: self.commands)
        options = [
            {"name": o["name"], "type": o["type"], "value": text}
            for o in self.commands[name].get("options", [])
        ]
        data = {"id": self.commands[name]["id"], "name": name, "type": 1, "options": options}
        asked = self._interact(2, data, by, self._room_for(by, thread, channel, dm), duplicate)
        await self.until(lambda: asked.answered or time.time() - asked.at > self.ack_seconds)
        return asked.echo

    async def command_from_afar(self, name, text, *, by, server=True):
        """Someone who added the app to their own account calls it in a server or group DM without the bot."""
        await self.until(lambda: self.commands)
        data = {
            "id": "1",
            "name": name,
            "type": 1,
            "options": [{"name": "question", "type": 3, "value": text}],
        }
        room = {"id": self.new_id(), "type": 0 if server else 3, "name": "afar", "position": 0}
        more = {"authorizing_integration_owners": {"1": self.user_id(by)}, "context": 0 if server else 2}
        asked = self._interact(2, data, by, room, False, guild_id=self.new_id() if server else None, **more)
        await self.until(lambda: asked.answered)

    async def press(self, post, label, *, by="ada", duplicate=False):
        buttons = [button for row in post.wire["components"] for button in row["components"]]
        data = {"component_type": 2, "custom_id": buttons[post.buttons.index(label)]["custom_id"]}
        self._interact(3, data, by, self.room(post.wire["channel_id"]), duplicate, message=post.wire)

    async def edit(self, message, text, *, mention=False):
        tag = f"<@{self.bot_id}> " if mention else ""
        fields = {"content": tag + text}
        if message.wire["author"].get("bot") and message.wire["embeds"]:
            fields = {"content": tag, "embeds": [{"type": "rich", "description": text}]}
        self.change(message, fields, not self.dropped())

    async def unfurl(self, message, title="A page"):
        preview = {"type": "link", "url": "https://example.com/", "title": title}
        self._update(message, {"embeds": [*message.wire["embeds"], preview]})

    async def pin(self, message):
        self._update(message, {"pinned": True})

    async def remove_files(self, message):
        self.change(message, {"attachments": []})

    def _update(self, message, fields):
        """A change that leaves the time of the last edit as it is."""
        message.wire |= fields
        self.gateway.dispatch("MESSAGE_UPDATE", message.wire)

    def announce_reaction(self, post, emoji, user, added):
        event = self._reaction_fields(post, emoji) | {"user_id": user, "burst": False, "type": 0}
        if added:
            event["message_author_id"] = post.author
            event |= {"member": self.member(user)} if "guild_id" in event else {}
        self.gateway.dispatch("MESSAGE_REACTION_ADD" if added else "MESSAGE_REACTION_REMOVE", event)

    def clear_reactions(self, post, emoji=None):
        """A moderator removes all reactions, or all of one emoji."""
        post.reactions = [each for each in post.reactions if emoji not in (None, each[0])]
        event = "MESSAGE_REACTION_REMOVE_EMOJI" if emoji else "MESSAGE_REACTION_REMOVE_ALL"
        self.gateway.dispatch(event, self._reaction_fields(post, emoji))

    def _reaction_fields(self, post, emoji):
        fields = {key: post.wire[key] for key in ("channel_id", "guild_id") if key in post.wire}
        if emoji:
            fields["emoji"] = {
                "id": self.group_id(emoji) if emoji[0] == ":" else None,
                "name": emoji.strip(":"),
            }
        return fields | {"message_id": post.id}

    async def delete(self, message):
        where = self._remove(message)
        if not self.dropped():
            self.gateway.dispatch("MESSAGE_DELETE", where)

    def delete_in_bulk(self, messages):
        where = [self._remove(message) for message in messages]
        event = {"channel_id": where[0]["channel_id"], "guild_id": self.workspace}
        self.gateway.dispatch("MESSAGE_DELETE_BULK", event | {"ids": [each["id"] for each in where]})

    def delete_thread(self, thread):
        room = self.opened.pop(thread.id)
        for post in list(self.logs[thread.id]):
            self._remove(post)
        if not self.dropped():
            self.gateway.dispatch(
                "THREAD_DELETE", {key: room[key] for key in ("id", "guild_id", "parent_id", "type")}
            )

    def private_thread(self, name, *members, channel="general"):
        """Open a private thread with these people and the bot. `thread_members` can be changed later."""
        room = self.open_thread(self.channel_id(channel), self.new_id(), name, private=True)
        self.thread_members[room["id"]] = set(members)
        return Thread(room["parent_id"], room["id"])

    def permalink(self, post):
        return f"https://discord.com/channels/{post.wire.get('guild_id', '@me')}/{post.wire['channel_id']}/{post.id}"

    def _remove(self, message):
        room = message.wire["channel_id"]
        del self.messages[room, message.id]
        self.logs[room].remove(message)
        if message in self.threads[message.thread]:
            self.threads[message.thread].remove(message)
        return {key: message.wire[key] for key in ("id", "channel_id", "guild_id") if key in message.wire}

    def _interact(self, kind, data, by, room, duplicate, **more):
        id, user = self.new_id(), self.user(self.user_id(by))
        wire = {
            "id": id,
            "token": id,
            "type": kind,
            "data": data,
            "version": 1,
            "application_id": self.bot_id,
        }
        wire |= {"channel": room, "channel_id": room["id"], "attachment_size_limit": 10 * 2**20}
        if room["type"] in (1, 3):
            wire |= {"user": user, "context": 1, "authorizing_integration_owners": {"0": "0"}}
        else:
            wire |= {"guild_id": self.workspace, "member": self.member(user["id"]), "context": 0}
            wire["authorizing_integration_owners"] = {"0": self.workspace}
        wire |= {key: value for key, value in more.items() if value is not None}
        self.interactions[id] = Interaction(wire, user)
        for _ in range(1 + duplicate):
            self.gateway.dispatch("INTERACTION_CREATE", wire)
        return self.interactions[id]

    # People, channels and threads

    def new_id(self, kind=None, name=None):
        self._clock = max(self._clock + 4096, ((time.time_ns() - EPOCH_MS * 10**6) << 22) // 10**6)
        return str(self._clock)

    def _id_at(self, at):
        return str(((int(at * 1000) - EPOCH_MS) << 22) + next(self._increments) % 2**22)

    def group_id(self, name):
        return self._roles.setdefault(name, self.new_id())

    def user(self, id):
        name = "threadcrew" if id == self.bot_id else getattr(self.person_by_id(id), "name", "unknown")
        is_bot = id == self.bot_id or getattr(self.person_by_id(id), "bot", False)
        return {"id": id, "username": name, "discriminator": "0", "avatar": None, "bot": is_bot}

    def member(self, id):
        roles = (
            [self.bot_role] if id == self.bot_id else list(map(self.group_id, self.person_by_id(id).groups))
        )
        flags = IS_GUEST if getattr(self.person_by_id(id), "guest", False) else 0
        return {"user": self.user(id), "roles": roles, "joined_at": SOME_TIME, "flags": flags}

    def channel(self, name, **traits):
        new = name not in self.channels
        channel = super().channel(name, **traits)
        if (new or traits) and not channel.direct:
            event = "CHANNEL_DELETE" if channel.gone else "CHANNEL_CREATE" if new else "CHANNEL_UPDATE"
            self.gateway.dispatch(event, self._described(channel))
        return channel

    def announce_channel(self, channel, traits):
        self.gateway.dispatch(
            "CHANNEL_DELETE" if channel.gone else "CHANNEL_UPDATE", self._described(channel)
        )

    def announce_member(self, channel, name, *, joined):
        self.announce_channel(channel, {})

    def _overrides(self, channel):
        overrides = []
        if channel.private:
            overrides += [(self.workspace, False, 0, VIEW), (self.bot_role, False, VIEW, 0)]
            overrides += [(self.group_id(role), False, VIEW, 0) for role in channel.roles]
            overrides += [(self.user_id(name), True, VIEW, 0) for name in sorted(channel.members)]
        if not channel.joined:
            overrides.append((self.bot_id, True, 0, VIEW))
        return [
            {"id": id, "type": int(is_member), "allow": str(allow), "deny": str(deny)}
            for id, is_member, allow, deny in (*overrides, *channel.overrides)
        ]

    def _described(self, channel):
        if channel.direct:
            return {"id": channel.id, "type": 1, "recipients": [self.user(self.user_id(channel.name[1:]))]}
        room = {"id": channel.id, "type": 15 if channel.forum else 0, "name": channel.name, "position": 0}
        return room | {"guild_id": self.workspace, "permission_overwrites": self._overrides(channel)}

    def room(self, id):
        """A channel or a thread, as the wire describes it."""
        thread = self.opened.get(id)
        channel = self.channel_by_id(thread["parent_id"] if thread else id)
        if not channel or channel.gone:
            return None
        log = self.logs[id]
        return (thread or self._described(channel)) | {"last_message_id": log[-1].id if log else None}

    def guild(self):
        granted = Permissions.text() | Permissions(view_channel=True)
        granted.update(**dict.fromkeys(self.withheld, False))
        everyone = Permissions(self.role_permissions["@everyone"])
        everyone.update(**dict.fromkeys(self.withheld - {"view_channel"}, False))
        roles = [{"id": self.workspace, "name": "@everyone", "permissions": str(everyone.value)}]
        roles += [{"id": self.bot_role, "name": "threadcrew", "permissions": str(granted.value)}]
        roles[1] |= {"managed": True, "tags": {"bot_id": self.bot_id}}
        groups = {group for person in self.people.values() for group in person.groups}
        roles += [
            {"id": self.group_id(name), "name": name, "permissions": str(self.role_permissions.get(name, 0))}
            for name in sorted(groups)
        ]
        channels = [self.room(channel.id) for channel in self.channels.values() if not channel.direct]
        threads = [
            self.room(id) for id, thread in self.opened.items() if not thread["thread_metadata"]["archived"]
        ]
        guild = {"id": self.workspace, "name": "Fake", "owner_id": "1", "unavailable": False, "roles": roles}
        guild |= {"members": [self.member(self.bot_id)], "member_count": 1, "features": self.features}
        return guild | {"channels": list(filter(None, channels)), "threads": list(filter(None, threads))}

    def _room_for(self, by, thread, channel, dm):
        where = self.where(by, thread, channel, dm)
        if thread and thread.id:
            return self.room(thread.id) or self.open_thread(where.id, thread.id, "Opened by a person")
        return self.room(where.id)

    def open_thread(self, channel, id, name, *, private=False):
        thread = {"id": id, "type": 12 if private else 11, "name": name, "parent_id": channel}
        thread |= {"guild_id": self.workspace, "owner_id": self.bot_id, "message_count": 0, "member_count": 1}
        state = {"archived": False, "auto_archive_duration": 1440, "archive_timestamp": SOME_TIME}
        self.opened[id] = thread | {"thread_metadata": state}
        self.gateway.dispatch("THREAD_CREATE", {**self.opened[id], "newly_created": True})
        if starter := self.messages.get((channel, id)):
            starter.wire["flags"] |= HAS_THREAD
            self.add(
                self.opened[id],
                starter.author,
                self.reply_fields(starter) | {"type": 21, "id": str(int(id) + 1)},
            )
        return self.opened[id]

    def set_archived(self, thread_id, archived=True):
        state = {"archived": archived, "archive_timestamp": datetime.now(UTC).isoformat()}
        self.opened[thread_id]["thread_metadata"] |= state
        self.gateway.dispatch("THREAD_UPDATE", self.opened[thread_id])
        return self.opened[thread_id]

    # Messages

    def reply_fields(self, original):
        reference = {"message_id": original.id, "channel_id": original.wire["channel_id"]}
        shown = {key: value for key, value in original.wire.items() if key != "referenced_message"}
        return {"type": 19, "message_reference": reference, "referenced_message": shown}

    def forward_fields(self, original):
        """A snapshot has no author and no poll."""
        kept = "type content embeds attachments timestamp edited_timestamp flags mentions mention_roles"
        keys = [*kept.split(), "sticker_items", "components"]
        snapshot = {key: original.wire[key] for key in keys if key in original.wire}
        reference = {"type": 1, "message_id": original.id, "channel_id": original.wire["channel_id"]}
        return {
            "message_reference": reference,
            "message_snapshots": [{"message": snapshot}],
            "flags": 1 << 14,
        }

    def add(self, room, author, fields, deliveries=1):
        wire = {
            "id": self.new_id(),
            "channel_id": room["id"],
            "author": self.user(author),
            "type": 0,
            "flags": 0,
        }
        wire |= {"content": "", "attachments": [], "embeds": [], "components": [], "timestamp": SOME_TIME}
        wire |= {"edited_timestamp": None, "tts": False, "pinned": False, "mention_everyone": False, **fields}
        if room["type"] == 1:
            thread = Thread(room["id"], "")
        elif "thread_metadata" in room:
            thread = Thread(room["parent_id"], room["id"])
            if room["thread_metadata"]["archived"]:
                self.set_archived(room["id"], False)
        else:
            answers = wire.get("message_reference") if author == self.bot_id else None
            thread = Thread(room["id"], answers["message_id"] if answers else wire["id"])
        if room["type"] != 1:
            wire["guild_id"] = self.workspace
        post = Post(wire["id"], thread, author, "", "", wire, echo="interaction_metadata" in wire)
        self.messages[room["id"], post.id] = post
        insort(self.logs[room["id"]], post, key=lambda each: int(each.id))
        if wire["type"] != 21:
            self.threads[thread].append(post)
        self._show(post)
        is_seen = room["type"] == 1 or getattr(self.channel_by_id(thread.channel), "joined", True)
        for _ in range(deliveries if is_seen else 0):
            self.gateway.dispatch("MESSAGE_CREATE", wire)
        return post

    def change(self, post, fields, heard=True):
        post.edits.append(post.text)
        post.wire |= {**fields, "edited_timestamp": datetime.now(UTC).isoformat()}
        self._show(post)
        if heard:
            self.gateway.dispatch("MESSAGE_UPDATE", post.wire)

    def _show(self, post):
        wire = post.wire
        wire["mentions"] = [self.user(id) for id in re.findall(r"<@!?(\d+)>", wire["content"])]
        wire["mention_roles"] = re.findall(r"<@&(\d+)>", wire["content"])
        post.raw, post.text = wire["content"], self.shown(wire["content"])
        post.buttons = [button["label"] for row in wire["components"] for button in row.get("components", [])]
        post.files = {self._shown_name(file): self.files[file["id"]] for file in wire["attachments"]}
        self.changed()

    def _shown_name(self, file):
        return (
            file["title"] + PurePosixPath(f"a{file['filename']}").suffix
            if "title" in file
            else file["filename"]
        )

    def shown(self, raw):
        pieces = re.split(r"(```.*?```|(?<!\\)`[^`\n]+`)", raw, flags=re.DOTALL)
        for index in range(0, len(pieces), 2):
            text = re.sub(r"\[([^\[\]]+)\]\(<(\w+:[^<>]+)>\)", r"\1 (\2)", pieces[index])
            pieces[index] = re.sub(r"\\([^\w\s]|_)", r"\1", re.sub(r"(?<!\\)<(https?:[^<>]+)>", r"\1", text))
        return re.sub("[\u200b\u2060]", "", "".join(pieces))

    def as_stored(self, post):
        """History has no nonce, and signs each file's address anew."""
        wire = {key: value for key, value in post.wire.items() if key not in ("nonce", "guild_id")}
        forwards = [{"message": self._signed(each["message"])} for each in wire.get("message_snapshots", ())]
        return self._signed(wire) | ({"message_snapshots": forwards} if forwards else {})

    def _signed(self, wire):
        return wire | {
            "attachments": [file | {"url": self._address(file["id"])} for file in wire["attachments"]]
        }

    # Files

    def keep_file(self, name, content, description=None):
        id = self.new_id()
        self.files[id] = content
        file = {
            "id": id,
            "filename": name.replace(" ", "_").encode("ascii", "ignore").decode(),
            "size": len(content),
            "description": description,
        }
        # Discord drops most characters from a file's name, and then keeps what it was called as its title.
        if not name.isascii():
            file["title"] = name.rpartition(".")[0]
        return file | {"url": self._address(id), "proxy_url": ""}

    def _address(self, id):
        return f"{self.url}/attachments/{id}?signature={self._signature}"

    def expire_addresses(self):
        self._signature += 1

    async def _download(self, request):
        def give():
            if request.query["signature"] != str(self._signature):
                return web.Response(status=404, text="This content is no longer available.")
            return web.Response(body=self.files[request.match_info["id"]])

        return await self.serve(request, Call("download", "download", dict(request.headers)), give)

    # The wire

    def routes(self):
        files = web.get("/attachments/{id}", self._download)
        return [*Rest(self).routes(), web.get("/gateway", self.gateway.accept), files]

    def channel_of(self, call):
        id = super().channel_of(call)
        return self.opened[id]["parent_id"] if id in self.opened else id

    def failure(self, fault):
        if fault.status == 429:
            return too_many(fault.retry_after)
        return reply({"code": 0, "message": "Server error"}, fault.status or 500)
