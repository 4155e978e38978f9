"""The keys of the chat index. A message's row id begins with its time, so the newest come first for free."""

from bot.database.interface import digest

HASH_BITS = 21
LAST_SECOND = 2**42 / 1000 - 1


def channel_key(platform: str, channel: str) -> str:
    return f"{platform}:{channel}"


def first_id_at(time: float) -> int:
    return int(min(max(time, 0), LAST_SECOND) * 1000) << HASH_BITS


def time_of(row_id: int) -> float:
    return (row_id >> HASH_BITS) / 1000


def row_id(channel: str, message_id: str, sent_at: float) -> int:
    """Return the same id on every worker. A hash tells the messages of one millisecond apart."""
    return first_id_at(sent_at) | int(digest(channel, message_id), 16) % (1 << HASH_BITS)
