"""What is known of a thread: where it is, who the bot is talking to, and which conversation is current."""

import time
from dataclasses import dataclass

from pydantic import TypeAdapter

from bot.database.interface import Database, Row, Statement, digest
from bot.platforms.interface import Message, Place

PLACE = TypeAdapter(Place)


def thread_key(place: Place) -> str:
    return digest(place.key)


@dataclass(frozen=True)
class Thread:
    key: str
    place: Place
    generation: int
    partner: str
    """The person last answered."""
    opened_at: float
    mentioned_at: float
    muted_at: float
    read_until: float

    @classmethod
    def of(cls, row: Row) -> "Thread":
        values = {name: row[name] for name in cls.__dataclass_fields__}
        values["place"] = PLACE.validate_json(row["place"])
        return cls(**values)

    def listens_at(self, time: float) -> bool:
        """Whether a message sent then could be a follow-up."""
        return time >= self.opened_at and self.muted_at < self.mentioned_at

    @property
    def conversation(self) -> str:
        return self.conversations[-1]

    @property
    def conversations(self) -> list[str]:
        return [self.place.key, *(f"{self.place.key}#{n + 1}" for n in range(self.generation))]


def reading(key: str) -> Statement:
    return "SELECT * FROM crew_threads WHERE key = ?", key


def addressed(message: Message) -> Statement:
    """Times rather than a flag say whether it is muted, so that an event heard again changes nothing."""
    place, at = message.place, message.sent_at
    return (
        "INSERT INTO crew_threads (key, platform, place, opened_at, mentioned_at, active_at) "
        "VALUES (?, ?, ?, ?, ?, ?) "
        "ON CONFLICT (key) DO UPDATE SET active_at = excluded.active_at, place = excluded.place, "
        "mentioned_at = CASE WHEN ? AND excluded.mentioned_at > crew_threads.mentioned_at "
        "THEN excluded.mentioned_at ELSE crew_threads.mentioned_at END",
        *(thread_key(place), place.platform, PLACE.dump_json(place).decode(), at, at, time.time()),
        message.mentions_bot,
    )


def muting(key: str, at: float) -> Statement:
    return "UPDATE crew_threads SET muted_at = ? WHERE key = ? AND muted_at < ?", at, key, at


def answered(key: str, person: str, read_until: float | None) -> Statement:
    sql = "UPDATE crew_threads SET partner = ?, read_until = coalesce(?, read_until) WHERE key = ?"
    return sql, person, read_until, key


def renewing(thread: Thread) -> list[Statement]:
    """Start the next conversation. A question left open belongs to the old one."""
    return [
        ("UPDATE crew_threads SET generation = ? WHERE key = ?", thread.generation + 1, thread.key),
        ("UPDATE crew_inbox SET state = 'done' WHERE thread = ? AND state = 'waiting'", thread.key),
    ]


async def latest(database: Database, platform: str, limit: int) -> list[Place]:
    sql = "SELECT place FROM crew_threads WHERE platform = ? ORDER BY active_at DESC LIMIT ?"
    return [PLACE.validate_json(row["place"]) for row in await database.rows(sql, platform, limit)]
