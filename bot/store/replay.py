"""What a turn had before it: the conversation so far, and what it had read. An evaluation case is made of this."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from agents.seam import Source
from bot.database.interface import Queries
from bot.store.lines import Line
from bot.store.turns import TurnRecord

MOST_LINES = 40
MOST_SOURCES = 40


@dataclass(frozen=True)
class TurnInput:
    earlier: Sequence[Line]
    own: Sequence[Line]
    """The request, and what people added or replied while the turn ran."""
    said: str
    """Its answer without the runtime's additions."""
    sources: Sequence[Source]
    """For each address, the most that was retrieved of it."""


async def input_of(database: Queries, turn: TurnRecord) -> TurnInput:
    first = "SELECT min(number) FROM crew_lines WHERE turn = ?"
    earlier, own, entries = await database.run(
        (
            f"SELECT * FROM crew_lines WHERE conversation = ? AND number < ({first}) "
            f"ORDER BY number DESC LIMIT {MOST_LINES}",
            turn.conversation,
            turn.key,
        ),
        ("SELECT * FROM crew_lines WHERE turn = ? ORDER BY number", turn.key),
        (
            "SELECT entry FROM crew_ledger WHERE conversation = ? AND kind = 'Source' ORDER BY number DESC",
            turn.conversation,
        ),
    )
    fullest: dict[str, Source] = {}
    for source in (Source(**json.loads(row["entry"])) for row in entries):
        known = fullest.get(source.url)
        if source.retrieved_at <= (turn.finished_at or 0) and (
            not known or len(known.text) < len(source.text)
        ):
            fullest[source.url] = source
    sources = list(fullest.values())[:MOST_SOURCES]
    asked = [Line.from_row(row) for row in own if row["role"] == "person"]
    said = next((row["text"] for row in reversed(own) if row["role"] == "team"), "")
    return TurnInput([*map(Line.from_row, reversed(earlier))], asked, said, sources[::-1])
