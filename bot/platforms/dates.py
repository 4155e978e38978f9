"""The moments that each reader's client shows in their own time zone."""

from datetime import UTC, datetime


def utc_time(unix_seconds: str) -> str | None:
    """Write a Unix time for a model, or return None if it is not one."""
    try:
        return datetime.fromtimestamp(int(unix_seconds), UTC).strftime("%Y-%m-%d %H:%M UTC")
    except (ValueError, OverflowError, OSError):
        return None
