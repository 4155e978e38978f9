"""One page of a channel's or a thread's messages."""

import discord

from bot.platforms.discord.api import Api
from bot.platforms.discord.parsers import parse_message
from bot.platforms.discord.places import is_snowflake

PAGE = 100


async def page_before(
    api: Api, room: int | str, before: int | None
) -> tuple[list[discord.Message], int | None]:
    """Return messages, newest first, and the `before` of the next page, or None at the start of the room."""
    payloads = await api.call(api.client.http.logs_from(room, PAGE, before=before))
    found = [raw for data in payloads if (raw := parse_message(api.channel(room), data))]
    written = (str(data.get("id")) for data in payloads if isinstance(data, dict))
    ids = sorted(id for id in map(int, filter(is_snowflake, written)) if not before or id < before)
    if len(payloads) < PAGE or len(ids) < 2:
        return found, None
    # A corrupt id could lie anywhere, and would skip all that is between. So the lowest is never relied on:
    # the next page starts from the one above it, and gives that message again.
    return [raw for raw in found if raw.id >= ids[1]], ids[1]
