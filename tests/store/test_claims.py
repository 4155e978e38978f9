"""A thread has one owner, and only the owner changes it."""

import pytest

from agents.seam import Source
from bot.platforms.interface import Message, Place
from bot.store import messages, threads, turns
from bot.store.claim import ClaimLost, ThreadClaim, read_state
from bot.store.files import StoredFiles
from bot.store.ledger import StoredLedger
from bot.store.lines import StoredNotes
from bot.store.messages import EventKind, MessageState, key_of
from bot.store.turns import TurnKind, TurnState

PLACE = Place("slack", "T", "C", "1")
THREAD = threads.thread_key(PLACE)


async def hear(database, id):
    message = Message(id, PLACE, "ada", "Hello", float(id), mentions_bot=True)
    await database.run(
        threads.create(message), threads.note_arrival(THREAD), messages.add(message, EventKind.MESSAGE)
    )
    return key_of(message)


@pytest.fixture
async def claim(database):
    """Worker `one` owns the thread, which has a queued turn."""
    await database.run(
        *(("INSERT INTO crew_workers VALUES (?, 0, 'alive')", name) for name in ("one", "two"))
    )
    key, claim = await hear(database, "1"), ThreadClaim(database, THREAD, "one")
    assert await claim.take()
    await claim.change(
        *messages.move(key, MessageState.NEW, MessageState.REQUEST), turns.add(key, TurnKind.REQUEST, key)
    )
    return claim


async def test_a_worker_that_was_replaced_changes_nothing(database, claim):
    successor = ThreadClaim(database, THREAD, "two")
    assert not await successor.take()
    await database.rows("DELETE FROM crew_workers WHERE id = 'one'")
    assert await successor.take()

    for attempt in [
        lambda: claim.change(*turns.move(claim.state.turns[0], TurnState.SENDING)),
        lambda: StoredNotes(claim, "c").put("key", "text"),
        lambda: StoredFiles(claim, "c").save({"a.txt": b"a"}),
        lambda: StoredLedger(claim, "c").add(Source("k", "u", "t", "text", 0)),
        claim.confirm,
        claim.refresh,
    ]:
        with pytest.raises(ClaimLost):
            await attempt()

    assert not await claim.release(None, "")
    assert await read_state(database, THREAD) == successor.state
    assert not await StoredFiles(database, "c").listing()
    assert not await StoredNotes(database, "c").get("key")
    assert not await StoredLedger(database, "c").latest_sources()


async def test_a_change_from_a_state_that_has_passed_is_undone_whole(claim):
    [queued] = claim.state.turns
    await claim.change(*turns.move(queued, TurnState.RUNNING))

    await claim.change(threads.set_partner(THREAD, "nobody"), *turns.move(queued, TurnState.SENDING))

    assert (claim.state.turns[0].state, claim.thread.partner) == (TurnState.RUNNING, "")


async def test_a_thread_is_not_let_go_while_it_has_an_unseen_event(database, claim):
    await hear(database, "2")
    assert not await claim.release(None, "")

    assert await claim.take()
    assert [event.message.id for event in claim.state.events] == ["2"]
    assert await claim.release(None, "")


@pytest.mark.parametrize(
    ("running", "strikes", "cleared"),
    [
        ([], [], True),
        ([0], [2], True),
        ([2], [2], False),
        ([2, 1, 0], [1, 0, 0], False),
        ([11, 11], [0, 0], True),
    ],
)
async def test_a_crash_blames_a_lone_turn_or_suspect_and_clears_those_it_came_without(
    database, running, strikes, cleared
):
    """`running` has the earlier crashes of each running turn."""
    insert = (
        "INSERT INTO crew_turns (key, thread, author, sent_at, kind, request, state, worker, crashes, strikes) "
        "VALUES (?, '', '', 0, 'request', '', ?, ?, ?, ?)"
    )
    await database.run(
        *((insert, str(n), "running", "one", crashes, 0) for n, crashes in enumerate(running)),
        (insert, "delayed", "delayed", None, 5, 4),
    )

    await database.run(*turns.count_crash("one"))

    rows = await database.rows("SELECT strikes FROM crew_turns ORDER BY key")
    assert [row["strikes"] for row in rows] == [*strikes, 0 if cleared else 4]
