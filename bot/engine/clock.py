"""Turns each schedule that comes due into an event."""

import asyncio
import logging
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime

from bot.database.interface import Queries
from bot.engine.intake import Intake
from bot.store import schedules
from bot.store.messages import EventKind
from bot.store.schedules import Schedule

log = logging.getLogger(__name__)

TICK_SECONDS = 5
GRACE_SECONDS = 300
"""A schedule may be this late even when catching up is off. A reminder is never too late."""


@dataclass(frozen=True)
class Clock:
    """Every worker has one. They make the same event of a tick, so it is stored once."""

    database: Queries
    intakes: Mapping[str, Intake]
    window_hours: float

    async def run(self) -> None:
        while True:
            await self.tick(datetime.now(UTC))
            await asyncio.sleep(TICK_SECONDS)

    async def tick(self, now: datetime) -> None:
        for row in await schedules.due_rows(self.database, now):
            try:
                schedule = Schedule.from_row(row)
                due = schedule.latest_tick(now)
                advance = schedules.advance(schedule, now)
            except Exception:
                log.exception("schedule %s cannot be read, so it is paused", row["id"])
                await self.database.run(schedules.mark_damaged(row["id"]))
                continue
            if not (intake := self.intakes.get(schedule.message.place.platform)):
                continue
            too_late = now.timestamp() - due.timestamp() > max(self.window_hours * 3600, GRACE_SECONDS)
            if too_late and not schedule.is_reminder:
                await self.database.run(advance)
            else:
                await intake.store(schedule.message_for(due), EventKind.TICK, advance)
