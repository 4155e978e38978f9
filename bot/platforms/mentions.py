"""The mentions that a post may have. Slack and Discord write them alike."""

import re

from bot.platforms.interface import Part

_PERSON = re.compile(r"[UW][A-Z0-9]{1,19}|[0-9]{1,20}")
_BLOCK_START = re.compile(r"```|[#>•\s]|- |\d+\. ")


def notified_by(part: Part) -> list[str]:
    """Return the people to notify. Anything but a person's id is left out, so no group is pinged."""
    return [id for id in (part.notify, *part.also_notify) if _PERSON.fullmatch(id)]


def mention_of(part: Part) -> str:
    return " ".join(f"<@{id}>" for id in notified_by(part))


def with_mention(part: Part, text: str) -> str:
    """Put the mention first. A heading, list, quote or code block has to start a line of its own."""
    separator = "\n" if _BLOCK_START.match(text) else " "
    return separator.join(filter(None, [mention_of(part), text]))
