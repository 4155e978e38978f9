"""What the operator's commands read: threads, their turns, and the spend."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from agents.seam import SetupError, Step
from bot.database.interface import Database, Row, digest
from bot.store import turns
from bot.store.messages import Event
from bot.store.records import MESSAGE
from bot.store.threads import Thread
from bot.store.turns import TurnRecord

ID_LENGTH = 12
"""How much of a thread's key the operator is shown."""
SUMS = (
    "count(*) AS calls, count(cost) AS priced, coalesce(sum(input_tokens), 0) AS input_tokens, "
    "coalesce(sum(output_tokens), 0) AS output_tokens, coalesce(sum(cost), 0) AS dollars, "
    "coalesce(sum(estimated), 0) AS estimated"
)

Grouping = Literal["soul", "model", "person", "channel", "turn"]


@dataclass(frozen=True)
class Spent:
    name: str
    calls: int
    priced: int
    """The calls whose cost is known."""
    input_tokens: int
    output_tokens: int
    dollars: float
    estimated: bool
    """Some of the dollars come from a price list."""

    @classmethod
    def from_row(cls, name: str, row: Row) -> "Spent":
        counts = (int(row[column]) for column in ("calls", "priced", "input_tokens", "output_tokens"))
        calls, priced, input_tokens, output_tokens = counts
        return cls(name, calls, priced, input_tokens, output_tokens, row["dollars"], row["estimated"] > 0)


@dataclass(frozen=True)
class ThreadSummary:
    thread: Thread
    active_at: float
    turns: int
    opening: str


@dataclass(frozen=True)
class TurnReport:
    turn: TurnRecord
    name: str
    added: Sequence[str]
    """Its author's replies, and what they wrote while it ran."""
    steps: Sequence[Step]
    spent: Sequence[Spent]


async def latest_threads(database: Database, limit: int) -> list[ThreadSummary]:
    count = "SELECT count(*) FROM crew_turns WHERE thread = t.key"
    first = "SELECT message FROM crew_messages WHERE thread = t.key AND state = 'request' ORDER BY sent_at LIMIT 1"
    rows = await database.rows(
        f"SELECT *, ({count}) AS turns, ({first}) AS first "
        "FROM (SELECT * FROM crew_threads ORDER BY active_at DESC LIMIT ?) t ORDER BY active_at DESC",
        limit,
    )
    return [
        ThreadSummary(
            Thread.from_row(r),
            r["active_at"],
            r["turns"],
            MESSAGE.validate_json(r["first"]).text if r["first"] else "",
        )
        for r in rows
    ]


async def thread_named(database: Database, name: str) -> Thread:
    """By the id that `threads` shows, or by the place, as the log gives it."""
    name = name.strip()
    rows = await database.rows(
        f"SELECT * FROM crew_threads WHERE key IN (?, ?) OR substr(key, 1, {ID_LENGTH}) = ?",
        digest(name.partition("#")[0]),
        name.lower(),
        name.lower(),
    )
    if not rows:
        raise SetupError(f"There is no thread {name!r}. `threadcrew threads` lists them.")
    return Thread.from_row(rows[0])


async def person_named(database: Database, name: str) -> str:
    """By `platform:id`, or by the platform's id alone."""
    wanted = name.strip().casefold()
    rows = await database.rows(
        "SELECT author AS id FROM crew_messages UNION SELECT person FROM crew_usage "
        "UNION SELECT author FROM crew_chat"
    )
    people = [row["id"] for row in rows if ":" in row["id"]]
    found = sorted(p for p in people if wanted in (p.casefold(), p.partition(":")[2].casefold()))
    if not found:
        raise SetupError(f"Nothing is stored of a person {name!r}. `threadcrew usage --by person` lists ids.")
    if len(found) > 1:
        raise SetupError(f"{name!r} could be {' or '.join(found)}. Give one of them.")
    return str(found[0])


async def turns_of(database: Database, thread: Thread) -> list[TurnReport]:
    turn_rows, name_rows, joined, step_rows, usage = await database.run(
        turns.select("thread = ?", thread.key),
        (
            "SELECT l.id, l.name FROM crew_turns t JOIN crew_lines l ON l.turn = t.key WHERE t.thread = ?",
            thread.key,
        ),
        (
            "SELECT * FROM crew_messages WHERE thread = ? AND state IN ('steering', 'joined', 'reply') "
            "ORDER BY sent_at",
            thread.key,
        ),
        ("SELECT * FROM crew_steps WHERE thread = ? ORDER BY number", thread.key),
        (
            f"SELECT turn, soul, model, {SUMS} FROM crew_usage "
            "WHERE turn IN (SELECT key FROM crew_turns WHERE thread = ?) GROUP BY turn, soul, model ORDER BY min(at)",
            thread.key,
        ),
    )
    added, steps, spent = defaultdict(list), defaultdict(list), defaultdict(list)
    for row in joined:
        added[row["turn"]].append(Event.from_row(row).message.text)
    for row in step_rows:
        steps[row["turn"]].append(Step(row["soul"], row["tool"], row["seconds"], bool(row["ok"])))
    for row in usage:
        spent[row["turn"]].append(Spent.from_row(f"{row['soul']} on {row['model']}", row))
    names = {row["id"]: row["name"] for row in name_rows}
    return [
        TurnReport(turn, names.get(turn.key, ""), added[turn.key], steps[turn.key], spent[turn.key])
        for turn in map(TurnRecord.from_row, turn_rows)
    ]


async def total_spent(database: Database, start: float, end: float) -> Spent:
    [row] = await database.rows(f"SELECT {SUMS} FROM crew_usage WHERE at >= ? AND at < ?", start, end)
    return Spent.from_row("", row)


async def spent_by(database: Database, grouping: Grouping, start: float, end: float) -> list[Spent]:
    """The dearest first. A turn is named with its thread, unless that was erased."""
    thread = f"(SELECT substr(thread, 1, {ID_LENGTH}) FROM crew_turns WHERE key = u.turn)"
    name = f"turn || coalesce(' in thread ' || {thread}, '')" if grouping == "turn" else grouping
    rows = await database.rows(
        f"SELECT {name} AS name, {SUMS} FROM crew_usage u WHERE at >= ? AND at < ? GROUP BY {grouping} "
        "ORDER BY dollars DESC, sum(input_tokens + output_tokens) DESC, name",
        start,
        end,
    )
    return [Spent.from_row(row["name"], row) for row in rows]
