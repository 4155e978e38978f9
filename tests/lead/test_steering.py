"""What the person adds while the team works: it is applied once, and can call the work off in any words."""

import pytest

from agents.seam import Progress
from tests.fakes.model import call
from tests.patterns.scripts import STAGES, collect, plan, split, step, write

APPLIED = "has already applied it"
PATTERNS = {
    "relay": [],
    "debate": [],
    "handoffs": [],
    "router": [call("Route", member="a")],
    "supervisor": [step("a", "Look"), step("finish")],
    "workers": [split("Look", member="a")],
}


def steers(room, text, reply):
    """The person writes while a model is at this reply."""

    def script(request):
        if not room.turn.conversation.later:
            room.steer(text)
        return reply(request) if callable(reply) else reply

    return script


async def open_group(room, pattern, lead, member):
    room.group(pattern)
    return await room.open(orchestrator=lead, group=PATTERNS[pattern], a=member, b=member, c=member)


@pytest.mark.parametrize("in_time", [True, False])
async def test_the_lead_is_told_only_of_steering_that_the_specialist_read(room, in_time):
    searching = call("web_search", query="Norway")
    steps = [steers(room, "EU only", searching), "Cheap."] if in_time else [steers(room, "EU only", "Cheap.")]
    cast = await room.open(orchestrator=[call("researcher", task="Look"), "Cheap."], researcher=steps)

    answer = await room.say("Compare")

    last = cast.calls[-1][1]
    assert last.asked == "Ada: EU only"
    assert ("researcher read “EU only”" in last.text) == in_time
    assert not answer.stopped


@pytest.mark.parametrize("pattern", PATTERNS)
async def test_the_lead_is_told_that_a_group_applied_it(room, pattern):
    def member(request):
        return "Cheap." if "EU only" in request.text else steers(room, "EU only", collect)(request)

    cast = await open_group(room, pattern, [call("group", task="Norway"), "Cheap."], member)

    await room.say("Compare")

    assert APPLIED in cast.calls[-1][1].text


async def test_a_report_that_took_in_steering_is_not_asked_for_again(room):
    def lead(request):
        return "Here it is." if APPLIED in request.text else call("report", task="Heat pumps", handoff=True)

    stages = STAGES | {"report_planner": plan("Norway"), "report_writer": steers(room, "EU only", write)}
    cast = await room.open(orchestrator=lead, **stages)

    assert (await room.say("A report on heat pumps")).said == "Here it is."
    assert cast.order.count("orchestrator") == 2
    shown = [event for event in room.events if isinstance(event, Progress)]
    assert not any("report-" in event.soul + event.text or "thinking" in event.text for event in shown)


@pytest.mark.parametrize(
    "reply", ["STOPPED: D'accord.", "**STOPPED:** D'accord.", "STOPPED : D'accord.", "D'accord."]
)
async def test_other_words_for_stop_end_the_specialist_and_then_the_lead(room, reply):
    cast = await room.open(
        orchestrator=[call("researcher", task="Look", handoff=True), reply],
        researcher=[steers(room, "arrête", call("web_search", query="Norway")), "STOPPED: Bon."],
    )

    answer = await room.say("Compare")

    assert (answer.text, answer.stopped) == ("D'accord.", True)
    assert all("STOPPED" in request.text for _, request in cast.calls[2:])


@pytest.mark.parametrize("pattern", PATTERNS)
async def test_a_group_that_leads_ends_when_one_member_is_called_off(room, pattern):
    def member(request):
        return (
            "STOPPED: Fine." if "never mind" in request.text else steers(room, "never mind", collect)(request)
        )

    cast = await open_group(room, pattern, [], member)

    answer = await room.say("Norway", to="group")

    assert (answer.said, answer.stopped) == ("Fine.", True)
    assert [name for name in cast.order if name != "group"] == ["a", "a"]


async def test_an_answer_that_only_begins_with_the_word_is_an_answer(room):
    await room.open(orchestrator="STOPPED: that is the state after a clean exit.")

    answer = await room.say("Which state follows RUNNING?")

    assert answer.text.startswith("STOPPED") and not answer.stopped
