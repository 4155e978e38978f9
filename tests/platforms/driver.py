"""What the fakes of Slack and Discord share: people, threads, and the faults that a test can order."""

import asyncio
import io
import math
import random
import time
from collections import defaultdict, deque
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from aiohttp import web
from PIL import Image

AT_WORK = "👀"


def screenshot(colour, kind="PNG", size=(64, 48)):
    """The bytes of a picture in one colour."""
    Image.new("RGB", size, colour).save(content := io.BytesIO(), kind)
    return content.getvalue()


def pairs(files):
    """A test gives files as a dict, or as pairs where two have one name."""
    return files.items() if isinstance(files, dict) else files or ()


@dataclass(frozen=True)
class Thread:
    channel: str
    id: str
    """Empty for the main conversation of a DM."""


@dataclass
class Person:
    id: str
    name: str
    groups: tuple = ()
    outsider: bool = False
    timezone: str = "UTC"
    deactivated: bool = False
    guest: bool = False
    bot: bool = False


@dataclass
class Channel:
    id: str
    name: str
    private: bool = False
    direct: bool = False
    gone: bool = False
    forum: bool = False
    archived: bool = False
    joined: bool = True
    """The bot is in it."""
    shared: bool = False
    """On Slack, it is shared with another organisation."""
    group_dm: bool = False
    members: set = field(default_factory=set)
    """The names of those who were added or have written there. On Discord, a private one has overrides for them."""
    roles: tuple = ()
    """On Discord, the groups that may see it although it is private."""
    overrides: tuple = ()
    """On Discord, further overrides as `(id, is a member, allowed bits, denied bits)`."""


@dataclass(eq=False)
class Post:
    id: str
    thread: Thread
    author: str
    raw: str
    text: str
    """As a reader sees it, with escapes undone."""
    wire: dict = field(repr=False)
    buttons: list = field(default_factory=list)
    files: dict = field(default_factory=dict)
    tables: list = field(default_factory=list)
    """The cells of each of Slack's table blocks. `text` has them too, with ` | ` between them."""
    edits: list = field(default_factory=list)
    """The texts that it had before."""
    pings: list = field(default_factory=list)
    notified: set = field(default_factory=set)
    """The names of the people whom it notified by a mention when it was posted, and any `@here` or group."""
    reactions: list = field(default_factory=list)
    """Pairs of an emoji and the id of whoever added it."""
    unfurls: bool = False
    echo: bool = False
    """The bot's repetition of a slash command. `posts` leaves it out."""
    at: float = field(default_factory=time.time)


@dataclass
class Call:
    kind: str
    """auth, connect, post, edit, upload, download, history, channels, profile, busy, notice, thread…"""
    method: str
    params: dict
    status: int = 0
    at: float = field(default_factory=time.time)


@dataclass
class Fault:
    status: int
    """0 breaks the connection."""
    after: bool = False
    retry_after: float = 1


@dataclass
class RateLimit:
    kind: str | None
    channel: str | None
    until: float
    retry_after: float

    def lift(self):
        self.until = 0

    def covers(self, call, channel):
        chosen = self.kind in (None, call.kind, call.method) and self.channel in (None, channel)
        return chosen and time.monotonic() < self.until


@dataclass
class Hold:
    kind: str
    containing: str
    landed: asyncio.Event = field(default_factory=asyncio.Event)
    released: asyncio.Event = field(default_factory=asyncio.Event)

    def release(self):
        self.released.set()


@dataclass(eq=False)
class Socket:
    ws: web.WebSocketResponse
    request: web.Request
    silent: bool = False

    def cut(self):
        if self.request.transport:
            self.request.transport.abort()


