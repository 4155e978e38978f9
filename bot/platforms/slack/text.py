"""Slack's markup as plain Markdown."""

import re
from collections.abc import Mapping

from bot.platforms.dates import utc_time

TAG = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
_UNNAMED = re.compile(r"<(?:[@#]|!subteam\^)([A-Z0-9_]+)\|?>")


def escape(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def unescape(text: str) -> str:
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def tagged(markup: str) -> set[str]:
    """Return whom the text calls on: people by id, and groups and `here` as they are."""
    calls = ("@", "!subteam", "!here", "!channel", "!everyone")
    return {target[1:] for target, _ in TAG.findall(markup) if target.startswith(calls)}


def unnamed_ids(markup: str) -> list[str]:
    """Return the people, channels and user groups that the text gives only by id."""
    return _UNNAMED.findall(markup)


def plain(markup: str, bot: str, names: Mapping[str, str]) -> str:
    without_bot = re.sub(rf"<@{re.escape(bot)}(?:\|[^<>]*)?>[:,]? ?", "", markup)
    return unescape(TAG.sub(lambda tag: _readable(tag[1], tag[2], names), without_bot)).strip()


def _readable(target: str, label: str | None, names: Mapping[str, str]) -> str:
    if target[0] in "@#":
        return target[0] + (label or escape(names.get(target[1:], target[1:])))
    if target.startswith("!date^") and (moment := utc_time(target.split("^")[1])):
        return f"{label} ({moment})" if label else moment
    if target[0] == "!":
        group = target[1:].removeprefix("subteam^")
        return label or "@" + escape(names.get(group, group))
    # Slack links whatever looks like an address, `df.name` in code too.
    if label and target in (label, f"http://{label}", f"mailto:{label}", f"tel:{label}"):
        return label
    return f"[{label}]({target})" if label else target
