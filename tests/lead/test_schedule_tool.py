"""The lead lists, moves and cancels schedules."""

from dataclasses import replace

import pytest

from agents.evaluation.schedules import MemorySchedules
from agents.seam import UNTRUSTED, Timing
from tests.fakes.model import call


@pytest.fixture
def stored(room):
    schedules = MemorySchedules()
    schedules.keep("Brief us", Timing("America/New_York", "0 9 * * 1"))
    room.turn = replace(room.turn, schedules=schedules)
    return schedules.stored


async def test_each_deed_is_on_record_and_a_series_keeps_its_zone(room, stored):
    [name] = stored
    steps = [
        call("schedule", action="cancel", id="123456"),
        call("schedule", action="list"),
        call("schedule", action="move", id=f"`{name}`", cron="0 10 * * 1", at="", timezone=""),
        call("schedule", action="cancel", id=name),
    ]
    cast = await room.open(orchestrator=[*steps, "I have cancelled that schedule."])

    answer = await room.say("Move it. No, drop it.")

    refusal, listing, *_ = cast.calls[-1][1].results
    assert "no schedule with the id" in refusal and name in refusal
    assert f"{name}: Brief us (At 09:00, only on Monday, America/New_York time)" in listing
    moved = "Brief us (At 10:00, only on Monday, America/New_York time)"
    assert [(action.kind, action.text) for action in await room.turn.ledger.actions()] == [
        ("listed", "your schedules (1)"),
        ("rescheduled", moved),
        ("cancelled", moved),
    ]
    assert not stored and "unverified" not in answer.text


@pytest.mark.parametrize("action", ["move", "cancel"])
async def test_after_others_text_a_change_waits_for_the_person(room, stored, action):
    before = dict(stored)
    await room.turn.notes.put(UNTRUSTED, "1")
    await room.open(
        orchestrator=[call("schedule", action=action, id=next(iter(stored)), cron="* * * * *"), "Left."]
    )

    question = await room.say("Summarise that page")
    await room.reply(question, "Deny")

    assert question.approval and f"Shall I {action}" in question.text and "Brief us" in question.text
    assert stored == before
