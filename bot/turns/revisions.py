"""Keeps a conversation in step with the edits and deletions of its messages."""

from dataclasses import replace

from bot.database.interface import Row, Statement
from bot.store import lines, messages, turns
from bot.store.claim import ThreadClaim
from bot.store.messages import Event, MessageState, copy_key, key_of
from bot.store.turns import Ending, TurnRecord, TurnState
from bot.turns.conversation import MessageReader

READ_BY_A_TURN = (MessageState.REQUEST, MessageState.JOINED, MessageState.REPLY)


async def edit(
    claim: ThreadClaim, reader: MessageReader, event: Event
) -> tuple[list[Statement], TurnRecord | None]:
    """Return the changes that an edit makes, and the turn that is at work on the earlier version."""
    message = event.message
    stored = await _stored(claim, key_of(message))
    if not stored or (earlier := Event.from_row(stored).message).edited_at > message.edited_at:
        return [], None
    changes = [messages.rewrite(stored["key"], replace(message, place=earlier.place))]
    rows = await _lines_of(claim, stored["key"])
    for row in rows:
        line = await reader.read(claim, row["conversation"], row["id"], message)
        changes += lines.rewrite(row["conversation"], line)
    # Alert bots update their posts as things change, and another's words must not steer a turn.
    if message.from_bot:
        return changes, None
    if rows:
        changes.append(lines.forget_results(claim.thread.conversation))
    if stored["state"] not in READ_BY_A_TURN:
        return changes, None
    readers = [claim.state.turn(row["turn"]) for row in rows]
    at_work = [
        turn
        for turn in readers
        if turn and turn.author == event.author and (turn.active or turn.state is TurnState.WAITING)
    ]
    return changes, at_work[-1] if at_work else None


async def needs_answer(claim: ThreadClaim, event: Event) -> bool:
    """Say whether an edit gets a turn: it adds a mention after silence, or its turn answered without reading it."""
    message, key = event.message, key_of(event.message)
    if message.from_bot or any(turn.request == key for turn in claim.state.unfinished):
        return False
    answers, steered = await claim.run(
        ("SELECT ending FROM crew_turns WHERE thread = ? AND request = ?", claim.key, key),
        (
            "SELECT ending, cause FROM crew_turns WHERE key = (SELECT turn FROM crew_messages WHERE key = ?)",
            event.key,
        ),
    )
    if message.mentions_bot and [row["ending"] for row in answers or steered] == [Ending.SILENT]:
        return True
    return any(row["ending"] == Ending.ANSWERED and row["cause"] != "channel" for row in steered)


async def delete(claim: ThreadClaim, original: str) -> list[Statement]:
    """Take a message out of the conversation. The answer to it stays, as it does in the thread."""
    if not (stored := await _stored(claim, original)):
        return []
    key = stored["key"]
    changes = [messages.mark_read(key)]
    for row in await _lines_of(claim, key):
        changes += [
            *lines.remove_line(row["conversation"], row["id"]),
            lines.forget_results(row["conversation"]),
        ]
    for turn in claim.state.turns:
        if turn.request == key and turn.state is TurnState.FAILED:
            changes += turns.move(turn, TurnState.DONE)
    return changes


async def _stored(claim: ThreadClaim, key: str) -> Row | None:
    """Return the message, or this thread's copy of it."""
    sql = "SELECT * FROM crew_messages WHERE key IN (?, ?) AND thread = ?"
    rows = await claim.rows(sql, key, copy_key(key, claim.key), claim.key)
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
