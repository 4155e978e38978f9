"""Each message, stored once. The row of the message that starts a turn is also that turn's record.

context ─► read                      said in the thread, but not to the bot
pending ─► running ─► sending ─► done
   │          ▲          └─► waiting   a question is open
   │          └────────────────┘
   └─► joined                        covered by a turn that was already running
"""

import time
from dataclasses import dataclass
from enum import IntEnum
from typing import Literal

from pydantic import TypeAdapter

from agents.seam import Question, Step
from bot.database.interface import Database, Row, Statement, digest
from bot.platforms.interface import Message
from bot.store import threads
from bot.store.threads import Thread, thread_key

MESSAGE = TypeAdapter(Message)
QUESTION = TypeAdapter(Question)
OPEN = "state IN ('pending', 'running', 'sending', 'waiting')"
DUE = f"{OPEN} AND (state != 'waiting' OR stopped > 0)"

Kind = Literal["talk", "request", "schedule", "command", "press", "reply"]
"""Only talk can steer a turn or answer its question. A request names a soul, and gets its own turn."""


class Stop(IntEnum):
    NO = 0
    ASKED = 1
    QUIETLY = 2
    DELETED = 3


def message_key(platform: str, channel: str, message_id: str) -> str:
    return digest(platform, channel, message_id)


def key_of(message: Message) -> str:
    return message_key(message.place.platform, message.place.channel, message.id)


def author_of(message: Message) -> str:
    return f"{message.place.platform}:{message.author}"


@dataclass(frozen=True)
class Entry:
    key: str
    author: str
    message: Message
    kind: Kind
    state: str
    worker: str | None
    round: int
    """How many questions the turn has had answered."""
    question: Question | None
    reply: str | None
    stopped: Stop
    crashes: int
    crashed_alone: int
    """At how many of the latest, in a row, no other turn was running."""
    checkpoint: str | None
    outcome: str | None
    started_at: float | None
    finished_at: float | None

    @classmethod
    def of(cls, row: Row) -> "Entry":
        values = {name: row[name] for name in cls.__dataclass_fields__}
        values["message"] = MESSAGE.validate_json(row["message"])
        values["question"] = row["question"] and QUESTION.validate_json(row["question"])
        return cls(**values)


def storing(message: Message, kind: Kind, state: str) -> Statement:
    """Context that turns out to mention the bot, as after an edit, becomes pending."""
    return (
        "INSERT INTO crew_inbox (key, thread, author, message, sent_at, kind, state) VALUES (?, ?, ?, ?, ?, ?, ?) "
        "ON CONFLICT (key) DO UPDATE SET state = 'pending', message = excluded.message, kind = excluded.kind "
        "WHERE crew_inbox.state IN ('context', 'read') AND excluded.state = 'pending' AND ?",
        *(key_of(message), thread_key(message.place), author_of(message), _stored(message), message.sent_at),
        *(kind, state, message.mentions_bot),
    )


def _stored(message: Message) -> str:
    return MESSAGE.dump_json(message).decode()


def moving(key: str, state: str, turn: str | None = None) -> Statement:
    return "UPDATE crew_inbox SET state = ?, turn = coalesce(?, turn) WHERE key = ?", state, turn, key


def starting(key: str, worker: str, crashes: int, checkpoint: str | None) -> Statement:
    return (
        "UPDATE crew_inbox SET state = 'running', worker = ?, crashes = ?, checkpoint = ?, "
        "started_at = coalesce(started_at, ?) WHERE key = ? AND state IN ('pending', 'running')",
        *(worker, crashes, checkpoint, time.time(), key),
    )


def replying(turn: Entry, reply: str) -> Statement:
    sql = "UPDATE crew_inbox SET state = 'running', round = ?, reply = ?, crashes = 0 WHERE key = ?"
    return sql, turn.round + 1, reply, turn.key


def sending(key: str, outcome: str, round: int, question: Question | None) -> Statement:
    return (
        "UPDATE crew_inbox SET state = 'sending', worker = NULL, outcome = ?, round = ?, question = ?, "
        f"reply = NULL, finished_at = ? WHERE key = ? AND {OPEN}",
        *(outcome, round, question and QUESTION.dump_json(question).decode(), time.time(), key),
    )


