"""Where a bare URL ends.

Some scripts put no space after it. Their letters can also belong to the address, as in `/wiki/北京` or
`?q=北京`, so what surrounds them decides.
"""

import re

import regex

from bot.render.marks import UNSPACED

NEARBY = 200
"""How far a rule looks back, which keeps parsing linear."""

_CHARACTER = r"""[^\s<>()\[\]`"|“”«»\u3000-\u303f\uff00-\uff65]"""
_SPACED_RUN = regex.compile(rf"(?:(?!{UNSPACED.pattern}){_CHARACTER}|\({_CHARACTER}*+\)|\[\w*+\](?==))*+")
_UNSPACED_RUN = regex.compile(rf"(?:(?={_CHARACTER}){UNSPACED.pattern})+")
_START = re.compile(r"://(?=\w)")
_NEXT_URL = re.compile(r"https?:", re.IGNORECASE)
_MORE_ADDRESS = re.compile(r"[\w%-]{0,80}(?:[/&=#]|\?\w|\.[a-z]{2,5}\b)", re.ASCII)
_FILE_ENDING = re.compile(r"\.[a-z]{2,5}\b", re.ASCII)
_TITLE_IN_PATH = re.compile(r"/(?:wiki|item|zh-[a-z]{2,4})/[^/?#]*\Z")
"""Encyclopedias put an article's title in the path, and a title can mix scripts."""


def address_at(text: str, start: int, limit: int, before: str) -> str:
    """Return a URL from its `://` on, or nothing. `before` is the character in front of its scheme."""
    if not _START.match(text, start, limit):
        return ""
    end, glued = start, bool(UNSPACED.match(before))
    while True:
        spaced = _SPACED_RUN.match(text, end, limit)
        end = spaced.end() if spaced else end
        run = _UNSPACED_RUN.match(text, end, limit)
        if not run or not _belongs(
            text[max(end - NEARBY, start) : end], text[run.end() : run.end() + NEARBY], glued
        ):
            return text[start:end].rstrip(".,;:!?*_~'’…\\")
        end = run.end()


def _belongs(head: str, tail: str, glued: bool) -> bool:
    """Say whether the unspaced letters between `head` and `tail` are part of the address."""
    if head == "://":
        return True
    if _NEXT_URL.match(tail):
        return False
    if head[-1] in "=#_-+&" or _TITLE_IN_PATH.search(head):
        return True
    if head[-1] in "/." and _MORE_ADDRESS.match(tail):
        return True
    if head[-1] == "/":
        # A writer who leaves no space before a URL leaves none after it.
        return not glued
    # As in `?q=北京2024年` and `/2024年报告.pdf`, but not after a finished `报告.pdf`.
    segment = re.split("[/?&=#]", head)[-1]
    if UNSPACED.search(segment) and not _FILE_ENDING.search(segment):
        return True
    return "/" in head.removeprefix("://") and bool(_FILE_ENDING.match(tail))
