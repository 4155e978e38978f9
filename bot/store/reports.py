"""What the operator's commands read: the thread or person that an id names, and the spend."""

from dataclasses import dataclass
from typing import Literal

from agents.seam import SetupError
from bot.database.interface import Database, Row, digest
from bot.platforms.interface import Place
from bot.store.threads import Thread

ID_LENGTH = 12
"""How much of a thread's key the operator is shown."""
FORGOTTEN = "(forgotten)"
"""Stands for a person who was erased, in the record of the spend."""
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


async def thread_named(database: Database, name: str) -> Thread:
    """By the id that `threads` shows, by the place, as the log gives it, by a turn's id, or by a link."""
    name = name.strip()
    if "://" in name:
        from bot.store.thread_links import thread_linked

        if linked := await thread_linked(database, name):
            return linked
    rows = await database.rows(
        f"SELECT * FROM crew_threads WHERE key IN (?, ?) OR substr(key, 1, {ID_LENGTH}) = ? "
        f"OR key IN (SELECT thread FROM crew_turns WHERE ? IN (key, substr(key, 1, {ID_LENGTH})))",
        digest(name.partition("#")[0]),
        *[name.lower()] * 3,
    )
    if not rows:
        raise SetupError(f"There is no thread {name!r}. `threadcrew threads` lists them.")
    return Thread.from_row(rows[0])


async def turn_named(database: Database, name: str) -> tuple[str, str]:
    """Return the keys of a thread and of its turn, by the turn's id or the start of that.

    A thread's id will do if the team worked on one turn there.
    """
    wanted = name.strip().lower()
    sql = "SELECT thread, key FROM crew_turns WHERE substr(key, 1, ?) = ? LIMIT 2"
    rows = await database.rows(sql, len(wanted), wanted)
    if not rows:
        sql = f"SELECT thread, key FROM crew_turns WHERE substr(thread, 1, {ID_LENGTH}) = ? AND kind != 'command'"
        if len(rows := await database.rows(sql, wanted)) > 1:
            raise SetupError(f"That is a thread. `threadcrew threads show {wanted}` gives its turns' ids.")
    if not rows:
        raise SetupError(
            f"There is no turn {name!r}. `threadcrew feedback` gives each id after the word turn."
        )
    if len(rows) > 1:
        raise SetupError(f"More than one turn's id starts with {name!r}. Give more of it.")
    return rows[0]["thread"], rows[0]["key"]


async def person_named(database: Database, name: str) -> str:
    """By `platform:id`, or by the platform's id alone."""
    wanted = name.strip().casefold()
    rows = await database.rows(
        "SELECT author AS id FROM crew_messages UNION SELECT person FROM crew_usage "
        "UNION SELECT author FROM crew_chat UNION SELECT person FROM crew_votes"
    )
    people = [row["id"] for row in rows if ":" in row["id"]]
    found = sorted(p for p in people if wanted in (p.casefold(), p.partition(":")[2].casefold()))
    if not found:
        raise SetupError(f"Nothing is stored of a person {name!r}. `threadcrew usage --by person` lists ids.")
    if len(found) > 1:
        raise SetupError(f"{name!r} could be {' or '.join(found)}. Give one of them.")
    return str(found[0])


async def places_with_threads(database: Database) -> list[Place]:
    return [Thread.from_row(row).place for row in await database.rows("SELECT * FROM crew_threads")]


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
