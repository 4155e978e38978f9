"""The posts of each answer, stored before the first of them leaves."""

from collections.abc import Sequence

from pydantic import TypeAdapter

from bot.database.interface import Database, Row, Statement
from bot.platforms.interface import Button, Part

BUTTONS = TypeAdapter(tuple[Button, ...])


def storing(thread: str, turn: str, parts: Sequence[Part]) -> list[Statement]:
    sql = (
        "INSERT INTO crew_outbox (key, thread, turn, number, text, buttons, file_name, file) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING"
    )
    return [
        (sql, p.key, thread, turn, number, p.text, BUTTONS.dump_json(p.buttons).decode(), p.file_name, p.file)
        for number, p in enumerate(parts)
    ]


def delivered(part: Part, post: str) -> Statement:
    """A post with buttons is kept, so that they can be taken off it."""
    if part.buttons:
        return "UPDATE crew_outbox SET post = ? WHERE key = ?", post, part.key
    return removing(part)


def removing(part: Part) -> Statement:
    return "DELETE FROM crew_outbox WHERE key = ?", part.key


def _part(row: Row) -> Part:
    buttons = BUTTONS.validate_json(row["buttons"])
    return Part(row["key"], row["text"], buttons, row["file_name"], bytes(row["file"]))


async def undelivered(database: Database, thread: str, turn: str) -> list[Part]:
    sql = "SELECT * FROM crew_outbox WHERE thread = ? AND turn = ? AND post IS NULL ORDER BY number"
    return [_part(row) for row in await database.rows(sql, thread, turn)]


async def with_buttons(database: Database, thread: str, turn: str) -> list[tuple[str, Part]]:
    sql = "SELECT * FROM crew_outbox WHERE thread = ? AND turn = ? AND post IS NOT NULL"
    return [(row["post"], _part(row)) for row in await database.rows(sql, thread, turn)]
