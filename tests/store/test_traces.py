"""Turns' records, the search for threads, and votes, in both databases."""

from dataclasses import replace

import pytest

from agents.redaction import Redactor
from agents.seam import Source, Step
from bot.cli.output import Safe
from bot.cli.trace_view import trace_text
from bot.platforms.interface import Message, Place, Reaction
from bot.store import feedback, messages, names, thread_search, threads, turns
from bot.store.eraser import Eraser
from bot.store.ledger import StoredLedger
from bot.store.messages import EventKind, MessageState, key_of
from bot.store.thread_search import ThreadFilter, find_threads
from bot.store.threads import Thread, thread_key
from bot.store.traces import SUBJECT_CHARACTERS, StoredTrace, read_traces
from bot.store.turns import TurnKind
from bot.turns.trace import MOST_LINES, short_form

SECRET = "sk-a-long-secret-value"


async def answered(database, root, text, *, by="ada", at=100.0, channel="C", ending="answered"):
    """Store a finished turn, and return its record."""
    place = Place("slack", "T", channel, root)
    message = Message(f"{root}-{at}", place, by, text, at, mentions_bot=True)
    key = key_of(message)
    await database.run(
        threads.create(message),
        messages.add(message, EventKind.MESSAGE),
        *messages.move(key, MessageState.NEW, MessageState.REQUEST, key),
        turns.add(key, TurnKind.REQUEST, key),
        (
            "UPDATE crew_turns SET state = 'done', ending = ?, conversation = ? WHERE key = ?",
            ending,
            place.key,
            key,
        ),
        ("UPDATE crew_threads SET active_at = ? WHERE key = ?", at, thread_key(place)),
    )
    return await reread(database, thread_key(place), key)


async def reread(database, thread, turn):
    [trace] = await read_traces(database, thread, turn)
    return trace


def recorder(database, trace):
    return StoredTrace(database, Redactor({"A_TOKEN": SECRET}), trace.thread, trace.turn).record


class NoStorage:
    async def erase_thread(self, thread_id, *, memories): ...

    async def erase_person(self, person): ...


async def test_old_steps_still_show_and_a_cut_leaves_no_part_of_a_secret(database):
    trace = await answered(database, "1", "Go")
    old = (
        "INSERT INTO crew_steps (thread, turn, soul, tool, seconds, ok) VALUES (?, ?, 'coder', 'ls', 0.3, 1)"
    )
    await database.run(*[(old, trace.thread, trace.turn.key)] * 2)
    command = "echo \x1b[2J\n2026-01-01 forged\n".ljust(SUBJECT_CHARACTERS - 15, "x") + SECRET + "y" * 99
    step = Step("coder", "execute", 0, False, id="a", finished=False, subject=command)
    for each in (step, step, replace(step, finished=True, ok=True, result="exit 0")):
        await recorder(database, trace)(each)

    _, *lines = trace_text(await reread(database, trace.thread, trace.turn.key), Safe()).splitlines()

    assert lines[1:6] == [
        *["  coder used ls, 0.3 s"] * 2,
        "  coder used execute, 0.0 s:",
        "    | echo [2J",
        "    | 2026-01-01 forged",
    ]
    assert "x[secret]y" in lines[6]
    assert lines[7:] == ["    → exit 0"]


@pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
async def test_the_short_form_of_a_long_turn_is_short_and_keeps_its_end(database):
    trace = await answered(database, "1", "Go")
    for number in range(40):
        subject = f"`<!channel>` {number} " + "z" * 500
        await recorder(database, trace)(Step("coder", "execute", 0, True, id=str(number), subject=subject))

    text = short_form(await reread(database, trace.thread, trace.turn.key), "Last turn")

    lines = [line for line in text.splitlines() if line.startswith("- ")]
    assert (len(lines), lines[-4]) == (MOST_LINES, "- … 29 more steps")
    assert " 39 " in lines[-1]
    assert {line.count("`") for line in lines} == {0, 2}
    assert len(text) < 2000


