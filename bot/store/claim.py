"""One worker's ownership of a thread. All that a turn writes goes through it."""

import asyncio
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from bot.database.interface import Conflict, Database, Queries, Row, Statement, expect, only_reads
from bot.store import messages, turns
from bot.store.messages import Event, MessageState
from bot.store.questions import QuestionRecord
from bot.store.threads import Thread
from bot.store.turns import UNFINISHED, TurnRecord, TurnState

EVENTS_AT_ONCE = 20
JUST_NOW_SECONDS = 0.05
"""A takeover follows seconds of silence, so a check of ownership that is this fresh need not be repeated."""
# A worker that froze can land a claim after the others have struck it off.
UNCLAIMED = "coalesce(worker, '') NOT IN (SELECT id FROM crew_workers)"


class ClaimLost(Exception):
    """The thread has another owner now, or was erased. Nothing was changed."""


@dataclass(frozen=True)
class ThreadState:
    thread: Thread
    events: Sequence[Event] = ()
    """The first of those that are still to be decided, in the order of sending."""
    turns: Sequence[TurnRecord] = ()
    """Those that are unfinished or may be retried, in the order of their messages."""
    steered: Collection[str] = ()
    """The turns that have steering which they have not read."""

    @property
    def unfinished(self) -> list[TurnRecord]:
        return [turn for turn in self.turns if turn.state is not TurnState.FAILED]

    def turn(self, key: str) -> TurnRecord | None:
        return next((turn for turn in self.turns if turn.key == key), None)


def _select_state(key: str) -> list[Statement]:
    unfinished = f"SELECT key FROM crew_turns WHERE thread = ? AND {UNFINISHED}"
    unfinished_or_failed = "state IN ('queued', 'running', 'delayed', 'sending', 'waiting', 'failed')"
    return [
        ("SELECT * FROM crew_threads WHERE key = ?", key),
        messages.select(key, MessageState.NEW, EVENTS_AT_ONCE),
        ("SELECT DISTINCT turn FROM crew_messages WHERE thread = ? AND state = 'steering'", key),
        turns.select(f"thread = ? AND {unfinished_or_failed}", key),
        (f"SELECT * FROM crew_questions WHERE turn IN ({unfinished}) ORDER BY round", key),
    ]


def _state_of(results: Sequence[Sequence[Row]]) -> ThreadState:
    [thread], events, steered, turn_rows, question_rows = results[-5:]
    latest = {row["turn"]: QuestionRecord.from_row(row) for row in question_rows}
    return ThreadState(
        Thread.from_row(thread),
        [Event.from_row(row) for row in events],
        [TurnRecord.from_row(row, latest.get(row["key"])) for row in turn_rows],
        {row["turn"] for row in steered},
    )


async def read_state(database: Queries, key: str) -> ThreadState | None:
    """Look at a thread without owning it."""
    results = await database.run(*_select_state(key))
    return _state_of(results) if results[0] else None


def free_threads(worker: str) -> Statement:
    return "UPDATE crew_threads SET worker = NULL WHERE due_at IS NOT NULL AND worker = ?", worker


class ThreadClaim(Queries):
    """Each transaction that writes first makes sure, in the database, that this worker still owns the thread."""

    def __init__(self, database: Database, key: str, worker: str) -> None:
        self.dialect = database.dialect
        self.key = key
        self.worker = worker
        self.news = asyncio.Event()
        """Set when an event may have arrived."""
        self.under_way: Callable[[], object] = lambda: None
        """Called before each model call, so that the queue can let another thread begin."""
        self.deciding = asyncio.Lock()
        self._database = database
        self._state: ThreadState | None = None
        self._confirmed_at = 0.0
        self._owned = "SELECT 1 FROM crew_threads WHERE key = ? AND worker = ?"

    @property
    def state(self) -> ThreadState:
        """The thread as of the latest `take`, `change` or `refresh`."""
        if not self._state:
            raise ClaimLost
        return self._state

    @property
    def arrivals_seen(self) -> int | None:
        return self._state.thread.arrivals if self._state else None

    @property
    def thread(self) -> Thread:
        return self.state.thread

    async def take(self) -> bool:
        """Claim the thread, and say whether that worked."""
        self.news.clear()
        claim = (
            "UPDATE crew_threads SET worker = ?, due_at = 0, due_for = '' "
            f"WHERE key = ? AND (worker = ? OR {UNCLAIMED}) RETURNING key"
        )
        results = await self._database.run(
            (claim, self.worker, self.key, self.worker), *_select_state(self.key)
        )
        if results[0]:
            self._state = _state_of(results)
        return bool(results[0])

    async def release(self, due_at: float | None, due_for: str) -> bool:
        """Let go until `due_at`, when a turn of the person `due_for` wants a slot. False if an event came."""
        rows = await self._database.rows(
            "UPDATE crew_threads SET worker = NULL, due_at = ?, due_for = ? "
            "WHERE key = ? AND worker = ? AND arrivals = ? RETURNING key",
            due_at,
            due_for,
            self.key,
            self.worker,
            self.thread.arrivals,
        )
        return bool(rows)

    async def confirm(self) -> None:
        """Raise `ClaimLost` unless this worker owns the thread."""
        if not await self._database.rows(self._owned, self.key, self.worker):
            raise ClaimLost

    async def confirm_unless_just_done(self) -> None:
        now = time.monotonic()
        if now - self._confirmed_at > JUST_NOW_SECONDS:
            await self.confirm()
            self._confirmed_at = now

    async def has_news(self) -> bool:
        """Say whether an event has arrived, on any worker, since `state` was read."""
        sql = "SELECT arrivals FROM crew_threads WHERE key = ? AND worker = ?"
        if not (rows := await self._database.rows(sql, self.key, self.worker)):
            raise ClaimLost
        return bool(rows[0]["arrivals"] != self.thread.arrivals)

    async def run(self, *statements: Statement) -> list[list[Row]]:
        if only_reads(statements):
            return await self._database.run(*statements)
        # The lock keeps a takeover from landing between the check and the commit. SQLite has one writer.
        lock = " FOR NO KEY UPDATE" if self.dialect == "postgres" else ""
        started = time.monotonic()
        try:
            _, *results = await self._database.run(
                expect(self._owned + lock, self.key, self.worker), *statements
            )
        except Conflict:
            await self.confirm()
            raise
        self._confirmed_at = started
        return results

    async def change(self, *statements: Statement) -> None:
        """Apply changes of state in one transaction, and bring `state` up to date."""
        try:
            self._state = _state_of(await self.run(*statements, *_select_state(self.key)))
        except Conflict:
            # Only the owner changes states, so this is a repeat after a commit whose reply was lost.
            await self.refresh()

    async def refresh(self) -> None:
        results = await self._database.run((self._owned, self.key, self.worker), *_select_state(self.key))
        if not results[0]:
            raise ClaimLost
        self._state = _state_of(results)
