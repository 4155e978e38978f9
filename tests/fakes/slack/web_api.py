"""Slack's Web API, with its scopes and limits."""

import json
import math
import re

from aiohttp import web

from tests.fakes.slack import block_kit, shapes
from tests.platforms.driver import Call

BOT_TOKEN, APP_TOKEN = "xoxb-fake-bot-token", "xapp-fake-app-token"
SITE = "https://fake.slack.com/"
SCOPES = (
    "app_mentions:read assistant:write channels:history channels:read chat:write commands "
    "files:read files:write groups:history groups:read im:history im:read mpim:history mpim:read "
    "reactions:read reactions:write usergroups:read users:read"
)
# Each method's kind, its scope, and its calls a minute.
METHODS = {
    "auth.test": ("auth", None, 600),
    "apps.connections.open": ("connect", "connections:write", 600),
    "chat.postMessage": ("post", "chat:write", 600),
    "chat.update": ("edit", "chat:write", 50),
    "chat.delete": ("delete", "chat:write", 50),
    "chat.postEphemeral": ("notice", "chat:write", 100),
    "conversations.history": ("history", None, 50),
    "conversations.replies": ("history", None, 50),
    "conversations.info": ("channels", "channels:read", 50),
    "users.conversations": ("channels", "channels:read", 50),
    "conversations.members": ("channels", "channels:read", 100),
    "users.list": ("roster", "users:read", 20),
    "users.info": ("profile", "users:read", 100),
    "bots.info": ("profile", "users:read", 50),
    "usergroups.list": ("profile", "usergroups:read", 20),
    "reactions.add": ("busy", "reactions:write", 50),
    "reactions.remove": ("busy", "reactions:write", 20),
    "agents.sessions.setStatus": ("busy", "assistant:write", 600),
    "files.getUploadURLExternal": ("upload-start", "files:write", 100),
    "files.completeUploadExternal": ("upload", "files:write", 100),
    "files.info": ("download", "files:read", 100),
}


class Refusal(Exception):
    def __init__(self, error, **more):
        self.body = {"ok": False, "error": error, **more}


def on(value):
    return value in (True, "1", "true")


def kind_of(channel):
    if channel.direct or channel.group_dm:
        return "im" if channel.direct else "mpim"
    return "private_channel" if channel.private else "public_channel"


def too_many(seconds):
    headers = {"Retry-After": str(math.ceil(seconds))}
    return web.json_response({"ok": False, "error": "ratelimited"}, status=429, headers=headers)