async def test_threads_are_found_by_each_filter_across_pages(database, monkeypatch):
    monkeypatch.setattr(thread_search, "PAGE", 2)
    await answered(database, "1", "Die STRAßE ist ÖD", at=100)
    await answered(database, "1", "Again", by="bob", at=300, ending="failed")
    searched = await answered(database, "2", "100% sure", at=200, channel="D")
    await recorder(database, searched)(Step("researcher", "web_search", 0, True, id="a", subject="owl calls"))
    await answered(database, "3", "Third", by="bob", at=200)
    await answered(database, "4", "Fourth", at=200)

    async def found(**wanted):
        return sorted(
            each.thread.place.thread for each in await find_threads(database, ThreadFilter(**wanted), 9)
        )

    assert await found() == ["1", "2", "3", "4"]
    assert await found(start=200, end=300) == ["2", "3", "4"]
    assert await found(people=["slack:bob"]) == ["1", "3"]
    assert await found(people=["slack:bob"], outcomes=["answered"]) == ["3"]
    assert await found(channels=["slack:T:D"]) == ["2"]
    assert await found(words=["öd", "strasse", "again"]) == ["1"]
    assert await found(words=["%", "Owl calls"]) == ["2"]
    assert await found(words=["mentions_bot"]) == []


async def test_a_vote_that_overtakes_its_post_counts_and_a_moderator_can_clear_it(database):
    trace = await answered(database, "1", "Go")
    vote = Reaction("slack", "C", "post", "slack:bob", "👎")

    async def votes():
        return [
            each.good for answer in await feedback.rated_answers(database, 0, 2**40) for each in answer.votes
        ]

    await feedback.add_vote(database, vote)
    assert await database.rows("SELECT * FROM crew_votes") == []
    unposted = "INSERT INTO crew_outbox (key, thread, turn, number, text, buttons, file_name, file) VALUES "
    await database.rows(f"{unposted} ('k', 't', 't', 0, '', '', '', ?)", b"")
    for each in (vote, vote, replace(vote, post="a status")):
        await feedback.add_vote(database, each)
    await database.run(
        *feedback.note_post(Thread(trace.thread, trace.turn.message.place), trace.turn, "post"),
        feedback.remove_stray_votes(2**40),
    )
    assert (await votes(), len(await database.rows("SELECT * FROM crew_votes"))) == ([False], 1)

    await feedback.add_vote(database, replace(vote, emoji="👍"))
    assert await votes() == [True]
    await database.run(feedback.remove_votes(replace(vote, person="", emoji="👍")))
    assert await votes() == [False]
    await database.run(feedback.remove_votes(replace(vote, person="", emoji="")))
    assert await votes() == []


async def test_retention_takes_traces_votes_and_names_and_forgetting_reaches_others_threads(
    database, tmp_path
):
    old, recent = await answered(database, "1", "Old", by="cy"), await answered(database, "2", "New", at=900)
    for trace in (old, recent):
        await recorder(database, trace)(Step("coder", "task", 0, True, "task", "a", subject="Bob said plum"))
    await database.run(*feedback.note_post(Thread(old.thread, old.turn.message.place), old.turn, "post"))
    await feedback.add_vote(database, Reaction("slack", "C", "post", "slack:dee", "👍"))
    await database.run(*(names.set_name(f"slack:{name}", name) for name in ("ada", "cy", "dee")))
    await StoredLedger(database, recent.turn.conversation).add(Source("k", "u", "t", "plum", 0, "slack:bob"))
    eraser = Eraser(database, NoStorage(), tmp_path)

    assert await eraser.erase_idle_threads(500) == 1
    await eraser.erase_person("slack:bob", None)

    steps, votes, known = await database.run(
        *((f"SELECT * FROM crew_{t}",) for t in ("steps", "votes", "names"))
    )
    assert [(row["turn"], row["subject"]) for row in steps] == [(recent.turn.key, "")]
    assert (votes, [row["name"] for row in known]) == ([], ["ada"])
