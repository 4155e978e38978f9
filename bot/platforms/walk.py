"""A resumable walk back through a channel and its threads, one request at a time."""

import json
import math
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from bot.platforms.history import ChatMessage, Page
from bot.platforms.interface import PermanentError


class Step(NamedTuple):
    """A request that is still to be made."""

    kind: str
    target: str
    """The channel or thread that it reads."""
    newest: float = math.inf
    """The time of the newest message that it is expected to lead to."""
    position: str = ""
    """Where in its target it continues."""


Outcome = tuple[Sequence[ChatMessage], Sequence[Step]]
"""What a step read, and the steps that it leads to."""


@dataclass(frozen=True)
class Period:
    since: float
    until: float

    def __contains__(self, time: float) -> bool:
        return self.since <= time < self.until


async def advance(
    cursor: str, first: Sequence[Step], period: Period, take: Callable[[Step], Awaitable[Outcome]]
) -> Page:
    """Take the step that leads to the newest messages. The cursor holds the others."""
    reached, steps = _decode(cursor) if cursor else (period.until, list(first))
    step = max(steps, key=lambda step: step.newest)
    steps.remove(step)
    messages, following = await take(step)
    steps += following
    reached = max(min(reached, max((step.newest for step in steps), default=0)), period.since)
    within = [message for message in messages if message.sent_at in period]
    within.sort(key=lambda message: message.sent_at, reverse=True)
    return Page(within, json.dumps([reached, steps], separators=(",", ":")) if steps else None, reached)


def _decode(cursor: str) -> tuple[float, list[Step]]:
    try:
        reached, (first, *rest) = json.loads(cursor)
        return float(reached), [Step(*step) for step in (first, *rest)]
    except (ValueError, TypeError):
        raise PermanentError("That is not a cursor of a channel's history. Start with none.") from None
