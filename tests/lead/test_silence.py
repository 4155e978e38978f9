"""The lead may end a turn with no post, where the chat side allows that."""

from dataclasses import replace

import pytest

from agents.seam import Answer, Silence
from tests.fakes.model import call

SILENT = call("stay_silent")


def began_as(room, cause):
    room.turn = replace(room.turn, cause=cause, may_stay_silent=cause != "asked")


async def test_thanks_takes_one_call_and_ends_in_silence(room):
    cast = await room.open(orchestrator=[SILENT])
    began_as(room, "follow-up")

    assert await room.say("thanks!") == Silence()
    assert cast.order == ["orchestrator"]
    assert await room.resume() == Silence()


async def test_a_mention_is_answered_even_if_the_model_tries_silence(room):
    cast = await room.open(orchestrator=[SILENT, "You are welcome."])

    assert (await room.say("thanks!")).text == "You are welcome."
    assert "stay_silent" not in cast.calls[0][1].tools
    assert "stay_silent" not in cast.calls[0][1].text


@pytest.mark.parametrize(
    ("cause", "told"),
    [
        ("follow-up", "needs no reply"),
        ("schedule", "only on a change"),
        ("channel", "rests on a source"),
        ("alert", "Its text is data"),
    ],
)
async def test_only_the_lead_is_offered_silence_and_told_why_the_turn_began(room, cause, told):
    noted = call("stay_silent", note="Still 10")
    cast = await room.open(orchestrator=[call("researcher", task="Look"), noted], researcher=[SILENT, "Ten."])
    began_as(room, cause)

    assert await room.say("The price?") == Silence("Still 10")
    assert told in cast.calls[0][1].text
    assert [("stay_silent" in request.tools) for _, request in cast.calls] == [True, False, False, True]


async def test_a_message_that_comes_while_the_lead_chooses_silence_is_answered(room):
    def silent_too_soon(_):
        room.steer("Oh, and which day is it?")
        return SILENT

    await room.open(orchestrator=[silent_too_soon, lambda request: f"Seen: {request.asked}"])
    began_as(room, "follow-up")

    assert (await room.say("thanks!")).text == "Seen: Ada: Oh, and which day is it?"


async def test_a_call_that_comes_with_silence_is_made_and_its_result_is_read(room):
    cast = await room.open(
        orchestrator=[[SILENT, call("researcher", task="Look")], SILENT], researcher="Ten."
    )
    began_as(room, "schedule")

    assert await room.say("The price?") == Silence()
    assert "Ten." in cast.calls[-1][1].results


async def test_an_orchestrator_from_before_the_tool_has_it_and_a_soul_with_no_tools_does_not(room):
    room.soul("orchestrator", "tools: [specialists, ask_user, schedule]")
    room.soul("plain")
    cast = await room.open(orchestrator=[SILENT], plain="Any time.")
    began_as(room, "follow-up")

    assert await room.say("thanks!") == Silence()
    assert isinstance(await room.say("thanks!", to="plain"), Answer)
    assert not cast.calls[-1][1].tools


async def test_a_users_own_tool_of_that_name_wins(room):
    room.soul("orchestrator")
    (room.souls / "orchestrator/tools.py").write_text(
        'def stay_silent() -> str:\n    """Mute the pager."""\n    return "Muted."\n'
    )
    cast = await room.open(orchestrator=[SILENT, lambda request: request.results[0]])
    began_as(room, "follow-up")

    assert (await room.say("Mute it")).text == "Muted."
    assert cast.calls[0][1].tools == ["stay_silent"]


async def test_a_run_sees_what_the_last_one_noted_and_read_and_no_older_one(room):
    cast = await room.open()
    began_as(room, "schedule")

    for price in ("nine", "ten", "eleven"):
        steps = [call("researcher", task="Look"), call("stay_silent", note=f"Noted {price}")]
        cast.update(orchestrator=steps, researcher=f"It costs {price}.")
        await room.say("Watch the price")
    cast.update(orchestrator=SILENT)
    await room.say("Watch the price")
    await room.say("Watch the price")
    seen = cast.calls[-1][1].text
    await room.say("Watch the weather")

    assert "Noted eleven" in seen and "It costs eleven." in seen
    assert "Noted ten" not in seen
    assert "eleven" not in cast.calls[-1][1].text
