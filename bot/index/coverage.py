"""How far the index reaches in each channel."""

import time
from dataclasses import dataclass

from bot.database.interface import Queries

CURRENT_SECONDS = 60


@dataclass(frozen=True)
class Coverage:
    channel: str
    """As `platform:id`."""
    name: str = ""
    since: float | None = None
    """The top-level messages from this time on are held. None if the backfill has not seen the channel."""
    complete: bool = False
    """No part of the period that the settings ask for is left to read."""
    current: bool = False
    """A worker is listening, so new messages arrive."""
    problem: str = ""
    """Why the backfill cannot read the channel."""


async def read_coverage(database: Queries, horizon: float, only: str = "") -> list[Coverage]:
    """Read the coverage of every channel, or of `only` one."""
    now = time.time()
    where, values = ("WHERE c.channel = ?", [only]) if only else ("", [])
    found = await database.rows(
        "SELECT c.channel, c.name, c.since, p.heard_until, max(g.reached) AS reached, max(g.problem) AS problem "
        "FROM crew_chat_channels c LEFT JOIN crew_chat_gaps g ON g.channel = c.channel "
        "LEFT JOIN crew_chat_platforms p ON p.platform = c.platform "
        f"{where} GROUP BY c.channel, c.name, c.since, p.heard_until ORDER BY c.name, c.channel",
        *values,
    )
    return [
        Coverage(
            row["channel"],
            row["name"],
            since=None if row["since"] is None else min(max(row["since"], row["reached"] or 0, horizon), now),
            complete=row["since"] is not None and row["reached"] is None,
            current=(row["heard_until"] or 0) > now - CURRENT_SECONDS,
            problem=row["problem"] or "",
        )
        for row in found
    ]
