"""Requests that repeat."""

import time
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from croniter import CroniterError, croniter

from bot.database.interface import Queries, Row, Statement, digest
from bot.platforms.interface import Message
from bot.store.messages import author_of
from bot.store.records import MESSAGE, to_json
from bot.store.threads import thread_key

MOST_SCHEDULES_A_PERSON = 20


class Pause(StrEnum):
    """Why a schedule does not run. Each value is stored, and ends the words "paused: …"."""

    OVER_BUDGET = "a budget is used up"
    """Its ticks go on, and are skipped in silence until the budget allows one."""
    FAILING = "its runs failed"
    UNREACHABLE = "its thread took no post"
    DAMAGED = "it cannot be read"


@dataclass(frozen=True)
class Schedule:
    id: str
    cron: str
    timezone: str
    message: Message
    """The request, as of the time when it was scheduled."""
    paused: Pause | None = None
    failures: int = 0
    """How many of its latest runs failed in a row."""

    @classmethod
    def from_row(cls, row: Row) -> "Schedule":
        message = MESSAGE.validate_json(row["message"])
        paused = row["paused"] and Pause(row["paused"])
        return cls(row["id"], row["cron"], row["timezone"], message, paused, row["failures"])

    @property
    def author(self) -> str:
        return author_of(self.message)

    def next_tick(self, after: datetime) -> datetime:
        return self._ticks_from(after).get_next(datetime)

    def latest_tick(self, until: datetime) -> datetime:
        return self._ticks_from(until + timedelta(seconds=1)).get_prev(datetime)

    def _ticks_from(self, time: datetime) -> croniter:
        return croniter(self.cron, time.astimezone(ZoneInfo(self.timezone)))

    def timing(self) -> str:
        if self.paused:
            return f"`{self.cron}`, paused: {self.paused}"
        return f"`{self.cron}`, next on {self.next_tick(datetime.now()):%a %Y-%m-%d at %H:%M} {self.timezone}"

    def message_for(self, due: datetime) -> Message:
        """The message's id holds the local time, so an hour that a clock change repeats gives one message."""
        local = f"{due.astimezone(ZoneInfo(self.timezone)):%Y-%m-%d %H:%M}"
        text = f"{self.message.text}\n[a scheduled request, due now: carry it out]"
        # The channel may have been made private since.
        place = replace(self.message.place, private=True)
        return replace(self.message, id=f"{self.id} {local}", place=place, text=text, sent_at=due.timestamp())


def id_of(tick: Message) -> str:
    return tick.id.partition(" ")[0]


def add(schedule: Schedule) -> Statement:
    place = schedule.message.place
    made_at = datetime.fromtimestamp(schedule.message.sent_at, UTC)
    return (
        "INSERT INTO crew_schedules (id, thread, channel, author, cron, timezone, message, due) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET paused = NULL, failures = 0",
        schedule.id,
        thread_key(place),
        place.audience,
        schedule.author,
        schedule.cron,
        schedule.timezone,
        to_json(schedule.message),
        schedule.next_tick(made_at).timestamp(),
    )


def advance(schedule: Schedule, now: datetime) -> Statement:
    return "UPDATE crew_schedules SET due = ? WHERE id = ?", schedule.next_tick(now).timestamp(), schedule.id


def set_health(schedule_id: str, paused: Pause | None, failures: int = 0) -> Statement:
    sql = "UPDATE crew_schedules SET paused = ?, failures = ? WHERE id = ?"
    return sql, paused and paused.value, failures, schedule_id


def mark_reachable(thread: str) -> Statement:
    sql = "UPDATE crew_schedules SET paused = NULL WHERE thread = ? AND paused = ?"
    return sql, thread, Pause.UNREACHABLE.value


def remove(schedule_id: str) -> Statement:
    return "DELETE FROM crew_schedules WHERE id = ?", schedule_id


async def due_rows(database: Queries, now: datetime) -> list[Row]:
    sql = "SELECT * FROM crew_schedules WHERE due <= ? AND (paused IS NULL OR paused = ?) ORDER BY id"
    return await database.rows(sql, now.timestamp(), Pause.OVER_BUDGET.value)


async def find(database: Queries, schedule_id: str) -> Schedule | None:
    rows = await database.rows("SELECT * FROM crew_schedules WHERE id = ?", schedule_id)
    return Schedule.from_row(rows[0]) if rows else None


async def in_channel(database: Queries, channel: str) -> list[Schedule]:
    sql = "SELECT * FROM crew_schedules WHERE channel = ? AND coalesce(paused, '') != ? ORDER BY id"
    return [Schedule.from_row(row) for row in await database.rows(sql, channel, Pause.DAMAGED.value)]


@dataclass(frozen=True)
class StoredSchedules:
    """Adds schedules for the author of a message, in its thread."""

    database: Queries
    message: Message

    async def add(self, cron: str, timezone: str, request: str) -> str:
        cron = " ".join(cron.split())
        author = author_of(self.message)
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
        others = await self.database.rows(
            "SELECT 1 FROM crew_schedules WHERE author = ? AND id != ?", author, name
        )
        if len(others) >= MOST_SCHEDULES_A_PERSON:
            raise ValueError(
                f'A person may have {MOST_SCHEDULES_A_PERSON} schedules. "schedules" lists them.'
            )
        await self.database.run(add(schedule))
        return f'Scheduled as {name}: {timing}. "cancel {name}" ends it.'
