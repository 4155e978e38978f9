"""Messages for the index's tests."""

import itertools
import time

from bot.platforms.history import ChatMessage

START = time.time() - 30 * 24 * 3600
_numbers = itertools.count(1)


def said(text, channel="C1", author="ann", thread=None, at=None, **more):
    """By default a day passes in four messages, so that none is another's context."""
    number = next(_numbers)
    at = START + number % 100 * 6 * 3600 + number / 100 if at is None else at
    id = f"m{number}"
    link = f"https://chat.example/{channel}/{id}"
    return ChatMessage(
        "slack", "T1", channel, id, thread or id, f"U-{author}", author, text, at, link, **more
    )


async def found(index, query, channels=("C1",), **options):
    return [hit.message.text for hit in await index.search(query, "slack", channels, **options)]
