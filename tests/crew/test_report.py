import pytest

from agents.patterns.report.article import page
from tests.fakes.model import call
from tests.patterns.scripts import STAGES, Cast, address, collect, fact, plan, search
from tests.rig.scripts import Held, on_both_platforms

TO_REPORT = call("report", task="How do heat pumps sell?", handoff=True)


@pytest.fixture
def cast(crew, model, tavily):
    tavily.script = search
    model.script = Cast(crew.folder / "souls", orchestrator=TO_REPORT, **STAGES)
    return model.script


async def attached(chat, thread, count=2):
    def files():
        return [(name, data.decode()) for post in chat.posts(thread) for name, data in post.files.items()]

    await chat.until(lambda: len(files()) >= count)
    return dict(files())


@on_both_platforms
async def test_a_report_arrives_as_a_summary_with_two_files_and_can_be_made_shorter(crew, chat, cast, tavily):
    await crew.start()

    summary = await crew.ask("A report on heat pumps, please")
    files = await attached(chat, summary.thread)

    assert "Sales are steady." in summary.text
    assert files["heat-pumps.md"].count("**Sources**") == 1
    assert address("France") in files["heat-pumps.md"]
    assert files["heat-pumps.html"] == page("Heat pumps", files["heat-pumps.md"])

    cast.update(report_planner=plan(kind="revise"), report_writer=f"# Heat pumps\n\n{fact('Norway')}")
    await chat.say("Make it shorter", thread=summary.thread)
    shorter = await attached(chat, summary.thread, 4)

    assert "France" not in shorter["heat-pumps.md"] + shorter["heat-pumps.html"]
    assert sorted(tavily.queries) == ["France", "Norway"]


@pytest.mark.parametrize("platform", ["discord"])
async def test_the_report_command_goes_straight_to_the_planner(crew, chat, cast):
    await crew.start()

    echo = await chat.command("report", "How do heat pumps sell?")

    assert set(await attached(chat, echo.thread)) == {"heat-pumps.md", "heat-pumps.html"}
    assert "orchestrator" not in cast.order


@on_both_platforms
async def test_a_message_sent_while_it_collects_changes_the_one_report(crew, chat, cast):
    held = Held(collect)
    cast.update(
        orchestrator=[TO_REPORT, "The report covers Italy too."],
        report_planner=lambda r: plan("Italy", kind="extend") if "Add Italy" in r.text else plan("Norway"),
        report_collector=held,
    )
    await crew.start()
    message = await chat.say("A report on heat pumps, please", mention=True)
    await chat.until(lambda: held.calls)

    await chat.say("Add Italy", thread=message.thread)
    await crew.stored(2)
    held.release()
    files = await attached(chat, message.thread)
    await crew.idle()

    assert address("Norway") in files["heat-pumps.md"]
    assert address("Italy") in files["heat-pumps.md"]
    assert cast.order.count("report-writer") == 1
    assert cast.order.count("orchestrator") == 2


@on_both_platforms
async def test_a_plan_waits_across_a_restart_for_its_button(crew, chat, cast, tavily):
    await crew.cli("souls", "new", "report")
    soul = crew.folder / "souls/report/SOUL.md"
    soul.write_text(soul.read_text().replace("approve_plan: false", "approve_plan: true"))
    await crew.start()

    question = await crew.ask("A report on heat pumps, please")
    assert "Norway" in question.text
    assert question.buttons == ["Approve", "Amend"]
    await crew.restart()
    assert not tavily.queries
    await chat.press(question, "Approve")

    assert address("Norway") in (await attached(chat, question.thread))["heat-pumps.md"]
    assert cast.order.count("report-planner") == 1
