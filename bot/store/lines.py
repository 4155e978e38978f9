"""A conversation as the team reads it: its lines, the summary of the old ones, and the team's notes."""

import json
from dataclasses import dataclass

from agents.seam import ChatLine
from bot.database.interface import Database, Row, Statement


@dataclass(frozen=True)
class Line:
    said: ChatLine
    turn: str
    """The turn that it is part of. Empty for context."""
    refusal: str = ""
    """Why a file that came with it was not read."""

    @classmethod
    def of(cls, row: Row) -> "Line":
        said = ChatLine(row["id"], row["role"], row["name"], row["text"], tuple(json.loads(row["images"])))
        return cls(said, row["turn"], row["refusal"])


def adding(conversation: str, line: Line) -> Statement:
    said = line.said
    return (
        "INSERT INTO crew_lines (conversation, id, turn, role, name, text, images, refusal) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
        *(
            conversation,
            said.id,
            line.turn,
            said.role,
            said.name,
            said.text,
            json.dumps(said.images),
            line.refusal,
        ),
    )


def removing(turn: str) -> Statement:
    return "DELETE FROM crew_lines WHERE turn = ?", turn


def reading(conversation: str, turn: str) -> tuple[Statement, Statement]:
    """The summary, the lines after it, and the lines of a turn, which may have waited for long."""
    through = "SELECT coalesce(max(through), 0) FROM crew_summaries WHERE conversation = ?"
    return (
        ("SELECT text FROM crew_summaries WHERE conversation = ?", conversation),
        (
            f"SELECT * FROM crew_lines WHERE conversation = ? AND number > ({through}) "
            "UNION SELECT * FROM crew_lines WHERE turn = ? ORDER BY number",
            *(conversation, conversation, turn),
        ),
    )


def summarising(conversation: str, through: str, summary: str) -> Statement:
    return (
        "INSERT INTO crew_summaries SELECT conversation, number, ? FROM crew_lines "
        "WHERE conversation = ? AND id = ? "
        "ON CONFLICT (conversation) DO UPDATE SET through = excluded.through, text = excluded.text",
        *(summary, conversation, through),
    )


@dataclass(frozen=True)
class StoredNotes:
    database: Database
    conversation: str

    async def get(self, key: str) -> str | None:
        sql = "SELECT text FROM crew_notes WHERE conversation = ? AND key = ?"
        return next((row["text"] for row in await self.database.rows(sql, self.conversation, key)), None)

    async def put(self, key: str, text: str) -> None:
        await self.database.run(self.putting(key, text))

    def putting(self, key: str, text: str) -> Statement:
        update = "ON CONFLICT (conversation, key) DO UPDATE SET text = excluded.text"
        return f"INSERT INTO crew_notes VALUES (?, ?, ?) {update}", self.conversation, key, text
