"""What every platform adapter takes and gives."""

import re
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

from agents.seam import Check

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


class _Storable:
    """A record whose texts any database and encoder takes: half an emoji or a NUL becomes U+FFFD."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, str) and _UNSTORABLE.search(value):
                whole = value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
                object.__setattr__(self, name, whole.replace("\0", "\ufffd"))


@dataclass(frozen=True)
class Place(_Storable):
    """Where a conversation lives."""

    platform: str
    workspace: str
    channel: str
    thread: str
    """Empty for the main conversation of a DM."""
    direct: bool = False
    private: bool = True
    """False only where the channel is known to be open to the whole workspace."""
    closed: bool = False
    """The thread has fewer readers than its channel."""

    @property
    def audience(self) -> str:
        """Names the places that have this one's readers: its channel, or a closed thread alone."""
        return f"{self.channel_key}/{self.thread}" if self.closed else self.channel_key

    @property
    def key(self) -> str:
        return f"{self.channel_key}:{self.thread}"

    @property
    def channel_key(self) -> str:
        return f"{self.platform}:{self.workspace}:{self.channel}"


@dataclass(frozen=True)
class Attachment(_Storable):
    name: str
    size: int
    locator: str
    """Whatever the adapter needs to download it, also a day later."""
    quoted: bool = False
    """It belongs to a message that the author forwarded or replied to."""


@dataclass(frozen=True)
class Message(_Storable):
    """Something that was said, typed as a command or pressed."""

    id: str
    """The same each time the platform delivers it, and unique in its channel."""
    place: Place
    author: str
    text: str
    """Plain Markdown: the bot's mention is gone and the platform's escapes are undone."""
    sent_at: float
    """By the platform's clock. It orders a thread."""
    author_name: str = ""
    from_bot: bool = False
    outsider: bool = False
    """The event itself shows that the author belongs to another organisation."""
    mentions_bot: bool = False
    """Also true of a slash command and a button."""
    mentions_others: bool = False
    attachments: tuple[Attachment, ...] = ()
    quoted: str = ""
    """Others' words that came with it, each as `name: text`: what it replies to or forwards, and link previews."""
    soul: str | None = None
    """The soul that a slash command names."""
    button: str = ""
    """The value of the button that was pressed."""
    own: bool = False
    """The bot itself posted it. Only `history` gives such a message."""
    edited_at: float = 0.0
    """When it was last edited, by the clock of `sent_at`, or 0 if never. Of two versions, the later one stands."""
    top_level: bool = False
    """It was written in a channel itself, or starts a forum post. False for a reply, a DM, a command or a press."""
    author_ids: tuple[str, ...] = ()
    """For a bot, every id that it goes by: `author`, and those of its bot user, app or webhook."""


@dataclass(frozen=True)
class Reaction(_Storable):
    """Someone added a reaction to a post or took one back, or a moderator cleared reactions."""

    platform: str
    channel: str
    """As in `Place`."""
    post: str
    """The id that `Surface.post` returned. Where the event does not name the author, it can be anyone's post."""
    person: str
    """As `platform:id`. Empty when everyone's reactions were cleared."""
    emoji: str
    """Unicode with no skin tone, or `:name:` for any that has no known character. Empty when all were cleared."""
    added: bool = True


@dataclass(frozen=True)
class Profile(_Storable):
    name: str
    groups: frozenset[str] = frozenset()
    """Ids of the person's Slack user groups or Discord roles."""
    workspaces: frozenset[str] = frozenset()
    """Ids of the bot's workspaces or servers that the person belongs to. Empty for a stranger."""
    timezone: str | None = None
    deactivated: bool = False
    """The account was deactivated, or on Discord has left the place's server."""
    guest: bool = False
    """The person is a guest, who sees only the channels that they were invited to."""


@dataclass(frozen=True)
class Button(_Storable):
    label: str
    value: str
    """At most 80 ASCII characters. It comes back as `Message.button`."""


async def _always() -> None:
    return


@dataclass(frozen=True)
class Part(_Storable):
    """One post: a text from `Platform.render`, a file, or both where `CaptionsFiles` allows it."""

    key: str
    """24 hex digits that stand for this post alone."""
    text: str = ""
    buttons: tuple[Button, ...] = ()
    """At most 10."""
    file_name: str = ""
    file: bytes = b""
    before_send: Callable[[], Awaitable[None]] = field(default=_always, compare=False, repr=False)
    """Raises if this worker has lost the turn. A post that takes several calls awaits it before the last."""
    notify: str = ""
    """The platform's id of the person whom this post mentions and notifies. An edit notifies nobody."""
    also_notify: tuple[str, ...] = ()
    """The ids of further such people, as when an approval waits for several. The text leaves room for them."""


