"""Requests that repeat, and reminders, which fire once."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from itertools import count
from zoneinfo import ZoneInfo

from croniter import croniter

from agents.seam import ScheduledRequest, Timing
from agents.timing import in_words, moment_in_words
from bot.database.interface import Queries, Row, Statement, digest
from bot.platforms.interface import Message
from bot.store.messages import author_of
from bot.store.records import MESSAGE, to_json
from bot.store.threads import thread_key

MOST_SCHEDULES_A_PERSON = 20
REMINDER_PREFIX = "once-"
"""It begins the id of a reminder's tick."""
REMINDER_DUE = "\n[a reminder, due now: remind the person of this or, if it is a task for you, carry it out]"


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
    """Empty for a reminder."""
    timezone: str
    message: Message
    """The request, as of the time when it was scheduled."""
    paused: Pause | None = None
    failures: int = 0
    """How many of its latest runs failed in a row."""
    due: float = 0

    @classmethod
    def from_row(cls, row: Row) -> "Schedule":
        message = MESSAGE.validate_json(row["message"])
        paused = row["paused"] and Pause(row["paused"])
        return cls(row["id"], row["cron"], row["timezone"], message, paused, row["failures"], row["due"])

    @classmethod
    def from_reminder_tick(cls, tick: Message) -> "Schedule":
        """A reminder's row goes as its tick is stored. The tick holds what its turn needs."""
        request = replace(tick, text=tick.text.rpartition("\n[")[0])
        return cls(id_of(tick), "", "UTC", request, due=tick.sent_at)

    @property
    def is_reminder(self) -> bool:
        return not self.cron

    @property
    def when(self) -> Timing:
        return Timing(self.timezone, self.cron, self.due if self.is_reminder else None)

    def retimed(self, timing: Timing, now: datetime) -> "Schedule":
        moved = replace(self, cron=timing.cron, timezone=timing.timezone)
        return replace(moved, due=timing.at or moved.next_tick(now).timestamp())

    @property
    def author(self) -> str:
        return author_of(self.message)

    def next_tick(self, after: datetime) -> datetime:
        return self._ticks_from(after).get_next(datetime)

    def latest_tick(self, until: datetime) -> datetime:
        """Of several ticks that were missed, only the last is made up."""
        if self.is_reminder:
            return datetime.fromtimestamp(self.due, UTC)
        return self._ticks_from(until + timedelta(seconds=1)).get_prev(datetime)

    def _ticks_from(self, time: datetime) -> croniter:
        return croniter(self.cron, time.astimezone(ZoneInfo(self.timezone)))

    def timing(self) -> str:
        """Say in words when it fires."""
        words = in_words(self.when)
        if self.paused:
            return f"{words}; paused: {self.paused}"
        if self.is_reminder:
            return words
        following = self.next_tick(datetime.now(UTC)).timestamp()
        return f"{words}; next on {moment_in_words(following, self.timezone)}"

    def message_for(self, due: datetime) -> Message:
        """The message's id holds the local time, so an hour that a clock change repeats gives one message."""
        if self.is_reminder:
            tick_id, text = f"{REMINDER_PREFIX}{self.id} {self.due:.0f}", self.message.text + REMINDER_DUE
        else:
            tick_id = f"{self.id} {due.astimezone(ZoneInfo(self.timezone)):%Y-%m-%d %H:%M}"
            text = f"{self.message.text}\n[a scheduled request, due now: carry it out]"
        # The channel may have been made private since.
        place = replace(self.message.place, private=True)
        return replace(self.message, id=tick_id, place=place, text=text, sent_at=due.timestamp())


def id_of(tick: Message) -> str:
    return tick.id.partition(" ")[0]


def is_reminder(message: Message) -> bool:
    """Whether a turn's message is the tick of a schedule that fires once."""
    return message.id.startswith(REMINDER_PREFIX)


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
        schedule.due or schedule.next_tick(made_at).timestamp(),
    )


