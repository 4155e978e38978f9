"""A job from its first step to its last, with the real team in this process."""

from dataclasses import replace
from itertools import pairwise

import pytest

from agents.assembly import open_team
from agents.config import TeamConfig
from agents.graph.toolbox import Toolbox
from agents.models.config import ModelConfig
from agents.redaction import Redactor
from agents.sandbox import SandboxConfig
from agents.seam import ChatLine, ModelUnavailable
from agents.standalone import standalone_turn
from agents.storage.backends import in_memory
from agents.web.config import WebConfig
from tests.fakes.model import Fail, call
from tests.rig.scripts import relay, requests_of, soul_of, team

SUM = call("calculate", expression="1 + 1")
OUTAGE = Fail(503, retry_after=60)


@pytest.fixture
async def run(model, tmp_path):
    """Run a turn in a team that is opened anew each time, as it is after a restart."""
    for name, keys in {
        "group": "pattern: supervisor\nmembers: [helper]",
        "helper": "tools: [calculate]",
    }.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "SOUL.md").write_text(f"---\ndescription: Helps.\n{keys}\n---\nYou are {name}.")
    models = ModelConfig("openai:scripted", openai_url=model.url, context_tokens=40_000)
    sandbox = SandboxConfig(home=tmp_path / ".home", backend="none")
    config, storage = TeamConfig(tmp_path, models, WebConfig(), sandbox, Redactor({}), {}), in_memory()
    model.reasoning = "claude"

    async def run(turn):
        async with open_team(config, storage) as crew:
            return await crew.run(turn)

    return run


def assert_each_extends_the_last(requests):
    assert len(requests) > 1
    for earlier, later in pairwise(requests):
        sent = earlier.body["messages"]
        assert (later.body["messages"][: len(sent)], later.body["tools"]) == (sent, earlier.body["tools"])


async def test_memories_date_history_and_tools_stay_as_they_were_at_the_start(run, model, monkeypatch):
    model.script = team(
        orchestrator=[call("remember", fact="We like owls"), call("ask_user", question="Which?"), "Noted."]
    )
    turn = standalone_turn("thread", "Remember that we like owls")
    question = await run(turn)
    turn = replace(turn, started_at=turn.started_at + 86_400)
    turn.conversation.earlier.append(ChatLine("aside", "person", "Bob", "Meanwhile"))
    offered = Toolbox.offered
    monkeypatch.setattr(
        Toolbox, "offered", lambda box: {n: t for n, t in offered(box).items() if n != "coder"}
    )

    answer = await run(replace(turn, resumed=True, replies={question.id: "Barn owls"}))

    assert answer.said == "Noted."
    assert_each_extends_the_last(model.requests)
    model.script = lambda _: "Owls."
    await run(replace(turn, id="next"))
    before, after = model.requests[0], model.requests[-1]
    assert "Remembered" in after.text and "Meanwhile" in after.text
    assert after.system == before.system and "coder" not in after.tools


async def test_a_prompt_that_was_cut_short_stays_so(run, model):
    script = team(orchestrator=[SUM, call("calculate", expression="2 + 2"), "Read."])
    too_long = Fail(400, message="prompt is too long: 9000 tokens > 8192 maximum")
    model.script = lambda request: too_long if len(request.text) > 15_000 else script(request)

    assert (await run(standalone_turn("thread", "word " * 6000))).said == "Read."

    assert model.count == 4
    assert_each_extends_the_last(model.requests[1:])


@pytest.mark.parametrize("failing", ["orchestrator", "summariser", "group", "helper"])
async def test_an_outage_reaches_the_caller_and_the_turn_goes_on_where_it_was(run, model, failing):
    def decide(request):
        done = "Results so far" in request.asked
        return call(request.tools[0], next="finish" if done else "helper", task="Add", reason="Because")

    script = team(
        orchestrator=[call("group", task="Add"), relay],
        summariser="They talked.",
        other=lambda r: decide(r) if "You are group" in r.system else "Two." if r.results else SUM,
    )

    def is_failing(request):
        if failing == "helper":
            return "You are helper" in request.system and request.results
        return soul_of(request) == failing or f"You are {failing}" in request.system

    turn = replace(standalone_turn("thread", "Add"), may_wait=True)
    turn.conversation.earlier += [ChatLine(str(n), "person", "Bob", "Talk.") for n in range(70)]
    model.script = lambda request: OUTAGE if is_failing(request) else script(request)
    with pytest.raises(ModelUnavailable) as outage:
        await run(turn)
    assert outage.value.retry_after == 60

    model.script = script
    assert (await run(replace(turn, resumed=True))).said.startswith("Two.")
    assert len(requests_of(model, "summariser")) == (2 if failing == "summariser" else 1)
    assert model.count == 8
