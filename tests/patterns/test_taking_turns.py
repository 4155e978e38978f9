"""Relay, debate and handoffs: the patterns in which the group has no model of its own."""

from dataclasses import replace

from agents.seam import Failure
from tests.fakes.model import Fail, call
from tests.rig.scripts import relay

BROKEN = Fail(400)
TO_GROUP = call("group", task="Help", handoff=True)


async def test_a_relay_passes_on_each_result_with_its_marks_and_stops_at_a_failure(room):
    room.group("relay", "a, b, c, d")
    cast = await room.open(a="See [this](https://example.com/invented).", b="Second.", c=BROKEN)

    outcome = await room.say("Do it", to="group")

    assert "unverified link" in cast.seen_by("b")[0].asked
    assert isinstance(outcome, Failure)
    assert outcome.text.startswith("c did not finish.")
    assert outcome.text.endswith("Second.")


async def test_debaters_hear_each_other_and_the_judge_hears_all(room):
    room.group("debate", keys="options:\n  judge: a")
    cast = await room.open(b=["Tabs.", "Still tabs."], c=["Spaces.", "Still spaces."], a="Spaces win.")

    assert (await room.say("Tabs or spaces?", to="group")).text == "Spaces win."
    assert cast.order == ["b", "c", "b", "c", "a"]
    assert "Tabs." in cast.seen_by("c")[0].asked
    assert all(
        said in cast.calls[-1][1].asked for said in ("Tabs.", "Spaces.", "Still tabs.", "Still spaces.")
    )


async def test_a_verdict_says_which_side_was_never_heard(room):
    room.group("debate")
    await room.open(a="Tabs.", b=BROKEN, c="Tabs win.")

    assert (await room.say("Which?", to="group")).text == "Tabs win.\n\nNot heard, because of a failure: b."


async def test_without_a_judge_the_arguments_are_given(room):
    room.group("debate")
    await room.open(a="Tabs.", b="Spaces.", c=BROKEN)

    assert (await room.say("Which?", to="group")).text.endswith("Tabs.\n\nSpaces.")


async def test_the_active_member_keeps_the_follow_ups_until_it_hands_back(room):
    room.group("handoffs")
    cast = await room.open(
        orchestrator=[TO_GROUP, "A joke.", "Another."],
        a="**Handoff:** `b`\nThey were charged twice.",
        b=["Which invoice?", "Refunded.", "Handoff: back"],
    )

    assert (await room.say("Help")).text == "Which invoice?"
    assert "They were charged twice." in cast.seen_by("b")[0].asked
    assert (await room.say("The last one")).text == "Refunded."
    assert (await room.say("Tell me a joke")).text == "A joke."
    assert (await room.say("One more")).text == "Another."
    assert cast.order == ["orchestrator", "a", "b", "b", "b", "orchestrator", "orchestrator"]


async def test_members_cannot_play_ping_pong(room):
    room.group("handoffs", "a, b")
    cast = await room.open(a="Handoff: b", b="Handoff: a")

    assert "none of them took it" in (await room.say("Help", to="group")).text
    assert cast.order == ["a", "b", "b"]
    assert "Answer it yourself" in cast.calls[-1][1].asked


async def test_the_lead_and_the_group_cannot_play_ping_pong_either(room):
    room.group("handoffs")
    cast = await room.open(orchestrator=[TO_GROUP, relay], a="Handoff: back")

    assert "not for it" in (await room.say("Help", to="group")).text
    assert cast.order == ["a", "orchestrator", "a", "orchestrator"]


async def test_a_member_that_fails_gives_up_the_thread(room):
    room.group("handoffs")
    await room.open(a=["Hello.", BROKEN], orchestrator="I am back.")
    await room.say("Help", to="group")

    assert isinstance(await room.say("More"), Failure)
    assert (await room.say("Anyone?")).text == "I am back."


async def test_without_follow_ups_the_next_message_goes_to_the_lead(room):
    room.group("handoffs", keys="options:\n  follow_ups: false")
    await room.open(a="Hello.", orchestrator="The lead.")
    await room.say("Help", to="group")

    assert (await room.say("More")).text == "The lead."


async def test_a_group_that_leads_its_channel_has_nobody_to_hand_back_to(room):
    room.group("handoffs", keys="channels: [C1]")
    room.turn = replace(room.turn, channel="slack:T1:C1")
    cast = await room.open(a=["Handoff: back", "Then I will."])

    assert (await room.say("Help")).text == "Then I will."
    assert "- back:" not in cast.calls[0][1].asked
