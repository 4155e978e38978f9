"""The keys of the chat index. A message's row id begins with its time, so the newest come first for free."""

SERIAL_BITS = 11
"""The end of a row id tells the messages of one microsecond apart."""
LAST_SECOND = 2**52 // 10**6


def channel_key(platform: str, channel: str) -> str:
    return f"{platform}:{channel}"


def first_id_at(time: float) -> int:
    return round(min(max(time, 0), LAST_SECOND) * 1e6) << SERIAL_BITS


def time_of(row_id: int) -> float:
    return (row_id >> SERIAL_BITS) / 1e6
