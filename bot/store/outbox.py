"""The posts of each answer, stored before the first of them leaves."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from pydantic import TypeAdapter

from bot.database.interface import Queries, Row, Statement
from bot.platforms.interface import Button, Part

BUTTONS = TypeAdapter(tuple[Button, ...])


@dataclass(frozen=True)
class Outgoing:
    part: Part
    path: str = ""
    """The workspace file to attach. It is read only when its post leaves."""
    post: str | None = None
    """The id of its post. Only a post with buttons is kept once it has one, so that they can be taken off."""

    @classmethod
    def from_row(cls, row: Row) -> "Outgoing":
        buttons = BUTTONS.validate_json(row["buttons"])
        part = Part(row["key"], row["text"], buttons, row["file_name"], bytes(row["file"]))
        notify, *others = row["notify"].split(" ")
        return cls(replace(part, notify=notify, also_notify=tuple(others)), row["path"], row["post"])


def add(thread: str, turn: str, posts: Sequence[Outgoing]) -> list[Statement]:
    sql = (
        "INSERT INTO crew_outbox (key, thread, turn, number, text, buttons, file_name, file, path, notify) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
    )
    statements: list[Statement] = []
    for number, outgoing in enumerate(posts):
        part = outgoing.part
        buttons = BUTTONS.dump_json(part.buttons).decode()
        statements.append(
            (
                sql,
                part.key,
                thread,
                turn,
                number,
                part.text,
                buttons,
                part.file_name,
                part.file,
                outgoing.path,
                " ".join([part.notify, *part.also_notify]),
            )
        )
    return statements


def mark_posted(part: Part, post: str) -> Statement:
    if part.buttons:
        return "UPDATE crew_outbox SET post = ? WHERE key = ?", post, part.key
    return remove(part)


def remove(part: Part) -> Statement:
    return "DELETE FROM crew_outbox WHERE key = ?", part.key


def remove_unposted(thread: str, turn: str) -> Statement:
    return "DELETE FROM crew_outbox WHERE thread = ? AND turn = ? AND post IS NULL", thread, turn


async def of_turn(database: Queries, thread: str, turn: str) -> list[Outgoing]:
    sql = "SELECT * FROM crew_outbox WHERE thread = ? AND turn = ? ORDER BY number"
    return [Outgoing.from_row(row) for row in await database.rows(sql, thread, turn)]
