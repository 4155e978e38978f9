"""Where a turn has to stay silent, and what its silence does not settle."""

import logging

from bot.database.interface import Statement
from bot.store import lines, messages
from bot.store.claim import ThreadClaim
from bot.store.messages import Event, MessageState
from bot.store.turns import Ending, TurnRecord
from bot.turns.exit import Result

log = logging.getLogger(__name__)


async def apply(claim: ThreadClaim, turn: TurnRecord, result: Result) -> Result:
    """Return what a turn ends with."""
    if turn.needs_source and not result.sourced and result.ending not in (Ending.SILENT, Ending.STOPPED):
        log.info("the turn %s, and has no source to show, so it stays silent", result.ending)
        result = Result(Ending.SILENT)
    if result.ending is Ending.SILENT and turn.conversation:
        result.changes += await _reopen_mentions(claim, turn.key, turn.conversation)
    return result


async def _reopen_mentions(claim: ThreadClaim, turn: str, conversation: str) -> list[Statement]:
    """A mention always gets a post, so one that had joined a silent turn gets a turn of its own."""
    [rows] = await claim.run(messages.select(claim.key, MessageState.JOINED))
    changes: list[Statement] = []
    for event in [Event.from_row(row) for row in rows if row["turn"] == turn]:
        if event.message.mentions_bot:
            changes += messages.move(event.key, MessageState.JOINED, MessageState.NEW, turn)
            changes += lines.remove_line(conversation, event.key)
    return changes
