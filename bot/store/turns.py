"""Turns: the work that one message began, from the queue to its answer."""

from dataclasses import dataclass, replace
from enum import StrEnum, auto
from functools import cached_property

from agents.seam import Cause
from bot.database.interface import Row, Statement, expect
from bot.platforms.interface import Message
from bot.store.questions import QuestionRecord
from bot.store.records import MESSAGE


class TurnKind(StrEnum):
    REQUEST = auto()
    SCHEDULE = auto()
    COMMAND = auto()
    """A word such as `help`, which needs no model."""


class TurnState(StrEnum):
    QUEUED = auto()
    RUNNING = auto()
    DELAYED = auto()
    """It goes on at `not_before`, after a model's outage or a crash."""
    SENDING = auto()
    """Its posts are in the outbox."""
    WAITING = auto()
    """Its question is open."""
    FAILED = auto()
    """It has ended, and its requester may retry it."""
    DONE = auto()


NEXT_STATES = {
    TurnState.QUEUED: {TurnState.RUNNING, TurnState.SENDING},
    TurnState.RUNNING: {TurnState.RUNNING, TurnState.DELAYED, TurnState.SENDING},
    TurnState.DELAYED: {TurnState.RUNNING, TurnState.DELAYED, TurnState.SENDING},
    TurnState.SENDING: {TurnState.SENDING, TurnState.WAITING, TurnState.FAILED, TurnState.DONE},
    TurnState.WAITING: {TurnState.QUEUED, TurnState.SENDING},
    TurnState.FAILED: {TurnState.DONE},
    TurnState.DONE: set(),
}
ACTIVE = "state IN ('queued', 'running', 'delayed')"
UNFINISHED = "state IN ('queued', 'running', 'delayed', 'sending', 'waiting')"


class Ending(StrEnum):
    """How a turn last spoke. The metrics and `threadcrew threads` show these words."""

    ANSWERED = auto()
    ASKED = auto()
    FAILED = auto()
    BROKE = auto()
    """The runtime itself raised an exception."""
    REFUSED = auto()
    COMMAND = auto()
    STOPPED = auto()
    EXPIRED = auto()
    SKIPPED = auto()
    SILENT = auto()


class Stop(StrEnum):
    ASKED = auto()
    """The thread is told "Stopped."."""
    QUIETLY = auto()
    DELETED = auto()
    """Its message was deleted."""


@dataclass(frozen=True)
class TurnRecord:
    key: str
    """Also the key of the event that began it."""
    author: str
    kind: TurnKind
    state: TurnState
    sent_at: float
    request: str
    """The key of the message that it answers, which is an earlier one for a retry."""
    stored: str
    """That message as JSON."""
    cause: Cause = "asked"
    round: int = 0
    """How often it has spoken before. The keys of its posts and buttons hold this."""
    question: QuestionRecord | None = None
    """The latest that it asked."""
    stop: Stop | None = None
    conversation: str | None = None
    """Where its lines and checkpoints are, once it has started."""
    crashes: int = 0
    """How often the process died while the turn was at its present step."""
    strikes: int = 0
    """How strongly those crashes point at this turn. See `count_crash`."""
    checkpoint: str | None = None
    """The step that `crashes` and `outage_since` speak of."""
    outage_since: float | None = None
    not_before: float = 0
    actions_shown: int = 0
    ending: Ending | None = None
    started_at: float | None = None
    replied_at: float | None = None
    """When its latest question was answered."""
    finished_at: float | None = None
    superseded: bool = False
    """It failed, and its author has asked for something else since."""

    @classmethod
    def from_row(cls, row: Row, question: QuestionRecord | None = None) -> "TurnRecord":
        values = {name: row[name] for name in cls.__dataclass_fields__ if name != "question"}
        values["kind"] = TurnKind(row["kind"])
        values["state"] = TurnState(row["state"])
        values["stop"] = row["stop"] and Stop(row["stop"])
        values["ending"] = row["ending"] and Ending(row["ending"])
        values["superseded"] = bool(row["superseded"])
        return cls(**values, question=question)

    @cached_property
    def message(self) -> Message:
        return MESSAGE.validate_json(self.stored)

    @property
    def requester(self) -> Message:
        """Its message, as from the person whose rights it has. For an alert that is the channel's owner."""
        if self.cause != "alert":
            return self.message
        owner = self.author.partition(":")[2]
        return replace(self.message, author=owner, author_name="", from_bot=False, outsider=False)

    @property
    def awaited(self) -> bool:
        """A person wrote to the bot, retried or replied, and so looks for a sign of life."""
        return self.cause in ("asked", "follow-up") or self.owes_post

    @property
    def owes_post(self) -> bool:
        if self.cause == "asked" or self.replied_at is not None or self.request != self.key:
            return True
        # An edit can add a mention after the turn was queued.
        return self.cause in ("follow-up", "channel") and self.message.mentions_bot

    @property
    def from_person(self) -> bool:
        """A person's words began it or woke it, whether or not they were meant for the bot."""
        return self.awaited or self.cause == "channel"

    @property
    def unasked_alert(self) -> bool:
        """It looks at an alert, and nobody has retried it or replied to it."""
        return self.cause == "alert" and not self.owes_post

    @property
    def needs_source(self) -> bool:
        """In a help channel nobody asked the bot, so only an answer with a source is posted."""
        return self.cause == "channel" and not self.owes_post

    @property
    def may_schedule(self) -> bool:
        return self.cause not in ("schedule", "alert")

    @property
    def active(self) -> bool:
        return self.state in (TurnState.QUEUED, TurnState.RUNNING, TurnState.DELAYED)

    @property
    def needs_team(self) -> bool:
        """Its next step takes one of the worker's slots."""
        return self.active and not self.stop and self.kind is not TurnKind.COMMAND


