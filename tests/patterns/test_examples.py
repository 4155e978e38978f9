import pytest

from agents.catalogue import read_souls
from agents.patterns import OPTIONS
from tests.fakes.model import call
from tests.patterns.scripts import EXAMPLES, STAGES, address, collect, split, step
from tests.rig.scripts import relay


def to(soul):
    return lambda request: call(soul, task=request.asked.partition(": ")[2], handoff=True)


@pytest.mark.parametrize("pattern", OPTIONS)
def test_each_pattern_has_an_example(pattern):
    own = [soul for soul in read_souls(EXAMPLES / pattern).values() if EXAMPLES in soul.folder.parents]
    assert [soul.pattern for soul in own if not soul.internal] == [pattern]


async def test_weather_and_maths_turn_25_celsius_into_77_fahrenheit(room):
    await room.open(
        EXAMPLES / "relay",
        orchestrator=to("forecast"),
        weather=[call("temperature", city="Lisbon"), relay],
        maths=[lambda request: call("to_fahrenheit", celsius=request.asked.split()[-2]), relay],
    )

    assert (await room.say("How warm is Lisbon, in Fahrenheit?")).text == "77 °F"
    assert room.cast.seen_by("maths")[0].asked.endswith("25 °C")


async def test_a_supervisor_has_code_researched_written_tested_and_mended(room):
    def code(body):
        return [
            call("write_file", file_path="leap.py", content=f"def leap(y): return {body}"),
            "Status: done",
        ]

    test = [call("execute", command="python -B -c 'from leap import leap; assert not leap(1900)'"), relay]
    order = ["researcher", "coder", "tester", "coder", "tester", "finish"]
    cast = await room.open(
        EXAMPLES / "supervisor",
        sandbox=None,
        orchestrator=to("project"),
        project=[*map(step, order), "The tests pass."],
        researcher="Centuries are leap years only when 400 divides them.",
        coder=[*code("y % 4 == 0"), *code("y % 4 == 0 and (y % 100 != 0 or y % 400 == 0)")],
        tester=test * 2,
    )

    answer = await room.say("Build a leap year check")

    assert "400 divides" in cast.seen_by("coder")[0].asked
    assert "AssertionError" in cast.seen_by("coder")[2].asked
    assert "exit 0" in answer.text
    assert "unverified" not in answer.text


async def test_a_router_is_nested_over_two_groups(room):
    cast = await room.open(
        EXAMPLES / "router",
        orchestrator=to("office"),
        office=call("Route", member="council"),
        drafter="We are closed on Friday, all day long.",
        editor="Closed on Friday.",
        optimist="More room.",
        pessimist="More rent.",
        chair="Stay.",
    )

    assert (await room.say("Announce that we close on Friday")).text == "Closed on Friday."
    assert (await room.say("Move or stay?")).text == "Stay."
    assert cast.order == [
        *["orchestrator", "drafter", "editor"],
        *["orchestrator", "office", "optimist", "pessimist", "chair"],
    ]


async def test_a_survey_merges_its_scouts_links(room):
    def merge(request):
        return "\n\n".join(line for line in request.asked.splitlines() if "sold" in line)

    survey = [split("Norway", "France", member="scout"), merge]
    await room.open(EXAMPLES / "workers", orchestrator=to("survey"), survey=survey, scout=collect)

    answer = await room.say("Compare Norway and France")

    assert address("Norway") in answer.text
    assert address("France") in answer.text
    assert "unverified" not in answer.text


async def test_a_help_desk_passes_a_person_on(room):
    scripts = {"reception": "Handoff: billing", "billing": ["Which invoice?", "Handoff: support"]}
    await room.open(EXAMPLES / "handoffs", orchestrator=[to("helpdesk")], support="Try a reset.", **scripts)

    assert (await room.say("I was charged twice")).text == "Which invoice?"
    assert (await room.say("I cannot sign in to see it")).text == "Try a reset."


async def test_a_design_review_has_two_rounds_under_its_house_rules(room):
    scripts = {"advocate": "Split.", "sceptic": "Do not.", "architect": "Try first."}
    cast = await room.open(EXAMPLES / "debate", orchestrator=to("design-review"), **scripts)

    assert (await room.say("Split the monolith?")).text == "Try first."
    assert cast.order[1:] == ["advocate", "sceptic"] * 2 + ["architect"]
    assert "under 200 words" in cast.seen_by("sceptic")[0].asked


async def test_due_diligence_pauses_at_its_plan_and_its_draft(room):
    cast = await room.open(EXAMPLES / "report", orchestrator=to("due-diligence"), **STAGES)

    plan = await room.say("Check heat pumps")
    draft = await room.reply(plan, "Approve")
    assert not room.files
    await room.reply(draft, "Approve")

    assert "five years" in cast.seen_by("report-writer")[0].asked
    assert address("France") in room.files["article/heat-pumps.md"]
