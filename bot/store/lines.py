"""A conversation as the team reads it: its lines, the summary of the old ones, and the team's notes."""

import json
from dataclasses import dataclass
from typing import Literal

from agents.seam import ChatLine
from bot.database.interface import Queries, Row, Statement

EDIT_LINE = "edit-"
"""Starts the id of a line that tells a running turn of an edit."""


@dataclass(frozen=True)
class Line:
    id: str
    role: Literal["person", "team", "summary"]
    text: str
    turn: str = ""
    """The turn that it is part of. Empty for context."""
    name: str = ""
    author: str = ""
    """For a summary, the one person whose own words are all that it covers, if there is one."""
    own_text: str | None = None
    """What the author typed, where the line also holds a quotation or a file."""
    steers: bool = False
    """The requester added it while the turn was at work."""
    images: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    refusal: str = ""
    """Why a file that came with it was not read."""

    @classmethod
    def from_row(cls, row: Row) -> "Line":
        values = {name: row[name] for name in cls.__dataclass_fields__}
        values["steers"] = bool(row["steers"])
        values["images"] = tuple(json.loads(row["images"]))
        values["files"] = tuple(json.loads(row["files"]))
        return cls(**values)

    def seen_by(self, requester: str) -> ChatLine:
        theirs = self.author == requester
        foreign = self.role != "team" and (not theirs or self.own_text is not None)
        own_text = (self.own_text or "") if theirs else ""
        return ChatLine(self.id, self.role, self.name, self.text, self.images, foreign, self.files, own_text)


def add(conversation: str, line: Line) -> Statement:
    return (
        "INSERT INTO crew_lines (conversation, id, role, text, turn, name, author, own_text, steers, images, "
        "files, refusal) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
        conversation,
        line.id,
        line.role,
        line.text,
        line.turn,
        line.name,
        line.author,
        line.own_text,
        int(line.steers),
        json.dumps(line.images),
        json.dumps(line.files),
        line.refusal,
    )


def remove(turn: str) -> Statement:
    return "DELETE FROM crew_lines WHERE turn = ?", turn


def rewrite(conversation: str, line: Line) -> list[Statement]:
    return [
        _drop_summary_over(conversation, line.id),
        (
            "UPDATE crew_lines SET text = ?, own_text = ?, images = ?, files = ? WHERE conversation = ? AND id = ?",
            line.text,
            line.own_text,
            json.dumps(line.images),
            json.dumps(line.files),
            conversation,
            line.id,
        ),
    ]


def remove_line(conversation: str, line_id: str) -> list[Statement]:
    return [
        _drop_summary_over(conversation, line_id),
        ("DELETE FROM crew_lines WHERE conversation = ? AND id = ?", conversation, line_id),
    ]


def _drop_summary_over(conversation: str, line_id: str) -> Statement:
    """The lines that a summary covers are kept, so the next turn can condense them again."""
    return (
        "DELETE FROM crew_summaries WHERE conversation = ? "
        "AND through >= (SELECT number FROM crew_lines WHERE conversation = ? AND id = ?)",
        conversation,
        conversation,
        line_id,
    )


def forget_results(conversation: str) -> Statement:
    """Drop the tasks and results that specialists keep, which can quote any line. A watch keeps its last run."""
    specialists = "key LIKE ? AND key NOT LIKE ?"
    sql = f"DELETE FROM crew_notes WHERE conversation = ? AND {specialists}"
    return sql, conversation, "results:%", "results:last-run:%"


def remove_edit_notices(turn: str) -> Statement:
    """Later turns read an edited message in its own place, and need no word of the edit."""
    return "DELETE FROM crew_lines WHERE turn = ? AND id LIKE ?", turn, f"{EDIT_LINE}%"


def select(conversation: str, turn: str) -> list[Statement]:
    """Select the summary, then the lines after it and those of a turn, which may have waited for long."""
    through = "SELECT coalesce(max(through), 0) FROM crew_summaries WHERE conversation = ?"
    return [
        ("SELECT * FROM crew_summaries WHERE conversation = ?", conversation),
        (
            f"SELECT * FROM crew_lines WHERE conversation = ? AND number > ({through}) "
            "UNION SELECT * FROM crew_lines WHERE turn = ? ORDER BY number",
            conversation,
            conversation,
            turn,
        ),
    ]


def summary_from_row(row: Row) -> Line:
    return Line(
        "summary", "summary", row["text"], author=row["author"], files=tuple(json.loads(row["files"]))
    )


def set_summary(conversation: str, through: str, summary: Line) -> Statement:
    return (
        "INSERT INTO crew_summaries (conversation, through, text, author, files) "
        "SELECT conversation, number, ?, ?, ? FROM crew_lines WHERE conversation = ? AND id = ? "
        "ON CONFLICT (conversation) DO UPDATE SET through = excluded.through, text = excluded.text, "
        "author = excluded.author, files = excluded.files",
        summary.text,
        summary.author,
        json.dumps(summary.files),
        conversation,
        through,
    )


PASSAGES = "passages"
"""The note that holds the passages behind the latest cited answer."""
RECEIPTS = "receipts"
"""The note that holds every run of the latest answer that had any."""


@dataclass(frozen=True)
class StoredNotes:
    database: Queries
    conversation: str

    async def get(self, key: str) -> str | None:
        sql = "SELECT text FROM crew_notes WHERE conversation = ? AND key = ?"
        return next((row["text"] for row in await self.database.rows(sql, self.conversation, key)), None)

    async def put(self, key: str, text: str) -> None:
        await self.database.run(set_note(self.conversation, key, text))


def set_note(conversation: str, key: str, text: str) -> Statement:
    update = "ON CONFLICT (conversation, key) DO UPDATE SET text = excluded.text"
    return f"INSERT INTO crew_notes VALUES (?, ?, ?) {update}", conversation, key, text
