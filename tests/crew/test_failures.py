import pytest

from tests.fakes.model import BreakOff, Fail, call
from tests.rig.scripts import Held, relay, team


@pytest.mark.parametrize(
    ("reply", "settings", "told"),
    [
        (Fail(500), {"THREADCREW_RETRY_SECONDS": 0}, "500"),
        (Fail(401), {}, "OPENAI_API_KEY"),
        (Held("Too late."), {"THREADCREW_MODEL_SECONDS": 1, "THREADCREW_RETRY_SECONDS": 0}, "time"),
        ("", {}, "empty"),
        (call("teleport", to="Mars"), {}, "kept calling tools"),
    ],
    ids=["error", "bad key", "time-out", "empty reply", "unknown tool for ever"],
)
async def test_a_failure_is_told_briefly_and_the_thread_works_afterwards(crew, model, reply, settings, told):
    model.script = reply if callable(reply) else lambda _: reply
    await crew.start(**settings)

    failure = await crew.ask("Hello")
    assert told in failure.text
    assert len(failure.text) < 300

    model.script = lambda _: "Back again."
    assert (await crew.ask("Hello?", thread=failure.thread)).text == "Back again."
    if isinstance(reply, Held):
        reply.release()


async def test_a_bad_key_is_tried_once_and_never_shown(crew, model):
    model.script = lambda _: Fail(401, message=f"Incorrect API key {crew.env['OPENAI_API_KEY']}")
    await crew.start()

    failure = await crew.ask("Hello")

    assert len(model.requests) == 1
    assert crew.env["OPENAI_API_KEY"] not in failure.text + crew.log


async def test_passing_model_faults_cost_only_time(crew, model):
    replies = iter([Fail(429, retry_after=0), Fail(503), BreakOff("Half an ans"), "A whole answer."])
    crew.constants["agents.models.backoff.FIRST_PAUSE"] = 0.01
    model.script = lambda _: next(replies)
    await crew.start()

    answer = await crew.ask("Hello")
    await crew.idle()

    assert crew.texts(answer.thread) == ["A whole answer."]


async def test_a_soul_falls_back_to_its_next_model(crew, model):
    crew.soul("orchestrator", "---\ndescription: Leads.\nfallbacks: [openai:spare]\n---\nTalk.")
    model.script = lambda request: "From the spare." if request.model == "spare" else Fail(402)
    await crew.start()

    assert (await crew.ask("Hello")).text == "From the spare."


async def test_an_endless_loop_of_different_calls_ends_at_the_step_limit(crew, model):
    crew.soul("digger", "---\ndescription: Digs.\ntools: [ls]\nmax_steps: 3\n---\nDig.")
    model.script = team(
        orchestrator=[call("digger", task="Dig", handoff=True), relay],
        other=lambda request: call("ls", path=f"/workspace/{len(request.messages)}"),
    )
    await crew.start()

    assert "digger kept calling tools" in (await crew.ask("Dig")).text
    assert sum("Dig." in request.system for request in model.requests) == 4


async def test_a_specialist_that_runs_out_of_time_is_handed_back(crew, model):
    crew.soul("slow", "---\ndescription: Ponders.\ntimeout: 1\n---\nPonder.")
    pondering = Held("Hm.")
    model.script = team(orchestrator=[call("slow", task="Think", handoff=True), relay], other=pondering)
    await crew.start()

    assert "slow reached its time limit of 1 seconds" in (await crew.ask("Think")).text
    pondering.release()


async def test_a_model_hears_of_wrong_arguments_and_unknown_tools(crew, model):
    model.script = team(orchestrator=[[call("coder", job="x"), call("teleport")], relay])
    await crew.start()

    await crew.ask("Hello")

    wrong, unknown = model.requests[-1].results
    assert "task" in wrong
    assert "no such tool" in unknown
    assert "researcher" in unknown


async def test_the_same_search_is_paid_for_once(crew, model, tavily):
    search = call("web_search", query="owls")
    model.script = team(
        orchestrator=call("researcher", task="Owls", handoff=True), researcher=[search, search, "None."]
    )
    await crew.start()

    await crew.ask("Owls?")

    assert tavily.queries == ["owls"]
    assert "already" in model.requests[-1].results[1]


async def test_a_prompt_that_is_too_long_is_squeezed_and_tried_again(crew, model):
    too_long = Fail(400, message="This model's maximum context length is 8192 tokens.")
    model.script = lambda request: too_long if len(request.text) > 15_000 else "Read."
    await crew.start()

    assert (await crew.ask("word " * 6000)).text == "Read."


async def test_with_no_sandbox_the_coder_is_told_and_nothing_runs(crew, model):
    proof = crew.folder / "ran"
    model.script = team(
        orchestrator=call("coder", task="Run", handoff=True),
        coder=[call("execute", command=f"touch {proof}"), relay],
    )
    await crew.start(THREADCREW_SANDBOX="none")

    assert "THREADCREW_SANDBOX" in (await crew.ask("Run it")).text
    assert not proof.exists()