def advance(schedule: Schedule, now: datetime) -> Statement:
    """Put a tick behind the schedule, which ends a reminder. One that was moved meanwhile stays as it is."""
    unmoved = "WHERE id = ? AND due = ?"
    if schedule.is_reminder:
        return f"DELETE FROM crew_schedules {unmoved}", schedule.id, schedule.due
    following = schedule.next_tick(now).timestamp()
    return f"UPDATE crew_schedules SET due = ? {unmoved}", following, schedule.id, schedule.due


def retime(schedule: Schedule) -> Statement:
    sql = (
        "UPDATE crew_schedules SET cron = ?, timezone = ?, due = ?, paused = NULL, failures = 0 WHERE id = ?"
    )
    return sql, schedule.cron, schedule.timezone, schedule.due, schedule.id


def set_health(schedule_id: str, paused: Pause | None, failures: int = 0) -> Statement:
    """A run that ends after its schedule was made a reminder must not pause that."""
    sql = "UPDATE crew_schedules SET paused = ?, failures = ? WHERE id = ? AND cron != ''"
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
    return await _readable(database, "channel = ?", channel)


async def _readable(database: Queries, condition: str, value: str) -> list[Schedule]:
    sql = f"SELECT * FROM crew_schedules WHERE {condition} AND coalesce(paused, '') != ? ORDER BY due, id"
    return [Schedule.from_row(row) for row in await database.rows(sql, value, Pause.DAMAGED.value)]


def mark_damaged(schedule_id: str) -> Statement:
    return "UPDATE crew_schedules SET paused = ? WHERE id = ?", Pause.DAMAGED.value, schedule_id


@dataclass(frozen=True)
class StoredSchedules:
    """The schedules of a message's author. New ones go into its thread."""

    database: Queries
    message: Message

    async def add(self, cron: str, timezone: str, request: str) -> str:
        return await self._add(Timing(timezone, cron), request)

    async def add_once(self, at: float, timezone: str, request: str) -> str:
        return await self._add(Timing(timezone, at=at), request)

    async def own(self) -> Sequence[ScheduledRequest]:
        return [ScheduledRequest(s.id, s.message.text, s.when, s.paused or "") for s in await self._visible()]

    async def move(self, schedule_id: str, timing: Timing) -> None:
        for schedule in await self._visible():
            if schedule.id == schedule_id:
                await self.database.run(retime(schedule.retimed(timing, datetime.now(UTC))))

    async def cancel(self, schedule_id: str) -> None:
        if any(schedule.id == schedule_id for schedule in await self._visible()):
            await self.database.run(remove(schedule_id))

    async def _all(self) -> list[Schedule]:
        return await _readable(self.database, "author = ?", author_of(self.message))

    async def _visible(self) -> list[Schedule]:
        """Others read a channel, so it shows only what was scheduled before those same readers."""
        here = self.message.place
        return [s for s in await self._all() if here.direct or s.message.place.audience == here.audience]

    async def _add(self, timing: Timing, request: str) -> str:
        """A call that is repeated, as after a crash, finds the schedule that it made before."""
        plain = replace(self.message, attachments=(), quoted="", soul=None, mentions_bot=False)
        message = replace(plain, text=request, sent_at=time.time())
        existing = await self._all()
        wanted = (message.place.key, message.text, timing)
        same = [s.id for s in existing if (s.message.place.key, s.message.text, s.when) == wanted]
        if not same and len(existing) >= MOST_SCHEDULES_A_PERSON:
            raise ValueError(f"A person may have {MOST_SCHEDULES_A_PERSON} schedules. One must be cancelled.")
        name = same[0] if same else await self._unused_id(repr(wanted))
        schedule = Schedule(name, "", "", message).retimed(timing, datetime.now(UTC))
        await self.database.run(add(schedule))
        return f'Scheduled as {name}: {schedule.timing()}. "cancel {name}" ends it.'

    async def _unused_id(self, seed: str) -> str:
        """The first choice may be another's by chance, or belong to a schedule that has been moved since."""
        attempts = count()
        while True:
            name = digest(author_of(self.message), seed, next(attempts))[:6]
            if not await self.database.rows("SELECT 1 FROM crew_schedules WHERE id = ?", name):
                return name
