"""Erases the copies of chat messages that searches and mentions left in conversations."""

import json
from collections.abc import Sequence

from bot.database.interface import Queries, Row, Statement, digest, marks
from bot.store.lines import PASSAGES, forget_results, remove_line

ORIGINS = "chat-origins"
"""The note that lists the channels that a conversation has drawn on."""
NEARBY_LINE = "nearby-"
"""Starts the id of a line that was said before a mention."""
DREW_ON_IT = "conversation IN (SELECT conversation FROM crew_notes WHERE key = ? AND text LIKE ?)"


def _origin(channel: str) -> tuple[str, str]:
    return ORIGINS, f"%{json.dumps(channel)}%"


async def nearby_lines(database: Queries, channel: str, message_ids: Sequence[str]) -> list[Row]:
    """Return the lines that mentions have made of these messages."""
    line_ids = [NEARBY_LINE + each for each in message_ids]
    sql = f"SELECT * FROM crew_lines WHERE {DREW_ON_IT} AND id IN ({marks(line_ids)})"
    return await database.rows(sql, *_origin(channel), *line_ids)


def erase_line(row: Row) -> list[Statement]:
    return [*remove_line(row["conversation"], row["id"]), forget_results(row["conversation"])]


async def erase_copies(database: Queries, rows: Sequence[Row]) -> None:
    """Take some rows of the index, all of one channel. What a model wrote of them in an answer stays."""
    messages = [json.loads(row["message"]) for row in rows]
    if not messages:
        return
    channel = messages[0]["channel"]
    subjects = [digest(message["permalink"]) for message in messages]
    sources = await database.rows(
        "SELECT conversation, entry FROM crew_ledger "
        f"WHERE {DREW_ON_IT} AND kind = 'Source' AND subject IN ({marks(subjects)})",
        *_origin(channel),
        *subjects,
    )
    nearby = await nearby_lines(database, channel, [message["id"] for message in messages])
    changes = [statement for line in nearby for statement in erase_line(line)]
    changes += [statement for source in sources for statement in _erase_source(source)]
    if changes:
        await database.run(*changes)


def _erase_source(row: Row) -> list[Statement]:
    """A message is in the ledger under each of its links, and all those entries name its permalink."""
    permalink = json.dumps(json.loads(row["entry"])["url"], ensure_ascii=False)
    return [
        (
            "DELETE FROM crew_ledger WHERE conversation = ? AND kind = 'Source' AND entry LIKE ?",
            row["conversation"],
            f'%"url": {permalink}%',
        ),
        (
            "DELETE FROM crew_notes WHERE conversation = ? AND (key = ? OR key LIKE ?)",
            row["conversation"],
            PASSAGES,
            "results:%",
        ),
        # The reason for a send-back quotes the closest passage of a source.
        (
            "UPDATE crew_steps SET subject = '' WHERE kind = 'send-back' "
            "AND turn IN (SELECT key FROM crew_turns WHERE conversation = ?)",
            row["conversation"],
        ),
    ]
