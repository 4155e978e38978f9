"""A turn's record: its steps as they happen, and all that is known of it afterwards."""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from agents.redaction import Redactor
from agents.seam import Step
from bot.database.interface import Queries, Row
from bot.store import names, turns
from bot.store.messages import Event
from bot.store.questions import QuestionRecord, QuestionState
from bot.store.reports import SUMS, Spent
from bot.store.turns import TurnRecord

SUBJECT_CHARACTERS = 8_000
DETAIL_CHARACTERS = 2_000


@dataclass(frozen=True)
class StoredTrace:
    """The seam's `Trace`."""

    database: Queries
    redact: Redactor
    thread: str
    turn: TurnRecord

    async def record(self, step: Step) -> None:
        """A step that is repeated keeps its place and its first start, and takes the latest ending."""
        await self.database.rows(
            "INSERT INTO crew_steps (thread, turn, round, at, id, kind, soul, tool, seconds, ok, finished, "
            "subject, arguments, result) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) "
            "ON CONFLICT (turn, id) DO UPDATE SET seconds = excluded.seconds, ok = excluded.ok, "
            "finished = excluded.finished, subject = excluded.subject, result = excluded.result",
            *(self.thread, self.turn.key, self.turn.round, time.time()),
            *(step.id, step.kind, step.soul, step.tool, step.seconds, int(step.ok), int(step.finished)),
            self._kept(step.subject, SUBJECT_CHARACTERS),
            self._kept(step.arguments, DETAIL_CHARACTERS),
            self._kept(step.result, DETAIL_CHARACTERS),
        )

    def _kept(self, text: str, most: int) -> str:
        """Secrets go first, since a cut could leave a part of one that is no longer recognised."""
        text = self.redact(text)
        return text if len(text) <= most else f"{text[:most]}… ({len(text):,} characters)"


def kept_answer(text: str, paths: Sequence[str], redact: Redactor) -> str:
    """Return what the record keeps of a turn's posts: their text and the names of their files."""
    return redact("\n".join([text, *(f"[attached: {path}]" for path in paths)]).strip())


def status_of(step: Step) -> str:
    """A call that was refused has the reason as its result. One that was stopped, or still runs, has none."""
    if step.finished:
        return "ok" if step.ok else "failed"
    return "not run" if step.result else "not finished"


@dataclass(frozen=True)
class RecordedStep:
    step: Step
    round: int
    at: float | None
    """When it first started. None for a step of an earlier release."""

    @classmethod
    def from_row(cls, row: Row) -> "RecordedStep":
        values = {name: row[name] for name in Step.__dataclass_fields__}
        values |= {"ok": bool(row["ok"]), "finished": bool(row["finished"]), "id": row["id"] or ""}
        return cls(Step(**values), row["round"], row["at"])


@dataclass(frozen=True)
class Exchange:
    """A question or an approval, and who replied to it."""

    asked: QuestionRecord
    by: str = ""
    name: str = ""
    at: float | None = None

    @property
    def round(self) -> int:
        return self.asked.round


@dataclass(frozen=True)
class TurnTrace:
    thread: str
    turn: TurnRecord
    name: str
    """The requester's."""
    added: Sequence[str]
    """What the requester wrote while it ran."""
    events: Sequence[RecordedStep | Exchange]
    """In the order in which they began."""
    answer: str
    spent: Sequence[Spent]

    @property
    def outcome(self) -> str:
        turn = self.turn
        return (turn.ending or "done") if turn.state in ("done", "failed", "waiting") else turn.state

    @property
    def seconds(self) -> float | None:
        started, finished = self.turn.started_at, self.turn.finished_at
        return finished - started if started and finished and not self.turn.active else None

    @property
    def exchanges(self) -> list[QuestionRecord]:
        return [event.asked for event in self.events if isinstance(event, Exchange)]

    @property
    def steps(self) -> list[Step]:
        return [event.step for event in self.events if isinstance(event, RecordedStep)]


async def read_traces(database: Queries, thread: str, turn: str | None = None) -> list[TurnTrace]:
    """Return the records of a thread's turns, oldest first, or that of one of them."""
    chosen, values = ("thread = ? AND key = ?", (thread, turn)) if turn else ("thread = ?", (thread,))
    of_them = f"turn IN (SELECT key FROM crew_turns WHERE {chosen})"
    turn_rows, *results = await database.run(
        turns.select(chosen, *values),
        (f"SELECT * FROM crew_steps WHERE thread = ? AND {of_them} ORDER BY number", thread, *values),
        (f"SELECT * FROM crew_questions WHERE {of_them} ORDER BY round", *values),
        (
            f"SELECT * FROM crew_messages WHERE thread = ? AND {of_them} "
            "AND state IN ('steering', 'joined', 'reply') ORDER BY sent_at",
            thread,
            *values,
        ),
        (f"SELECT turn, role, name, author, text FROM crew_lines WHERE {of_them} ORDER BY number", *values),
        (
            f"SELECT turn, soul, model, {SUMS} FROM crew_usage WHERE {of_them} "
            "GROUP BY turn, soul, model ORDER BY min(at)",
            *values,
        ),
    )
    steps, questions, said, lines, usage = map(_by_turn, results)
    people = {row["author"] for rows in (turn_rows, *said.values()) for row in rows}
    known = {line["author"]: line["name"] for rows in lines.values() for line in rows if line["name"]}
    known |= await names.stored(database, people)

    traces = []
    for row in turn_rows:
        key = row["key"]
        exchanges, added = _exchanges(questions[key], said[key], known)
        events: list[RecordedStep | Exchange] = [*map(RecordedStep.from_row, steps[key]), *exchanges]
        events.sort(key=lambda event: event.round)
        spent = [Spent.from_row(f"{each['soul']} on {each['model']}", each) for each in usage[key]]
        name, answer = known.get(row["author"], ""), _answer(row, lines[key])
        traces.append(TurnTrace(thread, TurnRecord.from_row(row), name, added, events, answer, spent))
    return traces


def _by_turn(rows: Sequence[Row]) -> defaultdict[str, list[Row]]:
    grouped = defaultdict(list)
    for row in rows:
        grouped[row["turn"]].append(row)
    return grouped


def _exchanges(
    questions: Sequence[Row], said: Sequence[Row], known: dict[str, str]
) -> tuple[list[Exchange], list[str]]:
    """Pair each answered question with its reply, and return what else was said.

    The pairing starts from the last, since the upgrade from format 1 kept only a turn's latest question.
    """
    rest = list(said)
    exchanges = []
    for asked in map(QuestionRecord.from_row, reversed(questions)):
        replies = [row for row in rest if row["state"] == "reply"]
        if asked.state is QuestionState.ANSWERED and replies:
            rest.remove(reply := replies[-1])
            author = reply["author"]
            exchanges.append(Exchange(asked, author, known.get(author, ""), reply["sent_at"]))
        else:
            exchanges.append(Exchange(asked))
    return exchanges[::-1], [Event.from_row(row).message.text for row in rest]


def _answer(turn: Row, lines: Sequence[Row]) -> str:
    """Where the posted text was not kept, the conversation has it without its sources."""
    if turn["ending"] in (None, "asked"):
        return ""
    return str(turn["answer"] or next((line["text"] for line in lines[-1:] if line["role"] == "team"), ""))