class TransientError(Exception):
    """A fault that will pass: a rate limit, a 5xx, a broken connection. The call may have landed."""

    def __init__(self, reason: str, retry_after: float | None = None) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


class RateLimited(TransientError):
    """A rate limit. The call did not land."""


class PermanentError(Exception):
    """A fault that a retry will not cure. The text names the cause and the fix."""


class Listener(Protocol):
    async def hear(self, message: Message) -> str | None:
        """Store a message; acknowledge it only after this returns. Hearing one twice is harmless.

        A text that comes back is for the author's eyes, as when a button is not theirs to press.
        """

    async def edited(self, message: Message) -> None:
        """A message's text or files changed. It is given as it now stands, and may never have been heard.

        An edit that adds a mention of the bot goes to `hear` afterwards as well. Edits can repeat.
        """

    async def deleted(self, platform: str, channel: str, message_id: str) -> None: ...

    async def reacted(self, reaction: Reaction) -> None:
        """A person's reaction to one of the bot's posts changed. Reactions can repeat."""

    def reconnected(self) -> None:
        """The socket is open, for the first time or again: events may have been missed."""


class Surface(Protocol):
    """What a turn needs.

    Each call makes one attempt and raises `TransientError` or `PermanentError`. The caller retries.
    """

    name: str
    file_limit: int

    async def profile(self, place: Place, person: str) -> Profile: ...

    async def history(self, place: Place, before: Message, since: float) -> Sequence[Message]:
        """What others said in the thread between `since` and `before`, its root included, oldest first.

        A thread in a DM also starts with the exchange that its root belongs to, the bot's side included.
        """

    async def download(self, attachment: Attachment, limit: int) -> bytes: ...

    def render(self, markdown: str) -> Sequence[str]:
        """The texts of the posts that show this Markdown. None of them can ping."""

    async def post(self, place: Place, part: Part) -> str:
        """Post a part, opening the thread if need be, and return the post's id."""

    async def find(self, place: Place, part: Part, since: float) -> str | None:
        """The id of this part's post, if an attempt made after `since` landed."""

    async def edit(self, place: Place, post: str, part: Part) -> None:
        """Replace a post's text and buttons."""


@runtime_checkable
class DatesPosts(Protocol):
    """A surface that knows when each post appeared. For any other, this machine's clock stands in."""

    def posted_at(self, post: str) -> float:
        """When the post with this id appeared, by the clock of `Message.sent_at`."""


@runtime_checkable
class CaptionsFiles(Protocol):
    """A surface that can show a text and a file as one post."""

    def can_caption(self, text: str) -> bool:
        """Say whether this text from `render` may share a part, which has no buttons, with a file."""


@runtime_checkable
class Reacts(Protocol):
    """A surface on which the bot can acknowledge a message without a post."""

    async def react(self, place: Place, message: Message, emoji: str) -> None:
        """Add a lasting reaction, such as 👍 or ✅, but not 👀, which is the sign of `Platform.busy`.

        Reacting twice is harmless. A message that is gone, or a missing permission, is passed over.
        """


@runtime_checkable
class DescribesPlaces(Protocol):
    """A surface that can name and link to its places. The answers can be a minute old."""

    async def channel_name(self, place: Place) -> str:
        """Return the channel's name without the `#`. It is empty for a DM, and where it cannot be told."""

    async def permalink(self, place: Place) -> str:
        """Return the link to the thread, or to a DM's main conversation."""

    async def is_shared(self, place: Place) -> bool:
        """Say whether guests or people from outside can read here, or True if in doubt."""


@runtime_checkable
class NamesGroups(Protocol):
    """A surface that knows its user groups or roles."""

    async def group_name(self, place: Place, group: str) -> str:
        """Return what the group with this id is called. It is empty if there is none."""


class Platform(Surface, Protocol):
    """A surface with a socket."""

    @property
    def connected(self) -> bool: ...

    async def open(self) -> None:
        """Sign in, so that the other calls work. A refused token raises `SetupError`."""

    async def listen(self, listener: Listener) -> None:
        """Pass on events until cancelled, and reopen a socket that closed or went quiet."""

    async def close(self) -> None: ...

    async def diagnose(self) -> Sequence[Check]:
        """Really try each token and permission. Works without `open`."""

    def missed(self, since: float, known: Sequence[Place]) -> AsyncIterator[Message]:
        """What was said after `since` in the bot's channels and DMs and in the `known` threads."""

    async def busy(self, place: Place, message: Message, on: bool) -> None:
        """Show or clear the platform's own sign that the bot is at work on a message."""


# Earlier names.
Passing = TransientError
Limited = RateLimited
Lasting = PermanentError
