"""Each inbound event, stored once and before it is acknowledged.

NEW ─┬─► CONTEXT ─► READ       said in the thread, but not to the bot
     ├─► REQUEST               began a turn
     ├─► STEERING ─► JOINED    added to a turn; NEW again if the turn ends without it
     ├─► REPLY                 answered a turn's question
     └─► HANDLED               needs nothing more, as a "stop" or a late press
"""

from dataclasses import dataclass, replace
from enum import StrEnum, auto
from functools import cached_property

from bot.database.interface import Row, Statement, digest, expect
from bot.platforms.interface import Message
from bot.store.records import MESSAGE, to_json
from bot.store.threads import thread_key

DELETED_TEXT = "[deleted]"


class EventKind(StrEnum):
    MESSAGE = auto()
    PRESS = auto()
    TICK = auto()
    """A schedule came due."""
    DELETION = auto()
    """Its message is the one that was deleted."""
    EDIT = auto()
    """Its message is the edited one, as it now stands."""
    CHANNEL = auto()
    """A top-level message in a channel where the bot looks at each."""
    ALERT = auto()
    """A post of one of the channel's bots. The event's author is the channel's owner."""
    STORM = auto()
    """The first alert that the channel's rate leaves out."""


class MessageState(StrEnum):
    NEW = auto()
    CONTEXT = auto()
    READ = auto()
    REQUEST = auto()
    STEERING = auto()
    JOINED = auto()
    REPLY = auto()
    HANDLED = auto()
    ERASED = auto()


def message_key(platform: str, channel: str, message_id: str) -> str:
    return digest(platform, channel, message_id)


def key_of(message: Message) -> str:
    return message_key(message.place.platform, message.place.channel, message.id)


def copy_key(key: str, thread: str) -> str:
    """Return the key of a message's copy in another thread. The original's key is its prefix."""
    return key + thread


def select_with_copies(key: str) -> Statement:
    return "SELECT key, thread FROM crew_messages WHERE key BETWEEN ? AND ? AND thread != ''", key, f"{key}z"


def author_of(message: Message) -> str:
    return f"{message.place.platform}:{message.author}"


@dataclass(frozen=True)
class Event:
    key: str
    kind: EventKind
    author: str
    stored: str
    """The message as JSON. It is parsed on use, so that one damaged row fails alone."""

    @classmethod
    def from_row(cls, row: Row) -> "Event":
        return cls(row["key"], EventKind(row["kind"]), row["author"], row["message"])

    @classmethod
    def of(cls, message: Message, kind: EventKind = EventKind.MESSAGE) -> "Event":
        return cls(key_of(message), kind, author_of(message), to_json(message))

    @cached_property
    def message(self) -> Message:
        return MESSAGE.validate_json(self.stored)


_INSERT = "INSERT INTO crew_messages (key, thread, author, message, sent_at, kind, state)"


def _values(
    key: str, message: Message, kind: EventKind, state: MessageState, owner: str = ""
) -> tuple[object, ...]:
    thread, author = thread_key(message.place), owner or author_of(message)
    return key, thread, author, to_json(message), message.sent_at, kind.value, state.value


def add(message: Message, kind: EventKind, owner: str = "") -> Statement:
    """Store an event of a known thread. A message that now mentions the bot, after an edit, is new again."""
    return (
        f"{_INSERT} SELECT ?, ?, ?, ?, ?, ?, ? WHERE EXISTS (SELECT 1 FROM crew_threads WHERE key = ?) "
        "ON CONFLICT (key) DO UPDATE SET state = 'new', message = excluded.message "
        "WHERE crew_messages.state IN ('new', 'context', 'read') AND ?",
        *_values(key_of(message), message, kind, MessageState.NEW, owner),
        thread_key(message.place),
        message.mentions_bot and not message.from_bot,
    )


def add_deletion(key: str) -> Statement:
    return (
        f"{_INSERT} SELECT ?, thread, author, message, sent_at, 'deletion', 'new' FROM crew_messages "
        "WHERE key = ? AND state != 'erased' ON CONFLICT DO NOTHING",
        digest(key, "deleted"),
        key,
    )


def add_edit(key: str, message: Message) -> Statement:
    """Store an edit of a stored message. It is decided after that message, whatever the clocks say."""
    return (
        f"{_INSERT} SELECT ?, thread, author, ?, ?, 'edit', 'new' FROM crew_messages "
        "WHERE key = ? AND state != 'erased' ON CONFLICT DO NOTHING",
        digest(key, "edited", message.edited_at, message.text),
        to_json(message),
        max(message.edited_at, message.sent_at + 0.001),
        key,
    )


def rewrite(key: str, message: Message) -> Statement:
    return "UPDATE crew_messages SET message = ? WHERE key = ?", to_json(message), key


def blank(message: Message) -> Statement:
    """Take a deleted message's words out of its own row, and out of those of its edits and its deletion."""
    left = to_json(replace(message, text=DELETED_TEXT, quoted="", attachments=()))
    start = left[: left.index(',"place"') + 1]
    sql = "UPDATE crew_messages SET message = ? WHERE thread = ? AND (key = ? OR substr(message, 1, ?) = ?)"
    return sql, left, thread_key(message.place), key_of(message), len(start), start


def add_history(message: Message) -> list[Statement]:
    """Store what was read back from the platform. The root of a DM's thread also stays in the DM's own."""
    key, thread = key_of(message), thread_key(message.place)
    elsewhere = "SELECT 1 FROM crew_messages WHERE key = ? AND thread != ? AND state != 'erased'"
    original = _values(key, message, EventKind.MESSAGE, MessageState.CONTEXT)
    copy = _values(copy_key(key, thread), message, EventKind.MESSAGE, MessageState.CONTEXT)
    return [
        (f"{_INSERT} VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING", *original),
        (
            f"{_INSERT} SELECT ?, ?, ?, ?, ?, ?, ? WHERE EXISTS ({elsewhere}) ON CONFLICT DO NOTHING",
            *copy,
            key,
            thread,
        ),
    ]


def move(key: str, old: MessageState, new: MessageState, turn: str | None = None) -> list[Statement]:
    return [
        expect("SELECT 1 FROM crew_messages WHERE key = ? AND state = ?", key, old.value),
        ("UPDATE crew_messages SET state = ?, turn = ? WHERE key = ?", new.value, turn, key),
    ]


def move_all(thread: str, turn: str, old: MessageState, new: MessageState) -> Statement:
    """Move those of a turn's messages that are in one state."""
    sql = "UPDATE crew_messages SET state = ? WHERE thread = ? AND state = ? AND turn = ?"
    return sql, new.value, thread, old.value, turn


def mark_read(key: str) -> Statement:
    """No turn reads this message from now on, as context or as steering."""
    states = "'context', 'steering', 'joined'"
    return f"UPDATE crew_messages SET state = 'read' WHERE key = ? AND state IN ({states})", key


def select(thread: str, state: MessageState, limit: int = 2**31) -> Statement:
    """Select in the order of sending. A deletion follows the message that it deletes."""
    sql = (
        "SELECT * FROM crew_messages WHERE thread = ? AND state = ? ORDER BY sent_at, kind = 'deletion', key"
    )
    return f"{sql} LIMIT ?", thread, state.value, limit