def sent(key: str) -> Statement:
    state = "CASE WHEN question IS NULL THEN 'done' ELSE 'waiting' END"
    return f"UPDATE crew_inbox SET state = {state} WHERE key = ? AND state = 'sending'", key


def reopening(thread: str, turn: str) -> Statement:
    """What steered a turn whose question was deleted still needs an answer."""
    sql = "UPDATE crew_inbox SET state = 'pending', turn = NULL WHERE thread = ? AND state = 'joined' AND turn = ?"
    return f"{sql} AND kind = 'talk'", thread, turn


def replied(key: str, turn: str) -> Statement:
    return "UPDATE crew_inbox SET state = 'joined', kind = 'reply', turn = ? WHERE key = ?", turn, key


def recording(thread: str, turn: str, step: Step) -> Statement:
    sql = "INSERT INTO crew_steps (thread, turn, soul, tool, seconds, ok) VALUES (?, ?, ?, ?, ?, ?)"
    return sql, thread, turn, step.soul, step.tool, step.seconds, int(step.ok)


def with_state(thread: str, state: str) -> Statement:
    return "SELECT * FROM crew_inbox WHERE thread = ? AND state = ? ORDER BY sent_at, key", thread, state


class Inbox:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def open_work(self, key: str) -> tuple[Thread | None, list[Entry]]:
        """A thread and its unfinished messages, in the order in which they were sent."""
        sql = f"SELECT * FROM crew_inbox WHERE thread = ? AND {OPEN} ORDER BY sent_at, key"
        found, entries = await self._database.run(threads.reading(key), (sql, key))
        return Thread.of(found[0]) if found else None, [*map(Entry.of, entries)]

    async def knows(self, key: str) -> bool:
        return bool(await self._database.rows("SELECT 1 FROM crew_inbox WHERE key = ?", key))

    async def last_outcome(self, thread: str) -> str | None:
        sql = "SELECT outcome FROM crew_inbox WHERE thread = ? AND finished_at > 0 ORDER BY finished_at DESC LIMIT 1"
        return next((row["outcome"] for row in await self._database.rows(sql, thread)), None)

    async def stop(self, keys: list[str], *also: Statement) -> None:
        """The first of them says so in the thread."""
        sql = "UPDATE crew_inbox SET stopped = ? WHERE key = ? AND stopped = 0"
        flags = [(sql, int(Stop.QUIETLY if n else Stop.ASKED), key) for n, key in enumerate(keys)]
        await self._database.run(*flags, *also)

    async def withdraw(self, key: str) -> str | None:
        """For a message that was deleted. Gives its thread if that leaves work to do there."""
        stopped, _ = await self._database.run(
            (
                f"UPDATE crew_inbox SET stopped = ? WHERE key = ? AND {OPEN} RETURNING thread",
                int(Stop.DELETED),
                key,
            ),
            ("UPDATE crew_inbox SET state = 'read' WHERE key = ? AND state = 'context'", key),
        )
        return stopped[0]["thread"] if stopped else None

    async def stopped(self) -> list[str]:
        rows = await self._database.rows(f"SELECT key FROM crew_inbox WHERE stopped > 0 AND {OPEN}")
        return [row["key"] for row in rows]

    async def release(self, worker: str, *, crashed: bool) -> None:
        """Free the turns and threads of a worker that is gone."""
        held = f"{OPEN} AND worker = ?"
        lone = f"(SELECT count(*) FROM crew_inbox WHERE {held}) = 1"
        blaming = (
            "UPDATE crew_inbox SET crashes = crashes + 1, "
            f"crashed_alone = CASE WHEN {lone} THEN crashed_alone + 1 ELSE 0 END WHERE {held}"
        )
        # A suspect that was still waiting its turn has an alibi.
        clearing = (
            f"UPDATE crew_inbox SET crashes = 1, crashed_alone = 0 WHERE {OPEN} AND crashes > 1 "
            "AND worker IS NULL AND thread IN (SELECT key FROM crew_threads WHERE worker = ?)"
        )
        counting: list[Statement] = [(clearing, worker), (blaming, worker, worker)] if crashed else []
        await self._database.run(
            *counting,
            (f"UPDATE crew_inbox SET worker = NULL WHERE {held}", worker),
            ("UPDATE crew_threads SET worker = NULL WHERE worker = ?", worker),
        )
