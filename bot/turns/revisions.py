"""Keeps a conversation in step with the edits and deletions of its messages."""

from bot.database.interface import Row, Statement
from bot.store import lines, messages, turns
from bot.store.claim import ThreadClaim
from bot.store.messages import Event, MessageState, key_of
from bot.store.turns import Ending, TurnRecord, TurnState
from bot.turns.conversation import MessageReader

READ_BY_A_TURN = (MessageState.REQUEST, MessageState.JOINED, MessageState.REPLY)


async def edit(
    claim: ThreadClaim, reader: MessageReader, event: Event
) -> tuple[list[Statement], TurnRecord | None]:
    """Return the changes that an edit makes, and the turn that is at work on the earlier version."""
    message, key = event.message, key_of(event.message)
    stored = await _stored(claim, key)
    if not stored or Event.from_row(stored).message.edited_at > message.edited_at:
        return [], None
    changes = [messages.rewrite(message)]
    rows = await _lines_of(claim, key)
    for row in rows:
        line = await reader.read(claim, row["conversation"], row["id"], message)
        changes += lines.rewrite(row["conversation"], line)
    # Alert bots update their posts as things change, and another's words must not steer a turn.
    if stored["state"] not in READ_BY_A_TURN or message.from_bot:
        return changes, None
    readers = [claim.state.turn(row["turn"]) for row in rows]
    at_work = [
        turn
        for turn in readers
        if turn and turn.author == event.author and (turn.active or turn.state is TurnState.WAITING)
    ]
    return changes, at_work[-1] if at_work else None


async def now_asks(claim: ThreadClaim, event: Event) -> bool:
    """Say whether an edit added a mention to a message that silence had answered."""
    if not event.message.mentions_bot or event.message.from_bot:
        return False
    sql = "SELECT ending FROM crew_turns WHERE thread = ? AND request = ?"
    return [row["ending"] for row in await claim.rows(sql, claim.key, key_of(event.message))] == [
        Ending.SILENT
    ]


async def delete(claim: ThreadClaim, key: str) -> list[Statement]:
    """Take a message out of the conversation. The answer to it stays, as it does in the thread."""
    changes = [messages.mark_read(key)]
    for row in await _lines_of(claim, key):
        changes += lines.remove_line(row["conversation"], row["id"])
    for turn in claim.state.turns:
        if turn.request == key and turn.state is TurnState.FAILED:
            changes += turns.move(turn, TurnState.DONE)
    return changes


async def _stored(claim: ThreadClaim, key: str) -> Row | None:
    rows = await claim.rows("SELECT * FROM crew_messages WHERE key = ? AND state != 'erased'", key)
    return rows[0] if rows else None


async def _lines_of(claim: ThreadClaim, key: str) -> list[Row]:
    """A message is a line as a request, steering, context or a reply, and again for each retry."""
    return await claim.rows(
        "SELECT conversation, id, turn FROM crew_lines WHERE conversation = ? AND id IN ("
        "SELECT key FROM crew_turns WHERE thread = ? AND request = ? UNION VALUES (?), (?), (?)) ORDER BY number",
        claim.thread.conversation,
        claim.key,
        key,
        key,
        f"context-{key}",
        f"reply-{key}",
    )
