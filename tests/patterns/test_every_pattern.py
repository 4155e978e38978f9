"""What holds for every pattern, as the lead of a turn and inside another group that the orchestrator calls."""

import asyncio
from collections import Counter

import pytest

from agents.patterns import OPTIONS
from agents.seam import Answer, Failure, ModelUnavailable, OverBudget, Question
from tests.fakes.model import call
from tests.patterns.scripts import PASS, collect, plan, split, step
from tests.rig.deployment import eventually
from tests.rig.scripts import Held

SHAPES = {
    "supervisor": ("a, last", {"group": [step("a"), step("last"), step("finish"), "Merged. The end."]}),
    "router": ("a, last", {"group": call("Route", member="last")}),
    "workers": ("last", {"group": split("One part")}),
    "relay": ("a, last", {}),
    "handoffs": ("a, last", {"a": "Handoff: last"}),
    "debate": ("a, b, last", {}),
    "report": ("p, c, a, last, r", {"p": plan("Norway"), "c": collect, "r": PASS}),
}
every_pattern = pytest.mark.parametrize("pattern", OPTIONS)
every_place = pytest.mark.parametrize("place", ["lead", "member"])


async def start(room, pattern, place, last, **more):
    members, scripts = SHAPES[pattern]
    room.group(pattern, members)
    room.group("relay", "group", name="outer")
    target = "outer" if place == "member" else "group"
    defaults = {"a": "From a.", "b": "From b.", "orchestrator": call(target, task="Do it", handoff=True)}
    await room.open(**defaults | scripts | more, last=last)
    return asyncio.create_task(room.say("Do it", to="group" if place == "lead" else None))


@every_place
@every_pattern
async def test_a_stop_ends_the_call_in_flight_and_resuming_repeats_only_that_call(room, pattern, place):
    held = Held("The end.")
    turn = await start(room, pattern, place, held)
    await eventually(lambda: held.calls)
    finished = Counter(request.text for name, request in room.cast.calls if name != "last")

    turn.cancel()
    with pytest.raises(asyncio.CancelledError):
        await turn
    held.release()
    answer = await room.resume()

    assert isinstance(answer, Answer)
    assert "The end." in answer.text
    assert held.calls == 2
    made = Counter(request.text for _, request in room.cast.calls)
    assert {text: made[text] for text in finished} == finished


@every_place
@every_pattern
async def test_a_member_asks_the_person_and_goes_on_with_the_reply(room, pattern, place):
    last = [
        call("ask_user", question="Which colour?", options=["Red"]),
        lambda r: f"{r.results[0]}. The end.",
    ]
    question = await (await start(room, pattern, place, last))
    assert (question.text, question.options) == ("Which colour?", ("Red",))
    asked_after = len(room.cast.calls)

    answer = await room.reply(question, "Red")

    assert "The end." in answer.text
    assert room.cast.order[asked_after] == "last"
    assert room.cast.calls[asked_after][1].results == ["Red"]


@pytest.mark.parametrize("pattern", ["router", "relay", "handoffs", "debate"])
async def test_a_blocked_members_need_is_put_to_the_person(room, pattern):
    last = ["**Status:** blocked\n\nWhich file?", "The end."]
    question = await (await start(room, pattern, "member", last))
    assert question.text == "Which file?"

    assert (await room.reply(question, "sales.csv")).text == "The end."
    assert "sales.csv" in room.cast.seen_by("last")[1].asked


@pytest.mark.parametrize(
    ("pattern", "decider", "asking"),
    [
        ("supervisor", "group", step("ask", "Which year?")),
        ("router", "group", call("Route", question="Which year?")),
        ("workers", "group", call("Split", question="Which year?")),
        ("report", "p", call("Plan", ask="Which year?")),
    ],
)
async def test_a_group_that_cannot_decide_asks_the_person(room, pattern, decider, asking):
    then = SHAPES[pattern][1][decider]
    script = [asking, *(then if isinstance(then, list) else [then])]
    question = await (await start(room, pattern, "tool", "The end.", **{decider: script}))
    assert question.text == "Which year?"

    assert "The end." in (await room.reply(question, "The leap year")).text
    assert "The leap year" in room.cast.seen_by(decider)[1].asked
    assert "The leap year" in room.cast.seen_by("last")[0].asked


async def test_a_member_that_stays_blocked_is_given_up_after_three_questions(room):
    outcome = await (await start(room, "relay", "lead", "Status: blocked. Which file?"))
    for _ in range(3):
        assert isinstance(outcome, Question)
        outcome = await room.reply(outcome, "That one")

    assert isinstance(outcome, Failure)
    assert "From a." in outcome.text


@pytest.mark.parametrize("calls", [0, 2])
@every_pattern
async def test_a_spent_budget_is_named_and_no_more_calls_are_made(room, pattern, calls):
    async def check():
        if room.model.count >= calls:
            raise OverBudget("The cap for one turn is reached.")

    room.turn.budget.check = check
    outcome = await (await start(room, pattern, "lead", "The end."))

    assert room.model.count == calls
    assert (
        "The end." if calls == 2 and pattern not in ("supervisor", "debate", "report") else "cap for one turn"
    ) in outcome.text


@every_pattern
async def test_routes_are_logged_with_a_cause_and_no_words_of_a_model_or_a_person(room, pattern, caplog):
    caplog.set_level("INFO", "agents")
    await (await start(room, pattern, "lead", "The end."))

    routes = [line for line in caplog.messages if line.startswith("group routes to ")]
    assert routes
    assert all(line.partition(": ")[2] for line in routes)
    assert not any(words in caplog.text for words in ("secret", "Do it", "One part", "Norway"))


@pytest.mark.parametrize("calls", [0, 1])
@every_pattern
async def test_an_outage_passes_through_and_the_turn_goes_on_later(room, pattern, calls):
    async def check():
        if room.model.count >= calls:
            raise ModelUnavailable("The model is down.")

    room.turn.budget.check = check
    with pytest.raises(ModelUnavailable):
        await (await start(room, pattern, "lead", "The end."))

    del room.turn.budget.check
    assert "The end." in (await room.resume()).text
