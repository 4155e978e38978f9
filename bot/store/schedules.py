"""Requests that repeat."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from croniter import croniter

from bot.database.interface import Database, Row, Statement
from bot.platforms.interface import Message
from bot.store.inbox import MESSAGE, author_of
from bot.store.threads import thread_key


@dataclass(frozen=True)
class Schedule:
    id: str
    cron: str
    timezone: str
    message: Message
    """The request, as of the time when it was scheduled."""

    @classmethod
    def of(cls, row: Row) -> "Schedule":
        return cls(row["id"], row["cron"], row["timezone"], MESSAGE.validate_json(row["message"]))

    @property
    def author(self) -> str:
        return author_of(self.message)

    def after(self, time: datetime) -> datetime:
        return self._from(time).get_next(datetime)

    def latest(self, time: datetime) -> datetime:
        """The last tick up to and including this time."""
        return self._from(time + timedelta(seconds=1)).get_prev(datetime)

    def _from(self, time: datetime) -> croniter:
        return croniter(self.cron, time.astimezone(ZoneInfo(self.timezone)))

    def timing(self) -> str:
        return f"`{self.cron}`, next on {self.after(datetime.now()):%a %Y-%m-%d at %H:%M} {self.timezone}"

    def tick(self, due: datetime) -> Message:
        """Its id holds the local time, so an hour that a clock change repeats gives one message."""
        local = f"{due.astimezone(ZoneInfo(self.timezone)):%Y-%m-%d %H:%M}"
        text = f"{self.message.text}\n[a scheduled request, due now: carry it out]"
        # The channel may have been made private since.
        place = replace(self.message.place, private=True)
        return replace(self.message, id=f"{self.id} {local}", place=place, text=text, sent_at=due.timestamp())


def id_of(tick: Message) -> str:
    return tick.id.partition(" ")[0]


def adding(schedule: Schedule) -> Statement:
    place, message = schedule.message.place, MESSAGE.dump_json(schedule.message).decode()
    return (
        "INSERT INTO crew_schedules VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
        *(schedule.id, thread_key(place), place.audience, schedule.author),
        *(schedule.cron, schedule.timezone, message),
        schedule.after(datetime.fromtimestamp(schedule.message.sent_at, UTC)).timestamp(),
    )


def advancing(schedule: Schedule, now: datetime) -> Statement:
    return "UPDATE crew_schedules SET due = ? WHERE id = ?", schedule.after(now).timestamp(), schedule.id


def removing(schedule_id: str) -> Statement:
    return "DELETE FROM crew_schedules WHERE id = ?", schedule_id


async def _where(database: Database, condition: str, *values: object) -> list[Schedule]:
    rows = await database.rows(f"SELECT * FROM crew_schedules WHERE {condition} ORDER BY id", *values)
    return [*map(Schedule.of, rows)]


async def due(database: Database, now: datetime) -> list[Schedule]:
    return await _where(database, "due <= ?", now.timestamp())


async def in_channel(database: Database, channel: str) -> list[Schedule]:
    return await _where(database, "channel = ?", channel)


async def of_person(database: Database, person: str) -> list[Schedule]:
    return await _where(database, "author = ?", person)
