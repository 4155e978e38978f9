"""Text from pages, commands and outputs, written so that Markdown shows it and does nothing else."""

import re
from urllib.parse import quote

_ACTIVE = re.compile(r"[\\`*_\[\]<>|~&]")
_ADDRESS = re.compile(r"(?i)\w{0,20}://|\bwww\.|(?<=[\w-])\.(?=[a-z]{2,24}/)")
_CONTROL = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f\u202a-\u202e\u2066-\u2069]")


def shortened(text: str, limit: int) -> str:
    line = " ".join(_CONTROL.sub(" ", text).split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def plain(text: str, limit: int) -> str:
    """One line of prose, in which an address is not one that a chat would make clickable."""
    line = _ADDRESS.sub(lambda match: "[.]" if match[0] == "." else " ", shortened(text, limit))
    return _ACTIVE.sub(r"\\\g<0>", " ".join(line.split()))


def link(label: str, url: str) -> str:
    """`label` is Markdown already."""
    return f"[{label}]({quote(url, safe=':/?#@!$&*+,;=%', errors='replace')})"


def span(text: str, limit: int) -> str:
    line = shortened(text, limit)
    ticks = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    pad = " " if "`" in line or not line else ""
    return f"{ticks}{pad}{line}{pad}{ticks}"


def fenced(text: str) -> str:
    # Slack and Discord end a block at any three backticks, however long its fence is.
    return "```text\n" + re.sub(r"`(?=``)", "`\u200b", _CONTROL.sub("", text)) + "\n```"
