"""Emoji in one form, whichever platform they come from."""

import re

AT_WORK = "👀"
"""The reaction that `Platform.busy` adds and removes."""

_VARIANTS = re.compile("[\U0001f3fb-\U0001f3ff\ufe0e\ufe0f]")


def base_emoji(emoji: str) -> str:
    """Remove skin tones, and the selectors that ask for a picture or for text."""
    return _VARIANTS.sub("", emoji) or emoji
