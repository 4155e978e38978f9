"""Discord's REST API, with its permissions and limits."""

import json
import re
import time

from aiohttp import web

from tests.platforms.driver import Call

EPHEMERAL, SUPPRESS_EMBEDS, HAS_THREAD = 1 << 6, 1 << 2, 1 << 5
MESSAGE = "/channels/{channel}/messages/{message}"
ROUTES = [
    ("GET", "/users/@me", "auth", "me"),
    ("GET", "/oauth2/applications/@me", "auth", "application"),
    ("GET", "/gateway/bot", "connect", "gateway"),
    ("GET", "/users/@me/guilds", "channels", "guilds"),
    ("GET", "/guilds/{guild}", "channels", "guild"),
    ("GET", "/channels/{channel}/threads/archived/public", "history", "archived_public"),
    ("GET", "/channels/{channel}/users/@me/threads/archived/private", "channels", "archived_private"),
    ("GET", "/channels/{channel}/thread-members/{user}", "profile", "thread_member"),
    ("GET", "/guilds/{guild}/channels", "channels", "channels"),
    ("GET", "/guilds/{guild}/threads/active", "channels", "active_threads"),
    ("GET", "/guilds/{guild}/members/{user}", "profile", "member"),
    ("GET", "/channels/{channel}", "channels", "channel"),
    ("PATCH", "/channels/{channel}", "thread", "change_thread"),
    ("GET", "/channels/{channel}/messages", "history", "history"),
    ("POST", "/channels/{channel}/messages", "post", "send"),
    ("GET", MESSAGE, "history", "message"),
    ("PATCH", MESSAGE, "edit", "edit"),
    ("POST", MESSAGE + "/threads", "thread", "open_thread"),
    ("PUT", MESSAGE + "/reactions/{emoji}/@me", "busy", "react"),
    ("DELETE", MESSAGE + "/reactions/{emoji}/@me", "busy", "unreact"),
    ("GET", "/applications/{application}/commands", "commands", "commands"),
    ("PUT", "/applications/{application}/commands", "sync", "set_commands"),
    ("POST", "/interactions/{interaction}/{token}/callback", "respond", "respond"),
    ("POST", "/webhooks/{application}/{token}", "notice", "follow_up"),
]
# Calls in so many seconds, for each channel.
LIMITS = {"send": (5, 5), "edit": (5, 5), "react": (1, 0.25), "unreact": (1, 0.25), "history": (5, 5)}


class Refusal(Exception):
    def __init__(self, status, code, message):
        self.response = reply({"code": code, "message": message}, status)


def reply(body, status=200, headers=None):
    if body is None:
        return web.Response(status=204, headers=headers)
    return web.Response(
        body=json.dumps(body).encode(), status=status, content_type="application/json", headers=headers
    )


def too_many(seconds, everywhere=False):
    body = {"message": "You are being rate limited.", "retry_after": seconds, "global": everywhere}
    return reply(body, 429, {"Via": "1.1 google"})


def valid(condition):
    if not condition:
        raise Refusal(400, 50035, "Invalid Form Body")


def length(text):
    return len(text.encode("utf-16-le")) // 2