class WebApi:
    def __init__(self, chat):
        self.chat = chat

    async def handle(self, request):
        method = request.match_info["method"]
        body = await request.json() if request.content_type == "application/json" else await request.post()
        params = {**request.query, **body}
        call = Call(METHODS.get(method, ("unknown",))[0], method, params)
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        return await self.chat.serve(request, call, lambda: self._answer(method, token, params))

    def _answer(self, method, token, params):
        chat = self.chat
        try:
            if method not in METHODS or method in chat.withheld:
                raise Refusal("unknown_method")
            if chat.token_revoked or token != (APP_TOKEN if method == "apps.connections.open" else BOT_TOKEN):
                raise Refusal("invalid_auth")
            _, scope, per_minute = METHODS[method]
            self._need(scope)
            # One post a second in each channel, with short bursts.
            wait = chat.throttle(params["channel"], 3, 3) if method == "chat.postMessage" else 0
            if wait := wait or chat.throttle(method, per_minute, 60):
                return too_many(wait)
            body = {"ok": True, **(getattr(self, method.replace(".", "_"))(params) or {})}
        except Refusal as refusal:
            body = refusal.body
        granted = ",".join(scope for scope in SCOPES.split() if scope not in chat.withheld)
        return web.json_response(body, headers={"x-oauth-scopes": granted})

    def _need(self, scope):
        if scope in self.chat.withheld:
            raise Refusal("missing_scope", needed=scope)

    def _channel(self, id):
        channel = self.chat.channel_by_id(id)
        if not channel or channel.gone or (channel.private and not channel.joined):
            raise Refusal("channel_not_found")
        return channel

    def _writable(self, id):
        if (channel := self._channel(id)).archived:
            raise Refusal("is_archived")
        return channel

    def _post(self, channel, ts):
        post = self.chat.messages.get((self._channel(channel).id, ts))
        if not post:
            raise Refusal("message_not_found")
        return post

    def _page(self, key, items, params):
        start, size = int(params.get("cursor") or 0), min(int(params.get("limit", 100)), self.chat.page_size)
        more = start + size < len(items)
        cursor = {"next_cursor": str(start + size) if more else ""}
        return {key: items[start : start + size], "has_more": more, "response_metadata": cursor}

    def _content(self, params, limit):
        text, blocks = params.get("text") or "", params.get("blocks") or []
        if not text and not blocks:
            raise Refusal("no_text")
        if len(text) > limit:
            raise Refusal("msg_too_long")
        has_table = any(block["type"] == "table" for block in blocks)
        if not block_kit.valid(blocks) or (has_table and "table" in self.chat.withheld):
            raise Refusal("invalid_blocks")
        if block_kit.characters(blocks) > 13_000:
            raise Refusal("msg_blocks_too_long")
        return {key: params[key] for key in ("text", "blocks", "metadata") if key in params}

    def _pings(self, params):
        sections = [block["text"] for block in params.get("blocks") or [] if block["type"] == "section"]
        texts = [(params.get("text") or "", on(params.get("link_names")) or params.get("parse") == "full")]
        texts += [(section["text"], not section.get("verbatim")) for section in sections]
        pings = [ping for text, _ in texts for ping in re.findall(r"<(?:@|!(?!date))[^<>]+>", text)]
        pings += [ping for text, parsed in texts if parsed for ping in re.findall(r"(?<!\w)@\w+", text)]
        return list(dict.fromkeys(pings))

    def _notified(self, post):
        """A mention counts where it is shown: in the blocks if there are any, and outside code."""
        shown = re.sub(r"```.*?```|`[^`\n]+`", "", post.raw, flags=re.DOTALL)
        groups = {ping for ping in post.pings if not ping.startswith("<@")}
        return self.chat.names_of(re.findall(r"<@(\w+)(?:\|[^<>]*)?>", shown)) | groups

    def auth_test(self, params):
        chat = self.chat
        return {
            "user": "threadcrew",
            "user_id": chat.bot_id,
            "bot_id": "BCREW",
            "team": "Fake",
            "url": SITE,
            "team_id": chat.workspace,
        }

    def apps_connections_open(self, params):
        return {"url": self.chat.socket_mode.address()}

    def chat_postMessage(self, params):
        channel = self._writable(params["channel"])
        post = self.chat.add_own(channel, params.get("thread_ts"), self._content(params, 40_000))
        post.pings = self._pings(params)
        post.notified = self._notified(post)
        post.unfurls = "http" in post.raw and (
            on(params.get("unfurl_links")) or on(params.get("unfurl_media", True))
        )
        return {"channel": channel.id, "ts": post.id, "message": post.wire}

    def chat_update(self, params):
        post = self._post(params["channel"], params["ts"])
        if post.author != self.chat.bot_id:
            raise Refusal("cant_update_message")
        self._writable(params["channel"])
        self.chat.change(post, self._content(params, 4000))
        post.pings += self._pings(params)
        return {"channel": params["channel"], "ts": post.id}

    def chat_delete(self, params):
        self.chat.remove(self._post(params["channel"], params["ts"]))

    def chat_postEphemeral(self, params):
        self._channel(params["channel"])
        self.chat.notices.append(self.chat.shown(params["text"]))

    def _messages(self, channel, posts, params):
        self._need(
            "im:history" if channel.direct else "groups:history" if channel.private else "channels:history"
        )
        if not channel.joined:
            raise Refusal("not_in_channel")
        oldest, latest = float(params.get("oldest", 0)), float(params.get("latest", "inf"))
        ends = (oldest, latest) if on(params.get("inclusive")) else ()
        posts = [
            post
            for post in posts
            if oldest < float(post.id) < latest or float(post.id) in ends or post.id == params.get("ts")
        ]
        page = self._page("messages", [post.wire for post in posts], params)
        if not on(params.get("include_all_metadata")):
            page["messages"] = [
                {k: v for k, v in wire.items() if k != "metadata"} for wire in page["messages"]
            ]
        return page

    def conversations_history(self, params):
        channel = self._channel(params["channel"])
        return self._messages(channel, self.chat.roots[channel.id][::-1], params)

    def conversations_replies(self, params):
        channel = self._channel(params["channel"])
        if not (root := self.chat.messages.get((channel.id, params["ts"]))):
            raise Refusal("thread_not_found")
        return self._messages(channel, [root, *self.chat.replies(root)], params)

    def _described(self, channel):
        if channel.direct:
            return {"id": channel.id, "is_im": True}
        state = {"is_private": channel.private, "is_archived": channel.archived, "is_member": channel.joined}
        shared = channel.shared or any(self.chat.person(name).outsider for name in channel.members)
        state |= {"is_shared": shared, "is_ext_shared": shared, "is_mpim": channel.group_dm}
        return {"id": channel.id, "name": channel.name, **state}

    def conversations_info(self, params):
        return {"channel": self._described(self._channel(params["channel"]))}

    def users_conversations(self, params):
        kinds = params.get("types", "public_channel").split(",")
        if "private_channel" in kinds:
            self._need("groups:read")
        person = self._person(params["user"]) if "user" in params else None
        channels = [
            {key: value for key, value in self._described(channel).items() if key != "is_member"}
            for channel in self.chat.channels.values()
            if not channel.gone
            and not (channel.archived and on(params.get("exclude_archived")))
            and kind_of(channel) in kinds
            and (channel.joined or (person and not channel.private))
            and (not person or person.name in channel.members)
        ]
        return self._page("channels", channels, params)

    def conversations_members(self, params):
        channel = self._channel(params["channel"])
        members = [self.chat.user_id(name) for name in sorted(channel.members)]
        return self._page("members", [self.chat.bot_id, *members] if channel.joined else members, params)

    def _person(self, id):
        if not (person := self.chat.person_by_id(id)):
            raise Refusal("user_not_found")
        return person

    def users_info(self, params):
        return {"user": self._user(self._person(params["user"]))}

    def users_list(self, params):
        users = [self._user(person) for person in self.chat.people.values() if not person.outsider]
        return self._page("members", users, params)

    def _user(self, person):
        user = {
            "id": person.id,
            "name": person.name,
            "team_id": self.chat.team_of(person),
            "tz": person.timezone,
            "is_bot": person.bot,
            "deleted": person.deactivated,
            "is_restricted": person.guest,
        }
        return {**user, "profile": {"display_name": person.name}}

    def usergroups_list(self, params):
        groups = {}
        for person in self.chat.people.values():
            for group in person.groups:
                groups.setdefault(group, []).append(person.id)
        listed = on(params.get("include_users"))
        return {
            "usergroups": [
                {"id": self.chat.group_id(name), "handle": name, **({"users": users} if listed else {})}
                for name, users in groups.items()
            ]
        }

    def bots_info(self, params):
        if params["bot"] not in self.chat.bots:
            raise Refusal("bot_not_found")
        return {"bot": self.chat.bots[params["bot"]]}

    def _react(self, params, on):
        post = self._post(params["channel"], params["timestamp"])
        if params["name"] not in shapes.EMOJI:
            raise Refusal("invalid_name")
        if not self.chat.set_reaction(post, shapes.EMOJI[params["name"]], self.chat.bot_id, on):
            raise Refusal("already_reacted" if on else "no_reaction")

    def reactions_add(self, params):
        self._react(params, True)

    def reactions_remove(self, params):
        self._react(params, False)

    def agents_sessions_setStatus(self, params):
        if not self.chat.native_status:
            raise Refusal("feature_disabled")
        thread = self.chat.thread(self._channel(params["channel_id"]), params["thread_ts"])
        (self.chat.busy.add if params["status"] == "processing" else self.chat.busy.discard)(thread)

    def files_getUploadURLExternal(self, params):
        if not int(params["length"]):
            raise Refusal("invalid_arguments")
        id = self.chat.keep_file(params["filename"], None)["id"]
        return {"file_id": id, "upload_url": f"{self.chat.url}/upload/{id}"}

    def files_completeUploadExternal(self, params):
        channel, files = self._writable(params["channel_id"]), []
        for given in json.loads(params["files"]):
            file, content = self.chat.files[given["id"]]
            if content is None:
                raise Refusal("file_not_found")
            files.append({**file, "size": len(content), "title": given.get("title") or file["name"]})
        post = self.chat.add_own(
            channel, params.get("thread_ts"), {"text": params.get("initial_comment", ""), "files": files}
        )
        # This method has no way to turn unfurling off.
        post.pings, post.unfurls = self._pings({"text": post.raw}), "http" in post.raw
        post.notified = self._notified(post)
        return {"files": [{"id": file["id"], "title": file["title"]} for file in files]}

    def files_info(self, params):
        if params["file"] not in self.chat.files:
            raise Refusal("file_not_found")
        return {"file": self.chat.files[params["file"]][0]}
