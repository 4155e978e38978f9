"""Finds the threads that `threadcrew threads` lists."""

import unicodedata
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from bot.database.interface import Queries, Row, marks
from bot.store.records import MESSAGE
from bot.store.threads import Thread

PAGE = 200
OUTCOME = "CASE WHEN state IN ('done', 'failed', 'waiting') THEN ending ELSE state END"


@dataclass(frozen=True)
class ThreadFilter:
    """The period, the people and the outcomes have to fit one turn. What is empty fits any."""

    start: float | None = None
    end: float | None = None
    people: Collection[str] = ()
    outcomes: Collection[str] = ()
    channels: Collection[str] = ()
    """As `platform:workspace:channel`."""
    words: Sequence[str] = ()
    """Each has to be somewhere in the thread's messages, steps or answers."""


@dataclass(frozen=True)
class ThreadSummary:
    thread: Thread
    active_at: float
    turns: int
    opened_by: str
    opening: str
    outcome: str
    """That of its last turn that was no command, if it has one."""


async def find_threads(database: Queries, wanted: ThreadFilter, limit: int) -> list[ThreadSummary]:
    """Return the latest first. Words are compared here, since SQLite folds the case of ASCII letters only."""
    condition, values = _condition(wanted)
    sql = f"SELECT * FROM crew_threads t WHERE {condition} ORDER BY active_at DESC, key DESC LIMIT {PAGE}"
    found: list[ThreadSummary] = []
    position = float("inf"), ""
    while len(found) < limit and (rows := await database.rows(sql, *position, *values)):
        position = rows[-1]["active_at"], rows[-1]["key"]
        if wanted.channels:
            rows = [row for row in rows if Thread.from_row(row).place.channel_key in wanted.channels]
        if wanted.words and rows:
            rows = await _holding(database, rows, wanted.words)
        if rows:
            found += await _summaries(database, rows[: limit - len(found)])
    return found


async def people_with_turns(database: Queries) -> set[str]:
    return {row["author"] for row in await database.rows("SELECT DISTINCT author FROM crew_turns")}


def _condition(wanted: ThreadFilter) -> tuple[str, list[object]]:
    """Its first two parameters are the position of the last row that was read."""
    of_turn: dict[str, Collection[object]] = {
        "sent_at >= ?": [] if wanted.start is None else [wanted.start],
        "sent_at < ?": [] if wanted.end is None else [wanted.end],
        f"author IN ({marks([*wanted.people])})": wanted.people,
        f"{OUTCOME} IN ({marks([*wanted.outcomes])})": wanted.outcomes,
    }
    given = {sql: values for sql, values in of_turn.items() if values}
    condition = "(active_at, key) < (?, ?)"
    if given:
        condition += f" AND EXISTS (SELECT 1 FROM crew_turns WHERE thread = t.key AND {' AND '.join(given)})"
    return condition, [value for values in given.values() for value in values]


def folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


async def _holding(database: Queries, threads: Sequence[Row], words: Sequence[str]) -> list[Row]:
    keys = [row["key"] for row in threads]
    among = f"thread IN ({marks(keys)})"
    messages, *written = await database.run(
        (f"SELECT thread, message FROM crew_messages WHERE {among} AND turn IS NOT NULL", *keys),
        (
            f"SELECT thread, tool || ' ' || subject || ' ' || arguments AS text FROM crew_steps WHERE {among}",
            *keys,
        ),
        (f"SELECT thread, answer AS text FROM crew_turns WHERE {among}", *keys),
        (f"SELECT thread, text FROM crew_turns t JOIN crew_lines l ON l.turn = t.key WHERE {among}", *keys),
    )
    texts = defaultdict(list)
    for row in messages:
        texts[row["thread"]].append(MESSAGE.validate_json(row["message"]).text)
    for row in (row for rows in written for row in rows):
        texts[row["thread"]].append(row["text"])
    whole = {key: folded(" ".join(texts[key])) for key in keys}
    return [row for row in threads if all(folded(word) in whole[row["key"]] for word in words)]


async def _summaries(database: Queries, threads: Sequence[Row]) -> list[ThreadSummary]:
    keys = [row["key"] for row in threads]
    first = "FROM crew_messages WHERE thread = t.key AND state = 'request' ORDER BY sent_at LIMIT 1"
    turns = "FROM crew_turns WHERE thread = t.key"
    rows = await database.rows(
        f"SELECT *, (SELECT count(*) {turns}) AS turns, (SELECT message {first}) AS first, "
        f"(SELECT author {first}) AS author, "
        f"(SELECT {OUTCOME} {turns} ORDER BY kind = 'command', sent_at DESC LIMIT 1) AS outcome "
        f"FROM crew_threads t WHERE key IN ({marks(keys)}) ORDER BY active_at DESC, key DESC",
        *keys,
    )
    return [
        ThreadSummary(
            Thread.from_row(row),
            row["active_at"],
            row["turns"],
            row["author"] or "",
            MESSAGE.validate_json(row["first"]).text if row["first"] else "",
            row["outcome"] or "",
        )
        for row in rows
    ]
