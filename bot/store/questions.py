"""The questions that turns put to their requesters, approvals among them.

UNSENT ─► OPEN ─► ANSWERED
   └────────┴───► CLOSED      it could not be shown, it expired, or its turn was stopped
"""

from dataclasses import dataclass
from enum import StrEnum, auto

from agents.seam import Question
from bot.database.interface import Row, Statement, expect
from bot.store.records import QUESTION, to_json

EXPIRY_SECONDS = 24 * 3600


class QuestionState(StrEnum):
    UNSENT = auto()
    OPEN = auto()
    ANSWERED = auto()
    CLOSED = auto()


@dataclass(frozen=True)
class QuestionRecord:
    turn: str
    round: int
    question: Question
    state: QuestionState
    shown_at: float | None = None
    """By the platform's clock. Only what was sent from then on can answer it."""
    expires_at: float | None = None
    reply: str | None = None

    @classmethod
    def from_row(cls, row: Row) -> "QuestionRecord":
        values = {name: row[name] for name in cls.__dataclass_fields__}
        values["question"] = QUESTION.validate_json(row["question"])
        values["state"] = QuestionState(row["state"])
        return cls(**values)

    def has_expired(self, now: float) -> bool:
        return self.state is QuestionState.OPEN and self.expires_at is not None and self.expires_at <= now


def add(thread: str, turn: str, round: int, question: Question) -> Statement:
    sql = "INSERT INTO crew_questions (thread, turn, round, question, state) VALUES (?, ?, ?, ?, 'unsent')"
    return sql, thread, turn, round, to_json(question)


def note_post(turn: str, shown_at: float) -> Statement:
    """Keep the time of a question's latest post, in case the process dies before the question is open."""
    return "UPDATE crew_questions SET shown_at = ? WHERE turn = ? AND state = 'unsent'", shown_at, turn


def move(record: QuestionRecord, new: QuestionState, **columns: object) -> list[Statement]:
    where = "WHERE turn = ? AND round = ?"
    settings = ", ".join(f"{name} = ?" for name in ["state", *columns])
    identity = record.turn, record.round
    return [
        expect(f"SELECT 1 FROM crew_questions {where} AND state = ?", *identity, record.state.value),
        (f"UPDATE crew_questions SET {settings} {where}", new.value, *columns.values(), *identity),
    ]