def select(condition: str, *values: object) -> Statement:
    later = (
        "l.thread = t.thread AND l.author = t.author AND l.sent_at > t.sent_at "
        "AND l.kind != 'command' AND coalesce(l.ending, '') != 'silent'"
    )
    return (
        "SELECT t.*, (SELECT message FROM crew_messages WHERE key = t.request) AS stored, "
        f"CASE WHEN state = 'failed' THEN EXISTS (SELECT 1 FROM crew_turns l WHERE {later}) END AS superseded "
        f"FROM crew_turns t WHERE {condition} ORDER BY sent_at, key",
        *values,
    )


def add(key: str, kind: TurnKind, request: str, cause: Cause = "asked") -> Statement:
    """Queue a turn for the stored event with this key."""
    return (
        "INSERT INTO crew_turns (key, thread, author, sent_at, kind, state, request, cause) "
        "SELECT key, thread, author, sent_at, ?, 'queued', ?, ? FROM crew_messages WHERE key = ?",
        kind.value,
        request,
        cause,
        key,
    )


def move(turn: TurnRecord, new: TurnState, **columns: object) -> list[Statement]:
    """Change a turn's state, provided that it is still as `turn` says."""
    if new not in NEXT_STATES[turn.state]:
        raise ValueError(f"A turn cannot go from {turn.state} to {new}.")
    unchanged = "SELECT 1 FROM crew_turns WHERE key = ? AND state = ? AND round = ?"
    settings = ", ".join(f"{name} = ?" for name in ["state", *columns])
    return [
        expect(unchanged, turn.key, turn.state.value, turn.round),
        (f"UPDATE crew_turns SET {settings} WHERE key = ?", new.value, *columns.values(), turn.key),
    ]


def request_stop(key: str, how: Stop) -> Statement:
    return f"UPDATE crew_turns SET stop = ? WHERE key = ? AND stop IS NULL AND {UNFINISHED}", how.value, key


def count_crash(worker: str) -> list[Statement]:
    """Count a worker's death against each turn that it was running.

    A suspect is a turn that had met two crashes already. The only running turn gets two strikes, and the only
    running suspect one. Unless a suspect is blamed, those that were delayed are cleared: it died without them.
    """
    running = "state = 'running' AND worker = ?"
    only_turn = f"(SELECT count(*) FROM crew_turns WHERE {running}) = 1"
    only_suspect = f"(SELECT count(*) FROM crew_turns WHERE {running} AND crashes >= 2) = 1"
    cleared = f"state = 'delayed' AND crashes >= 2 AND NOT {only_suspect}"
    strikes = f"CASE WHEN {only_turn} THEN 2 WHEN crashes >= 2 AND {only_suspect} THEN 1 ELSE 0 END"
    return [
        (
            "UPDATE crew_threads SET due_at = 0, arrivals = arrivals + 1 "
            f"WHERE key IN (SELECT thread FROM crew_turns WHERE {cleared})",
            worker,
        ),
        (f"UPDATE crew_turns SET crashes = 1, strikes = 0, not_before = 0 WHERE {cleared}", worker),
        (
            f"UPDATE crew_turns SET worker = NULL, crashes = crashes + 1, strikes = strikes + {strikes} "
            f"WHERE {running}",
            worker,
            worker,
            worker,
        ),
    ]


def hand_over(worker: str) -> Statement:
    return "UPDATE crew_turns SET worker = NULL WHERE worker = ?", worker
