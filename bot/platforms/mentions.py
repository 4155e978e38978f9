"""The one mention that a post may have. Slack and Discord write it alike."""

import re

from bot.platforms.interface import Part

_PERSON = re.compile(r"[UW][A-Z0-9]{1,19}|[0-9]{1,20}")
_BLOCK_START = re.compile(r"```|[#>•\s]|- |\d+\. ")


def mention_of(part: Part) -> str:
    """Return the tag of the person to notify. Anything but a person's id gives none, so no group is pinged."""
    return f"<@{part.notify}>" if _PERSON.fullmatch(part.notify) else ""


def with_mention(part: Part, text: str) -> str:
    """Put the mention first. A heading, list, quote or code block has to start a line of its own."""
    separator = "\n" if _BLOCK_START.match(text) else " "
    return separator.join(filter(None, [mention_of(part), text]))
