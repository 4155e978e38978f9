"""A chat platform in memory. Its recent answers are as stale as the interface allows, and it sends no events."""

import time
from collections import Counter
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from itertools import count

from bot.platforms.channel_names import channels_named
from bot.platforms.history import Channel, ChatMessage, MessageRef, Page
from bot.platforms.interface import Attachment, Message, PermanentError, Place, Profile

SITE = "https://chat.example"
DAY = 24 * 3600
_numbers = count(1)


@dataclass
class Room:
    workspace: str = "T1"
    private: bool = False
    shared: bool = False
    members: set = field(default_factory=set)
    has_bot: bool = True
    parent: str = ""
    """Set for a private thread."""


class World:
    name = "slack"
    file_limit = 1_000_000

    def __init__(self, **rooms):
        self.rooms = rooms
        self.full_members = {"T1": {"ada", "bob"}, "T2": {"bob"}}
        self.messages, self.files, self.posted, self.calls = {}, {}, [], Counter()
        self.unanswered = set()
        """The calls that fail."""
        self.refresh_lists()

    def refresh_lists(self):
        self._listed = [channel for id in self.rooms if (channel := self._channel(id))]
        self._readable = {
            person: frozenset(id for id in self.rooms if self._can_read(person, id))
            for person in ("ada", "bob", "gus")
        }

    def say(self, channel, text, by="bob", *, ago=60, under=None, files=None):
        id = f"m{next(_numbers)}"
        link = f"{SITE}/{channel}/{id}" + (f"?thread={under.id}" if under else "")
        self.files |= files or {}
        attached = tuple(Attachment(name, len(content), name) for name, content in (files or {}).items())
        where = ("slack", self.rooms[channel].workspace, channel, id, under.id if under else id)
        self.messages[id] = ChatMessage(*where, by, by.title(), text, time.time() - ago, link, attached)
        return self.messages[id]

    def reword(self, message, text):
        self.messages[message.id] = replace(message, text=text, edited_at=time.time())

    def question(self, text, by="ada", channel=None, thread=None):
        """A message to the bot, in a DM unless it has a channel."""
        id = f"q{next(_numbers)}"
        if not (room := self.rooms.get(channel)):
            place = Place("slack", "T1", f"dm-{by}", "", direct=True)
        elif room.parent:
            place = Place("slack", room.workspace, room.parent, channel, closed=True)
        else:
            place = Place("slack", room.workspace, channel, thread or id, private=room.private)
        return Message(id, place, by, text, time.time(), mentions_bot=True)

    def _channel(self, id):
        if (room := self.rooms.get(id)) and room.has_bot:
            return Channel("slack", room.workspace, id, id, room.private, parent=room.parent)
        return None

    def _can_read(self, person, id):
        room = self.rooms[id]
        return person in room.members or (not room.private and person in self.full_members[room.workspace])

    def _in(self, channel):
        return sorted((m for m in self.messages.values() if m.channel == channel), key=lambda m: m.sent_at)

    def _note(self, call):
        self.calls[call] += 1
        if call in self.unanswered:
            raise PermanentError("The platform is away.")

    # As a `ChatHistory`.

    def chat_history(self):
        return self

    async def channels(self):
        return self._listed

    async def channel(self, id):
        self._note("channel")
        return self._channel(id)

    async def named(self, name):
        return channels_named(name, self._listed)

    async def has_outsiders(self, channel):
        room = self.rooms[channel]
        return room.shared or not room.members <= self.full_members[room.workspace]

    async def is_outsider(self, workspace, person):
        return person not in self.full_members[workspace]

    async def readable(self, person):
        return self._readable[person]

    async def can_read(self, person, channel):
        return self._can_read(person, channel)

    async def page(self, channel, cursor="", *, since=0.0, until=None):
        if cursor:
            self._note("later page")
        within = [m for m in reversed(self._in(channel)) if since <= m.sent_at < until]
        end = int(cursor or 0) + 200
        if end >= len(within):
            return Page(within[end - 200 :], None, since)
        return Page(within[end - 200 : end], str(end), within[end - 1].sent_at)

    async def thread(self, ref, limit=500):
        linked = self.messages.get(ref.id)
        return [m for m in self._in(ref.channel) if linked and m.thread == linked.thread]

    async def preceding(self, message, limit):
        self._note("preceding")
        top = [m for m in self._in(message.place.channel) if m.id == m.thread and m.sent_at < message.sent_at]
        return top[-limit:]

    async def current(self, refs):
        return {} if "current" in self.unanswered else {ref: self.messages.get(ref.id) for ref in refs}

    async def locate(self, url):
        if not url.startswith(f"{SITE}/"):
            return None
        channel, _, id = url.removeprefix(f"{SITE}/").partition("?")[0].partition("/")
        return MessageRef(channel, id)

    # As a `Surface` and a `Display`.

    async def profile(self, place, person):
        return Profile(person.title(), workspaces=frozenset(["T1"]), timezone="Asia/Tokyo")

    async def history(self, place, before, since):
        return []

    async def download(self, attachment, limit):
        return self.files[attachment.locator]

    def render(self, markdown):
        return [markdown] if markdown else []

    async def post(self, place, part):
        self.posted.append(part)
        return part.key

    async def find(self, place, part, since):
        return None

    async def edit(self, place, post, part):
        return

    def show(self, turn, progress):
        return nullcontext()