class Rest:
    def __init__(self, chat):
        self.chat = chat
        self.nonces = {}

    def routes(self):
        return [web.route(verb, "/api/v10" + path, self._handler(*rest)) for verb, path, *rest in ROUTES]

    def _handler(self, kind, name):
        async def handle(request):
            params = {**request.query, **request.match_info}
            if request.content_type == "application/json":
                params["body"] = await request.json()
            elif request.content_type == "multipart/form-data":
                form = await request.post()
                params["body"] = json.loads(form["payload_json"])
                uploads = [field for key, field in form.items() if key.startswith("files")]
                params["files"] = [field.file.read() for field in uploads]
                for field in uploads:
                    field.file.close()
            call = Call("upload" if params.get("files") else kind, name, params)
            return await self.chat.serve(request, call, lambda: self._answer(request, name, params))

        return handle

    def _answer(self, request, name, params):
        chat, headers = self.chat, {"X-RateLimit-Bucket": name}
        if "token" not in params:
            if chat.token_revoked or request.headers.get("Authorization") != f"Bot {chat.token}":
                return reply({"code": 0, "message": "401: Unauthorized"}, 401)
            if wait := chat.throttle("global", 50, 1):
                return too_many(wait, everywhere=True)
        calls, seconds = LIMITS.get(name, (50, 1)) if chat.rate_limits else (10_000, 0.001)
        bucket = name, params.get("channel") or params.get("token")
        if wait := chat.throttle(bucket, calls, seconds):
            return too_many(wait)
        used, reset = chat.usage(bucket, seconds)
        headers |= {"X-RateLimit-Limit": str(calls), "X-RateLimit-Remaining": str(calls - used)}
        headers |= {"X-RateLimit-Reset-After": f"{reset:.3f}"}
        try:
            if name in chat.withheld:
                raise Refusal(404, 0, "404: Not Found")
            return reply(getattr(self, name)(params), headers=headers)
        except Refusal as refusal:
            return refusal.response

    def _need(self, permission, room):
        read_only = self.chat.channel_by_id(room.get("parent_id") or room["id"]).archived
        if read_only or (permission in self.chat.withheld and room["type"] != 1):
            raise Refusal(403, 50013, "Missing Permissions")

    def _room(self, params):
        if not (room := self.chat.room(params["channel"])):
            raise Refusal(404, 10003, "Unknown Channel")
        if not self.chat.channel_by_id(room.get("parent_id") or room["id"]).joined:
            raise Refusal(403, 50001, "Missing Access")
        return room

    def _post(self, params):
        post = self.chat.messages.get((self._room(params)["id"], params["message"]))
        if not post:
            raise Refusal(404, 10008, "Unknown Message")
        return post

    def _content(self, body):
        content, rows = (body.get("content") or "").strip(), body.get("components") or []
        buttons = [button for row in rows for button in row["components"]]
        valid(length(content) <= 2000 and len(rows) <= 5 and all(len(row["components"]) <= 5 for row in rows))
        valid(
            all(0 < length(button["label"]) <= 80 and len(button["custom_id"]) <= 100 for button in buttons)
        )
        valid(len({button["custom_id"] for button in buttons}) == len(buttons))
        if not content and not body.get("attachments"):
            raise Refusal(400, 50006, "Cannot send an empty message")
        return {"content": content, "components": rows}

    def _add(self, room, body, **fields):
        post = self.chat.add(
            room, self.chat.bot_id, self._content(body) | {"flags": body.get("flags", 0)} | fields
        )
        self._note_effects(post, body)
        people = [ping.strip("<@!>") for ping in post.pings if re.fullmatch(r"<@!?\d+>", ping)]
        post.notified = self.chat.names_of(people) | {
            ping for ping in post.pings if ping.strip("<@!>") not in people
        }
        replied_to = post.wire.get("referenced_message")
        if replied_to and body.get("allowed_mentions", {"replied_user": True}).get("replied_user"):
            post.notified |= self.chat.names_of([replied_to["author"]["id"]])
        return post

    def _note_effects(self, post, body):
        allowed = body.get("allowed_mentions", {"parse": ["users", "roles", "everyone"]})
        parsed = allowed.get("parse") or ()
        valid(not any(kind in parsed and allowed.get(kind) for kind in ("users", "roles")))
        for ping in re.findall(r"<@[!&]?\d+>|@everyone|@here", post.raw):
            kind = "everyone" if ping[0] == "@" else "roles" if "&" in ping else "users"
            if kind in parsed or ping.strip("<@!&>") in map(str, allowed.get(kind, ())):
                post.pings.append(ping)
        post.unfurls = not post.wire["flags"] & SUPPRESS_EMBEDS and bool(
            re.search(r"(?<!<)https?://", post.raw)
        )

    def me(self, params):
        return self.chat.user(self.chat.bot_id)

    def application(self, params):
        about = {
            "id": self.chat.bot_id,
            "name": "threadcrew",
            "description": "",
            "icon": None,
            "verify_key": "",
        }
        return about | {
            "bot_public": self.chat.public,
            "bot_require_code_grant": False,
            "owner": self.chat.user(getattr(self.chat.people.get(self.chat.owner), "id", "1")),
            "flags": 0,
        }

    def gateway(self, params):
        limit = {"total": 1000, "remaining": self.chat.identifies_left, "reset_after": 86_400_000}
        return {
            "url": self.chat.gateway.url,
            "shards": 1,
            "session_start_limit": {**limit, "max_concurrency": 1},
        }

    def guilds(self, params):
        own = [{"id": self.chat.workspace, "name": "Fake"}] if self.chat.invited else []
        return [*({"id": id, "name": "Other"} for id in self.chat.other_servers), *own]

    def _guild(self, params):
        if params["guild"] in self.chat.other_servers:
            return {"id": params["guild"], "name": "Other", "roles": [], "channels": [], "threads": []}
        if params["guild"] != self.chat.workspace or not self.chat.invited:
            raise Refusal(404, 10004, "Unknown Guild")
        return self.chat.guild()

    def guild(self, params):
        gateway_only = ("channels", "threads", "members", "member_count", "unavailable")
        return {key: value for key, value in self._guild(params).items() if key not in gateway_only}

    def channels(self, params):
        return self._guild(params)["channels"]

    def active_threads(self, params):
        return {"threads": self._guild(params)["threads"], "members": []}

    def _archived(self, params, kind, order):
        """`order` gives what threads are sorted by, as a text, which is also what `before` is compared with."""
        parent, before = self._room(params)["id"], params.get("before", "z")
        threads = [
            self.chat.room(id)
            for id, thread in self.chat.opened.items()
            if (thread["parent_id"], thread["type"]) == (parent, kind)
            and thread["thread_metadata"]["archived"]
            and order(thread) < before
        ]
        threads.sort(key=order, reverse=True)
        limit = min(int(params.get("limit", 50)), self.chat.page_size)
        return {"threads": threads[:limit], "members": [], "has_more": len(threads) > limit}

    def archived_public(self, params):
        return self._archived(params, 11, lambda thread: thread["thread_metadata"]["archive_timestamp"])

    def archived_private(self, params):
        return self._archived(params, 12, lambda thread: thread["id"])

    def thread_member(self, params):
        room, person = self._room(params), self.chat.person_by_id(params["user"])
        if not person or person.name not in self.chat.thread_members[room["id"]]:
            raise Refusal(404, 10007, "Unknown Member")
        return {
            "id": room["id"],
            "user_id": person.id,
            "join_timestamp": "2026-01-01T00:00:00+00:00",
            "flags": 0,
        }

    def member(self, params):
        chat, server, user = self.chat, params["guild"], params["user"]
        if server in chat.other_servers:
            if user not in (chat.bot_id, *chat.other_servers[server]):
                raise Refusal(404, 10007, "Unknown Member")
            return chat.member(user) | {"joined_at": "2026-06-01T00:00:00+00:00"}
        if server != chat.workspace:
            raise Refusal(404, 10004, "Unknown Guild")
        if user == chat.bot_id:
            return chat.member(user)
        person = chat.person_by_id(user)
        if not person or person.outsider or person.deactivated:
            raise Refusal(404, 10007, "Unknown Member")
        return self.chat.member(person.id)

    def channel(self, params):
        return self._room(params)

    def change_thread(self, params):
        return self.chat.set_archived(self._room(params)["id"], params["body"]["archived"])

    def history(self, params):
        room, limit = self._room(params), int(params.get("limit", 50))
        valid(limit <= 100)
        posts = [
            post for post in self.chat.logs[room["id"]] if int(post.id) < int(params.get("before", 2**64))
        ]
        posts = [post for post in posts if int(post.id) > int(params.get("after", 0))]
        page = posts[:limit] if "after" in params else posts[-limit:]
        return [self.chat.as_stored(post) for post in reversed(page)]

    def message(self, params):
        return self.chat.as_stored(self._post(params))

    def send(self, params):
        chat, room, body = self.chat, self._room(params), params["body"]
        self._need("send_messages_in_threads" if "thread_metadata" in room else "send_messages", room)
        if room["type"] == 15:
            raise Refusal(400, 50008, "Cannot send messages in a non-text channel")
        nonce, contents = body.get("nonce"), params.get("files", [])
        valid(len(nonce or "") <= 25)
        earlier = self.nonces.get(nonce) if body.get("enforce_nonce") else None
        if earlier and time.time() - earlier.at < chat.nonce_seconds:
            return earlier.wire
        valid(len(contents) <= 10)
        if any(len(content) > 10 * 2**20 for content in contents):
            raise Refusal(413, 40005, "Request entity too large")
        described = zip(body.get("attachments", []), contents, strict=True)
        fields = {"nonce": nonce}
        fields["attachments"] = [
            chat.keep_file(a["filename"], data, a.get("description")) for a, data in described
        ]
        if reference := body.get("message_reference"):
            original = chat.messages.get((room["id"], str(reference["message_id"])))
            valid(original or not reference.get("fail_if_not_exists", True))
            fields |= chat.reply_fields(original) if original else {}
        self.nonces[nonce] = self._add(room, body, **fields)
        return self.nonces[nonce].wire

    def edit(self, params):
        post = self._post(params)
        if self._room(params).get("thread_metadata", {}).get("archived"):
            raise Refusal(400, 50083, "Thread is archived")
        self.chat.change(post, self._content({**post.wire, **params["body"]}))
        self._note_effects(post, params["body"])
        return post.wire

    def open_thread(self, params):
        room, post = self._room(params), self._post(params)
        self._need("create_public_threads", room)
        valid(0 < length(params["body"]["name"]) <= 100)
        if room["type"] != 0:
            raise Refusal(400, 50024, "Cannot execute action on this channel type")
        if post.wire["flags"] & HAS_THREAD:
            raise Refusal(400, 160004, "A thread has already been created for this message")
        return self.chat.open_thread(room["id"], post.id, params["body"]["name"])

    def react(self, params):
        self._need("add_reactions", self._room(params))
        self.chat.set_reaction(self._post(params), params["emoji"], self.chat.bot_id, True)

    def unreact(self, params):
        self.chat.set_reaction(self._post(params), params["emoji"], self.chat.bot_id, False)

    def commands(self, params):
        return list(self.chat.commands.values())

    def set_commands(self, params):
        # Discord adds ids, leaves out what is empty, and by default offers a command to user installs too.
        self.chat.commands = {
            command["name"]: {
                "id": self.chat.new_id(),
                "integration_types": [0, 1],
                "contexts": None,
                **{key: value for key, value in command.items() if value},
            }
            for command in params["body"]
        }
        return self.commands(params)

    def respond(self, params):
        interaction = self.chat.interactions[params["interaction"]]
        if interaction.answered:
            raise Refusal(400, 40060, "Interaction has already been acknowledged.")
        if time.time() - interaction.at > self.chat.ack_seconds:
            raise Refusal(404, 10062, "Unknown interaction")
        kind, data, wire = params["body"]["type"], params["body"].get("data") or {}, interaction.wire
        answer = {"interaction": {"id": wire["id"], "type": wire["type"]}}
        if kind == 4 and data.get("flags", 0) & EPHEMERAL:
            self.chat.notices.append(data["content"])
        elif kind == 4:
            asked = {
                "id": wire["id"],
                "type": 2,
                "user": interaction.user,
                "authorizing_integration_owners": {},
            }
            fields = {"type": 20, "interaction_metadata": asked, "webhook_id": self.chat.bot_id}
            interaction.echo = self._add(wire["channel"], data, **fields)
            answer["interaction"]["response_message_id"] = interaction.echo.id
            answer["resource"] = {"type": kind, "message": interaction.echo.wire}
        interaction.answered = True
        return answer

    def follow_up(self, params):
        valid(params["body"].get("flags", 0) & EPHEMERAL)
        self.chat.notices.append(params["body"]["content"])
        return self.chat.interactions[params["token"]].echo.wire
