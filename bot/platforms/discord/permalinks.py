"""Links to Discord's messages."""

import re

LINK = re.compile(
    r"https?://(?:(?:ptb|canary|www)\.)?discord(?:app)?\.com/channels/(?:[0-9]{1,20}|@me)/"
    r"(?:[0-9]{1,20}/threads/)?([0-9]{1,20})(?:/([0-9]{1,20}))?/?(?:[?#].*)?",
    re.IGNORECASE,
)


def permalink(server: str, room: str, message: str = "") -> str:
    return f"https://discord.com/channels/{server}/{room}/{message}".removesuffix("/")


def parse_permalink(link: str) -> tuple[str, str] | None:
    """Return the ids of the channel or thread and of the message, which can be empty."""
    match = LINK.fullmatch(link.strip().strip("<>"))
    return (match[1], match[2] or "") if match else None