class Chat:
    """A platform on loopback. A subclass adds `env`, `say`, `command`, `press`, `edit`, `delete` and the like."""

    name: str
    bot_id: str
    workspace: str

    def __init__(self, *, rate_limits=False):
        self.rate_limits = rate_limits
        self.calls = []
        self.notices = []
        self.busy = set()
        """The threads that show the bot at work."""
        self.people = {}
        self.channels = {}
        self.sockets = []
        self.withheld = set()
        self.token_revoked = False
        self.threads = defaultdict(list)
        self._faults = defaultdict(deque)
        self._share, self._random = 0, random.Random(0)
        self._holds = []
        self._limits = []
        self._drops = 0
        self._windows = defaultdict(deque)
        self._change = asyncio.Event()
        self._tasks = set()

    async def __aenter__(self):
        app = web.Application(client_max_size=64 * 2**20)
        app.add_routes(self.routes())
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=2048).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        self.channel("general")
        return self

    async def __aexit__(self, *_):
        for hold in self._holds:
            hold.release()
        self.disconnect()
        await self._runner.cleanup()
        for task in list(self._tasks):
            task.cancel()

    # People and places

    def person(self, name, **traits):
        """Add a person, or change their `groups`, `outsider`, `guest` or `timezone`."""
        if name not in self.people:
            self.people[name] = Person(self.new_id("person", name), name)
        vars(self.people[name]).update(traits)
        return self.people[name]

    def user_id(self, name):
        return self.person(name).id

    def tag(self, name):
        return f"<@{self.user_id(name)}>"

    def channel(self, name, **traits):
        """Add a channel that the bot is in, or change it: `private`, `gone`, and `forum` on Discord."""
        if name not in self.channels:
            kind = "dm" if traits.get("direct") else "channel"
            self.channels[name] = Channel(self.new_id(kind, name), name)
        vars(self.channels[name]).update(traits)
        return self.channels[name]

    def channel_id(self, name="general"):
        return self.channel(name).id

    def channel_by_id(self, id):
        return next((channel for channel in self.channels.values() if channel.id == id), None)

    def person_by_id(self, id):
        return next((person for person in self.people.values() if person.id == id), None)

    def where(self, by, thread, channel, dm):
        if thread:
            where = self.channel_by_id(thread.channel)
        elif dm:
            where = self.channel(f"@{by}", direct=True, private=True)
        else:
            where = self.channel(channel or "general")
        where.members.add(self.person(by).name)
        return where

    def change_channel(self, channel, /, **traits):
        """Change `private`, `name`, `archived`, `shared`, `joined` or `gone`, with the platform's events."""
        vars(self.channel(channel)).update(traits)
        if not self.dropped():
            self.announce_channel(self.channels[channel], traits)

    def add_member(self, channel, name):
        self.channel(channel).members.add(self.person(name).name)
        if not self.dropped():
            self.announce_member(self.channels[channel], name, joined=True)

    def remove_member(self, channel, name):
        self.channel(channel).members.discard(name)
        if not self.dropped():
            self.announce_member(self.channels[channel], name, joined=False)

    async def react(self, post, emoji, *, by="ada"):
        """`emoji` is a character, or `:name:` for one of the workspace's own."""
        self.set_reaction(post, emoji, self.user_id(by), True)

    async def unreact(self, post, emoji, *, by="ada"):
        self.set_reaction(post, emoji, self.user_id(by), False)

    # Watching

    def posts(self, thread):
        return [post for post in self.threads[thread] if post.author == self.bot_id and not post.echo]

    def reactions(self, post):
        """The bot's reactions to a post, without its sign of being at work."""
        return [emoji for emoji, user in post.reactions if user == self.bot_id and emoji != AT_WORK]

    def count(self, kind):
        return sum(call.kind == kind for call in self.calls)

    def changed(self):
        self._change.set()
        self._change = asyncio.Event()

    async def until(self, predicate, timeout=60):
        """Return the predicate's first true value."""
        deadline = time.monotonic() + timeout
        while not (value := predicate()):
            if time.monotonic() > deadline:
                latest = [f"{call.method} {call.status}" for call in self.calls[-8:]]
                shown = [post.text[:200] for thread in list(self.threads)[-3:] for post in self.posts(thread)]
                raise TimeoutError(f"Still false after {timeout} s. Posts: {shown[-8:]}. Calls: {latest}")
            with suppress(TimeoutError):
                async with asyncio.timeout(0.05):
                    await self._change.wait()
        return value

    async def connected(self, n=1, timeout=60):
        await self.until(lambda: sum(not socket.silent for socket in self.sockets) >= n, timeout)

    # Faults

    def fail(self, kind, times=1, *, status=503, after=False, retry_after=1):
        """Fail the next calls of a kind; with `after`, once their effect has landed."""
        self._faults[kind].extend([Fault(status, after, retry_after)] * times)

    def fail_share(self, share, seed=0):
        """Fail this share of all calls with a 429, a 5xx or a broken connection, some after they landed."""
        self._share, self._random = share, random.Random(seed)

    def hold(self, kind="post", containing=""):
        """Let the next such call land (`hold.landed` is set) and keep its response until `release()`."""
        self._holds.append(Hold(kind, containing))
        return self._holds[-1]

    def remove_channel(self, name="general"):
        self.channel(name, gone=True)

    def archive_channel(self, name="general"):
        """Discord archives no channels, so there it becomes read-only."""
        self.channel(name, archived=True)

    def deactivate(self, name):
        """On Discord the person leaves the server."""
        self.person(name, deactivated=True)

    def rate_limit(self, kind=None, *, channel=None, seconds=math.inf, retry_after=1):
        """Answer 429 to the calls of a kind or method, in one channel or all, until `lift()` or for `seconds`."""
        limit = RateLimit(kind, channel and self.channel_id(channel), time.monotonic() + seconds, retry_after)
        self._limits.append(limit)
        return limit

    def revoke_token(self):
        self.token_revoked = True

    def withhold(self, *rights):
        """Take away Slack scopes, methods or the `table` block, or Discord intents or permissions."""
        self.withheld.update(rights)

    def silence(self):
        """The open sockets stay open, and nothing more comes out of them."""
        for socket in self.sockets:
            socket.silent = True

    def disconnect(self):
        for socket in self.sockets:
            socket.cut()

    def drop_events(self, count=math.inf):
        """The next things that people do reach history and no socket. 0 ends it."""
        self._drops = count

    @contextmanager
    def unheard(self):
        """What people say, edit, delete and change meanwhile reaches no socket."""
        self.drop_events()
        yield
        self.drop_events(0)

    # For the wire

    def set_reaction(self, post, emoji, user, on):
        """Add or remove a reaction, with the platform's event. Returns whether anything changed."""
        if on == ((emoji, user) in post.reactions):
            return False
        (post.reactions.append if on else post.reactions.remove)((emoji, user))
        if (emoji, user) == (AT_WORK, self.bot_id):
            (self.busy.add if on else self.busy.discard)(post.thread)
        if user == self.bot_id or not self.dropped():
            self.announce_reaction(post, emoji, user, on)
        return True

    def names_of(self, ids):
        return {getattr(self.person_by_id(id), "name", id) for id in ids}

    def dropped(self):
        self._drops -= 1
        return self._drops >= 0

    def spawn(self, work):
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def throttle(self, bucket, calls, seconds):
        """Seconds until the bucket takes another call, or 0 if it took this one."""
        if not self.rate_limits:
            return 0
        window, now = self._windows[bucket], time.monotonic()
        while window and window[0] <= now - seconds:
            window.popleft()
        if len(window) >= calls:
            return window[0] + seconds - now
        window.append(now)
        return 0

    def usage(self, bucket, seconds):
        """The calls in the bucket, and the seconds until it is empty."""
        window = self._windows.get(bucket)
        return (len(window), window[-1] + seconds - time.monotonic()) if window else (0, seconds)

    async def serve(self, request, call, effect):
        self.calls.append(call)
        fault = self._fault(call)
        if not fault or fault.after:
            response = effect()
            self.changed()
            await self._held(call)
        if fault:
            response = self.failure(fault)
            if not fault.status and request.transport:
                request.transport.abort()
        call.status = response.status
        self.changed()
        return response

    def channel_of(self, call):
        return call.params.get("channel") or call.params.get("channel_id")

    def _fault(self, call):
        for limit in self._limits:
            if limit.covers(call, self.channel_of(call)):
                return Fault(429, retry_after=limit.retry_after)
        if self._faults[call.kind]:
            return self._faults[call.kind].popleft()
        if self._random.random() < self._share:
            status = self._random.choice((0, 429, 500, 503))
            return Fault(status, after=status != 429 and self._random.random() < 0.5)
        return None

    async def _held(self, call):
        for hold in self._holds:
            if hold.kind == call.kind and not hold.landed.is_set() and hold.containing in str(call.params):
                hold.landed.set()
                await hold.released.wait()
                return
