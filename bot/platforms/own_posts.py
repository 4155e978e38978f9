"""Reading the bot's own posts back: which are status messages, and what the others say."""

import re
from collections.abc import Iterable

STOP_BUTTON = "stop:"
NOTHING_TO_ADD = "nothing to add"
"""What the last line says of a silent turn. Every other ending is one word."""
LAST_LINE = re.compile(rf"([_*])((\w+|{NOTHING_TO_ADD}) · )?\d+ s( · .*)?\1")
INVISIBLE = re.compile("[\u200b\u2060]")


def is_status(markup: str, button_values: Iterable[str]) -> bool:
    """A status message has a Stop button while its turn runs, and then becomes one line in italics."""
    if any(value.startswith(STOP_BUTTON) for value in button_values):
        return True
    return bool(LAST_LINE.fullmatch(without_guards(markup)))


def without_guards(text: str) -> str:
    """Remove the invisible characters that keep a post from pinging or linking. They would split words."""
    return INVISIBLE.sub("", text)
