"""What a platform may offer so that the team's chat can be indexed, searched and cited.

It is optional: a platform without `chat_history` works as before, and its chat is not searched.
"""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from bot.platforms.interface import Attachment, Message, Place, _Storable

LIST_SECONDS = 60
LOOKBACK_SECONDS = 30 * 24 * 3600


@dataclass(frozen=True)
class Channel(_Storable):
    """A channel that the bot is in, never a DM. A private thread on Discord is a channel of its own."""

    platform: str
    workspace: str
    id: str
    name: str
    """Without the `#`."""
    private: bool = True
    """False only where every full member of the workspace is known to be able to read it."""
    archived: bool = False
    parent: str = ""
    """The channel that a private thread lies in."""


def channel_id(place: Place) -> str:
    """Return the id of the `Channel` that holds this place's messages."""
    return place.thread if place.closed else place.channel


@dataclass(frozen=True)
class MessageRef(_Storable):
    channel: str
    """The id of a `Channel`."""
    id: str
    """Empty in a link to a whole channel or thread."""
    thread: str = ""
    """As in `ChatMessage`, or empty where a link does not say."""


@dataclass(frozen=True)
class ChatMessage(_Storable):
    """Something that a person or a bot said. Notices and this bot's status messages are left out."""

    platform: str
    workspace: str
    channel: str
    id: str
    thread: str
    """The id of its thread's first message, which for a top-level message is its own."""
    author: str
    author_name: str
    text: str
    """Plain Markdown with its blocks and embeds, without what it forwards or replies to. It can be empty."""
    sent_at: float
    permalink: str
    attachments: tuple[Attachment, ...] = ()
    edited_at: float = 0.0
    from_bot: bool = False
    own: bool = False
    """This bot wrote it."""

    @property
    def ref(self) -> MessageRef:
        return MessageRef(self.channel, self.id, self.thread)


@dataclass(frozen=True)
class Page:
    messages: Sequence[ChatMessage]
    """Newest first. It can be empty before the end, and can repeat a message of another page."""
    cursor: str | None
    """Continues the walk, also in another process and days later. None at the end."""
    reached: float
    """The top-level messages from this time on have all been given. Replies can follow until the end."""


@dataclass(frozen=True)
class MessageSaved:
    """A message is new or was edited."""

    message: ChatMessage


@dataclass(frozen=True)
class MessagesDeleted:
    platform: str
    channel: str
    ids: tuple[str, ...]


@dataclass(frozen=True)
class ThreadDeleted:
    """A thread's replies are gone. A first message that went with them has its own `MessagesDeleted`."""

    platform: str
    channel: str
    thread: str


@dataclass(frozen=True)
class ChannelChanged:
    """The bot joined or left, or the channel was deleted, archived, renamed or changed in who can read it.

    Ask `ChatHistory.channel` how it stands now.
    """

    platform: str
    channel: str
    """Empty if any channel may have changed, as after a change of roles. Then ask `ChatHistory.channels`."""


ChatEvent = MessageSaved | MessagesDeleted | ThreadDeleted | ChannelChanged
Observer = Callable[[ChatEvent], Awaitable[None]]


class ChatHistory(Protocol):
    """The chat in the bot's channels. It reads whatever the bot can: the caller decides who may see it.

    A call raises `TransientError` or `PermanentError`, and the caller retries.

    A *fresh* answer comes from requests that were sent after the call began. A *recent* one can be
    `LIST_SECONDS` old, and is dropped sooner when this process hears of a change. Narrow a search with
    recent answers, and check what it found with fresh ones. Fresh checks that run together share requests.
    """

    def subscribe(self, observer: Observer) -> None:
        """Pass on events, one at a time and in order, from a task that no answer waits for.

        Events can repeat, and are lost while no process is connected or if the observer raises.
        """

    async def channels(self) -> Sequence[Channel]:
        """List the channels that the bot is in, archived ones too. Recent."""

    async def channel(self, id: str) -> Channel | None:
        """Return None for a DM, and for a channel that is gone or that the bot is not in. Fresh."""

    async def named(self, name: str) -> Sequence[Channel]:
        """Find channels by `#name`, name, id or mention. Several can share a name. Recent."""

    async def has_outsiders(self, channel: str) -> bool:
        """Say whether guests or another organisation can read a channel, or True if in doubt.

        Fresh, except that a member who has since been made a guest can go unnoticed for five minutes.
        """

    async def is_outsider(self, workspace: str, person: str) -> bool:
        """Say whether a person is a guest or no member of a workspace, or True if in doubt. Fresh."""

    async def readable(self, person: str) -> frozenset[str]:
        """Return the ids of the bot's channels, public and private, that a person can read. Recent."""

    async def can_read(self, person: str, channel: str) -> bool:
        """Say whether a person can read one of the bot's channels, or False if in doubt. Fresh."""

    async def page(
        self,
        channel: str,
        cursor: str = "",
        *,
        since: float = 0.0,
        until: float | None = None,
        lookback: float = LOOKBACK_SECONDS,
    ) -> Page:
        """Take one step, of one history request, back through what was said from `since` to `until`.

        Threads are included. Slack lists replies only under their first message, so there a thread is
        found if it began at most `lookback` seconds before `since`. Keep the period the same in one walk.
        """

    async def thread(self, ref: MessageRef, limit: int = 500) -> Sequence[ChatMessage]:
        """Return a message's thread, oldest first, or nothing if it is gone. Fresh.

        Of a longer thread than `limit`, the first message and the latest ones are given.
        """

    async def preceding(self, message: Message, limit: int) -> Sequence[ChatMessage]:
        """Return the top-level messages just before this one, oldest first. Fresh."""

    async def current(self, refs: Sequence[MessageRef]) -> Mapping[MessageRef, ChatMessage | None]:
        """Return messages as they now stand, and None for a deleted one. Fresh.

        Neighbours share a request. A message that a passing fault kept from being checked is left out.
        """

    async def locate(self, url: str) -> MessageRef | None:
        """Say what a permalink points at, which need not exist. None if it is not this platform's."""


@runtime_checkable
class HasChatHistory(Protocol):
    def chat_history(self) -> ChatHistory:
        """Call this after `Platform.open`."""
