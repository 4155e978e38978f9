"""Turns each schedule that comes due into a message."""

import asyncio
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from croniter import CroniterError

from bot.database.interface import Database, digest
from bot.platforms.interface import Message
from bot.store import schedules
from bot.store.inbox import Inbox, author_of
from bot.store.schedules import Schedule
from bot.store.threads import thread_key
from bot.turns.intake import Intake

MOST_SCHEDULES = 20
"""For one person."""
TICK_SECONDS = 5
GRACE_SECONDS = 300
"""A schedule may be this late even when catching up is off."""


@dataclass(frozen=True)
class Clock:
    """Every worker has one. They make the same message of a tick, so the inbox keeps it once."""

    database: Database
    intakes: Mapping[str, Intake]
    window_hours: float

    async def run(self) -> None:
        while True:
            await self.tick(datetime.now(UTC))
            await asyncio.sleep(TICK_SECONDS)

    async def tick(self, now: datetime) -> None:
        for schedule in await schedules.due(self.database, now):
            if not (intake := self.intakes.get(schedule.message.place.platform)):
                continue
            # Of several ticks that were missed, only the last is made up.
            due, advancing = schedule.latest(now), schedules.advancing(schedule, now)
            _, work = await Inbox(self.database).open_work(thread_key(schedule.message.place))
            still_running = any(
                schedules.id_of(e.message) == schedule.id and e.state != "waiting" for e in work
            )
            if still_running or now.timestamp() - due.timestamp() > max(
                self.window_hours * 3600, GRACE_SECONDS
            ):
                await self.database.run(advancing)
            else:
                await intake.queue(schedule.tick(due), "schedule", advancing)


@dataclass(frozen=True)
class Scheduler:
    """Adds schedules for the author of a message, in its thread."""

    database: Database
    message: Message

    async def add(self, cron: str, timezone: str, request: str) -> str:
        cron, author, database = " ".join(cron.split()), author_of(self.message), self.database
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
        return f'Scheduled as {name}: {timing}. "cancel {name}" ends it.'
