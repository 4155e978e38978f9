"""What a trace has beyond tools and tasks, and what a deletion takes out of it."""

from tests.fakes.model import call
from tests.patterns.scripts import PASS, STAGES, Cast, reject, search
from tests.rig.deployment import eventually


async def test_verdicts_and_silence_are_recorded_and_a_deleted_request_is_not_kept(crew, chat, model, tavily):
    tavily.script = search
    lead = [call("report", task="Heat pumps", handoff=True), call("stay_silent", note="only thanks")]
    stages = STAGES | {"report_reviewer": [reject("Too short"), PASS]}
    model.script = Cast(crew.folder / "souls", orchestrator=lead, **stages)
    await crew.start()
    request = await chat.say("A report, password hunter2", mention=True)
    await crew.answer(request)
    await chat.edit(request, "A report, password hunter3", mention=True)
    await chat.say("thanks", thread=request.thread)
    await eventually(lambda: crew.sql("SELECT 1 FROM crew_turns WHERE ending = 'silent'"))
    await chat.delete(request)
    await crew.decided(4)

    shown = (await crew.cli("threads", "show", chat.permalink(request))).out

    for part in ("> [deleted]", "report-planner used Plan", "sent back: Too short", '"note": "only thanks"'):
        assert part in shown
    assert shown.count("report-reviewer used Verdict") == 2
    assert "hunter" not in str(crew.sql("SELECT * FROM crew_messages"))
