"""Guards around discord.py's parsers, in which one odd payload would end the connection or a whole page."""

import json
import logging
from collections.abc import Callable
from functools import partial
from typing import Any

import discord

log = logging.getLogger(__name__)

PARTLY_READ = "(Part of this message could not be read.)"
ESSENTIALS = ("id", "channel_id", "guild_id", "author", "webhook_id", "application_id", "type")


def guard_parsers(client: discord.Client) -> None:
    # discord.py decodes with orjson where that is installed, and orjson refuses half an emoji.
    discord.utils._from_json = json.loads  # type: ignore[assignment]
    parsers = client._connection.parsers
    for event, parse in parsers.items():
        parsers[event] = partial(_parse, event, parse)


def parse_message(channel: discord.PartialMessageable, data: Any) -> discord.Message | None:
    """Parse one message of a page of history."""
    found: list[discord.Message] = []

    def parse(payload: Any) -> None:
        found.append(discord.Message(state=channel._state, channel=channel, data=payload))

    _parse("MESSAGE_CREATE", parse, data)
    # discord.py leaves the attribute out where it cannot read the author.
    return next((raw for raw in found if hasattr(raw, "author")), None)


def _parse(event: str, parse: Callable[[Any], None], data: Any) -> None:
    try:
        parse(data)
    except Exception:
        log.exception("A %s payload from Discord could not be parsed.", event)
        if event == "MESSAGE_CREATE" and isinstance(data, dict):
            _parse("simplified message", parse, _simplified(data))


def _simplified(data: dict[str, Any]) -> dict[str, Any]:
    """Keep a message's words, so that a question is not lost with a poll or an embed of a new shape."""
    kept = {key: data[key] for key in ESSENTIALS if key in data}
    return kept | {"content": f"{data.get('content') or ''}\n{PARTLY_READ}"}
