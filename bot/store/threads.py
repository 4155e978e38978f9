"""What is known of a thread: where it is, who the bot is talking to, and which conversation is current."""

import time
from dataclasses import dataclass

from bot.database.interface import Queries, Row, Statement, digest
from bot.platforms.interface import Message, Place
from bot.store.records import PLACE, to_json


def thread_key(place: Place) -> str:
    return digest(place.key)


@dataclass(frozen=True)
class Thread:
    key: str
    place: Place
    generation: int = 0
    """How often `new` has started it afresh."""
    partner: str = ""
    """The person last answered."""
    opened_at: float = 0
    mentioned_at: float = 0
    muted_at: float = 0
    read_until: float = 0
    arrivals: int = 0
    """Goes up with each event that is stored, so that the thread's owner notices it."""

    @classmethod
    def from_row(cls, row: Row) -> "Thread":
        values = {name: row[name] for name in cls.__dataclass_fields__}
        values["place"] = PLACE.validate_json(row["place"])
        return cls(**values)

    def listens_at(self, time: float) -> bool:
        """Whether an untagged message that was sent then could be a follow-up."""
        muted = self.mentioned_at <= self.muted_at <= time
        return time >= self.opened_at and not muted

    @property
    def conversation(self) -> str:
        """LangGraph's `thread_id`."""
        return self.conversations[-1]

    @property
    def conversations(self) -> list[str]:
        return [self.place.key, *(f"{self.place.key}#{n + 1}" for n in range(self.generation))]


def create(message: Message) -> Statement:
    place = message.place
    return (
        "INSERT INTO crew_threads (key, platform, place, opened_at, mentioned_at, active_at) "
        "VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
        thread_key(place),
        place.platform,
        to_json(place),
        message.sent_at,
        message.sent_at,
        time.time(),
    )


def note_arrival(key: str) -> Statement:
    """Make the thread due. The statement returns a row if the thread exists."""
    sql = "UPDATE crew_threads SET arrivals = arrivals + 1, due_at = 0, due_for = '' WHERE key = ? RETURNING key"
    return sql, key


def mark_active(key: str, message: Message) -> Statement:
    """Note a message for the bot. Its place is the latest word on whether the channel is private."""
    mentioned_at = message.sent_at if message.mentions_bot else 0
    return (
        "UPDATE crew_threads SET active_at = ?, place = ?, "
        "mentioned_at = CASE WHEN ? > mentioned_at THEN ? ELSE mentioned_at END WHERE key = ?",
        time.time(),
        to_json(message.place),
        mentioned_at,
        mentioned_at,
        key,
    )


def mark_muted(key: str, at: float) -> Statement:
    """Times rather than a flag say whether it is muted, so the order in which events arrive does not matter."""
    return "UPDATE crew_threads SET muted_at = ? WHERE key = ? AND muted_at < ?", at, key, at


def set_partner(key: str, person: str) -> Statement:
    return "UPDATE crew_threads SET partner = ? WHERE key = ?", person, key


def mark_read(key: str, until: float) -> Statement:
    return "UPDATE crew_threads SET read_until = ? WHERE key = ? AND read_until < ?", until, key, until


def start_afresh(thread: Thread) -> Statement:
    return "UPDATE crew_threads SET generation = ? WHERE key = ?", thread.generation + 1, thread.key


async def latest_places(database: Queries, platform: str, limit: int) -> list[Place]:
    sql = "SELECT place FROM crew_threads WHERE platform = ? ORDER BY active_at DESC LIMIT ?"
    return [PLACE.validate_json(row["place"]) for row in await database.rows(sql, platform, limit)]
