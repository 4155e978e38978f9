"""Finding a channel by what people call it."""

import re
import unicodedata
from collections.abc import Iterable

from bot.platforms.history import Channel

MENTION = re.compile(r"<#(\w+)(?:\|[^<>]*)?>")


def channels_named(name: str, channels: Iterable[Channel]) -> list[Channel]:
    name = name.strip()
    wanted = _folded(mention[1] if (mention := MENTION.fullmatch(name)) else name)
    return [each for each in channels if wanted and wanted in (_folded(each.id), _folded(each.name))]


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).removeprefix("#").strip().casefold()
