"""Puts schedules on the engine's clock, and turns each tick into a message."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from croniter import CroniterError

from bot.engine.queue import Queue
from bot.platforms.interface import Message
from bot.store import schedules
from bot.store.database import Database, digest
from bot.store.inbox import author_of
from bot.store.schedules import Schedule
from bot.turns.intake import Intake

MOST_SCHEDULES = 20
"""For one person."""


@dataclass(frozen=True)
class Clock:
    database: Database
    queue: Queue
    intakes: Mapping[str, Intake]
    window_hours: float

    async def tick(self, schedule_id: str, due: datetime) -> None:
        if not (schedule := await schedules.with_id(self.database, schedule_id)):
            await self.queue.unschedule(schedule_id)
        # Of several ticks that were missed, only the last is made up.
        elif schedule.after(due).timestamp() > time.time():
            await self.intakes[schedule.message.place.platform].queue(schedule.tick(due), "schedule")

    async def wind(self) -> None:
        """Make up for what was due while no worker ran."""
        now, wound = time.time(), await self.queue.schedules()
        for schedule in await schedules.every(self.database):
            platform = schedule.message.place.platform
            if platform not in self.intakes:
                continue
            if schedule.id not in wound:
                await self.queue.schedule(schedule.id, schedule.cron, schedule.timezone, platform)
            due = schedule.before(datetime.fromtimestamp(now, UTC))
            if due.timestamp() > max(schedule.message.sent_at, now - self.window_hours * 3600):
                await self.tick(schedule.id, due)


@dataclass(frozen=True)
class Scheduler:
    """Adds schedules for the author of a message, in its thread."""

    clock: Clock
    message: Message

    async def add(self, cron: str, timezone: str, request: str) -> str:
        cron, author, database = " ".join(cron.split()), author_of(self.message), self.clock.database
        plain = replace(self.message, attachments=(), quoted="", soul=None, mentions_bot=False)
        name = digest(self.message.place.key, author, cron, timezone, request)[:6]
        schedule = Schedule(name, cron, timezone, replace(plain, text=request, sent_at=time.time()))
        try:
            ZoneInfo(timezone)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise ValueError(f"{timezone!r} is no IANA time zone, such as Europe/Paris.") from None
        try:
            timing = schedule.timing() if cron.count(" ") == 4 else None
        except CroniterError:
            timing = None
        if not timing:
            raise ValueError(
                f"{cron!r} is not a five-field cron expression that comes due, such as 0 9 * * 1."
            )
        if len(await schedules.of_person(database, author)) >= MOST_SCHEDULES:
            raise ValueError(f'A person may have {MOST_SCHEDULES} schedules. "schedules" lists them.')
        await database.run(schedules.adding(schedule))
        await self.clock.queue.schedule(name, cron, timezone, self.message.place.platform)
        return f'Scheduled as {name}: {timing}. "cancel {name}" ends it.'
