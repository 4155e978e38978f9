"""How a message becomes a row of the index, and which rows a search may look at."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import TypeAdapter

from bot.database.interface import Row, Statement, marks
from bot.index.terms import fold, label, terms_of
from bot.platforms.history import ChatMessage
from bot.store.chat_erasing import message_tombstone, person_tombstone, replies_tombstone, thread_tombstone
from bot.store.chat_keys import SERIAL_BITS, channel_key, first_id_at

CHAT_MESSAGE = TypeAdapter(ChatMessage)
COLUMNS = "id, channel, message_id, thread, author, edited_at, terms, message"
_NAME_PART = re.compile(r"[^\s@._,()\"-]+")
"""Many people go by a handle, such as `ada.lovelace`."""


def searchable_text(message: ChatMessage) -> str:
    return "\n".join([message.text, *(attachment.name for attachment in message.attachments)])


def message_of(row: Row) -> ChatMessage:
    return CHAT_MESSAGE.validate_json(row["message"])


def tombstones_of(message: ChatMessage) -> list[str]:
    """Return the keys of the tombstones that would cover this message."""
    channel = channel_key(message.platform, message.channel)
    keys = [
        message_tombstone(channel, message.id),
        thread_tombstone(channel, message.thread),
        thread_tombstone(channel, ""),
        person_tombstone(f"{message.platform}:{message.author}"),
    ]
    if message.id != message.thread:
        keys.append(replies_tombstone(channel, message.thread))
    return keys


def author_labels(name_or_id: str) -> list[str]:
    """Return the terms that all of a person's messages have, given their id or some words of their name."""
    return [label("author", part) for part in _NAME_PART.findall(fold(name_or_id))]


def _values_of(message: ChatMessage) -> tuple[object, ...]:
    """Return the values of `COLUMNS` after the id."""
    channel = channel_key(message.platform, message.channel)
    terms = terms_of(searchable_text(message))
    terms |= {label("channel", channel), *author_labels(f"{message.author} {message.author_name}")}
    return (
        channel,
        message.id,
        message.thread,
        f"{message.platform}:{message.author}",
        message.edited_at,
        " ".join(sorted(terms)),
        json.dumps(message, default=vars, ensure_ascii=False, separators=(",", ":")),
    )


def save(message: ChatMessage, *, overwrite: bool) -> Statement:
    """Store a message unless it was erased. A copy that is as recently edited stays, unless `overwrite`."""
    values, tombstones = _values_of(message), tombstones_of(message)
    first = first_id_at(message.sent_at)
    free_id = "SELECT coalesce(max(id) + 1, ?) FROM crew_chat WHERE id >= ? AND id < ?"
    erased = f"SELECT 1 FROM crew_chat_erased WHERE key IN ({marks(tombstones)}) AND until >= ?"
    return (
        f"INSERT INTO crew_chat ({COLUMNS}) SELECT ({free_id}), {marks(values)} WHERE NOT EXISTS ({erased}) "
        "ON CONFLICT (channel, message_id) DO UPDATE SET thread = excluded.thread, "
        "edited_at = excluded.edited_at, terms = excluded.terms, "
        "message = excluded.message, vector = NULL WHERE excluded.message != crew_chat.message "
        f"AND excluded.edited_at {'>=' if overwrite else '>'} crew_chat.edited_at",
        *(first, first, first + (1 << SERIAL_BITS)),
        *values,
        *tombstones,
        message.sent_at,
    )


@dataclass(frozen=True)
class Filter:
    """The rows that a search may look at."""

    channels: Sequence[str]
    first_id: int
    end_id: int
    authors: Sequence[Sequence[str]] = ()
    """A message must have all the labels of one of these."""
