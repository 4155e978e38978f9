"""What is not the model's doing is an error, and never a score."""

import asyncio
from dataclasses import replace

import pytest

from agents.seam import SetupError
from tests.fakes.model import Fail, FakeModel, call
from tests.rig.scripts import Held, relay, team


async def test_a_model_that_cannot_be_reached(operator):
    async with FakeModel() as gone:
        operator.models = replace(operator.models, openai_url=gone.url)
    with pytest.raises(SetupError, match=r"no score\. The model `openai:fake` cannot be reached"):
        await operator.evaluate("routing/greeting", "memory/pet")
    assert not operator.results


async def test_a_specialists_model_that_is_refused_though_the_lead_answers(operator, model):
    operator.add_soul("researcher", "description: Searches.\nmodel: openai:other")
    model.script = team(orchestrator=[call("researcher", task="Look."), "Sorry."], other=Fail(401))
    with pytest.raises(SetupError, match="`openai:other` refused the API key"):
        await operator.evaluate("citations/rumour")


async def test_a_fault_that_passes_fails_no_case(operator, model):
    operator.models, replies = replace(operator.models, patience=60), [Fail(503), "Hello!"]
    model.script = lambda _: replies.pop(0)
    assert await operator.evaluate("routing/greeting") == {}


async def test_a_model_that_never_replies(operator, model):
    model.script = Held("Hello!")
    with pytest.raises(SetupError, match="has not replied once"):
        await operator.evaluate("routing/greeting", seconds=0.2)


async def test_a_case_that_runs_out_of_time_fails_and_the_run_goes_on(operator, model):
    model.script = lambda request: asyncio.Event().wait() if "Thanks" in request.asked else "Hello!"

    failed = await operator.evaluate(
        "routing/greeting", "routing/thanks", "routing/goodbye", seconds=1.5, concurrency=1
    )

    assert failed == {"routing/thanks": "timed out after 1.5 s"}
    assert [result.verdict for result in operator.results] == ["passed", "timed out", "passed"]


async def test_no_call_starts_once_the_tokens_are_used_up(operator, model):
    model.tokens = (90, 10)
    with pytest.raises(SetupError, match=r"200 tokens\. Raise --max-tokens"):
        await operator.evaluate(
            "routing/greeting", "routing/thanks", "routing/news", tokens=200, concurrency=1
        )
    assert model.count == len(operator.results) == 2


async def test_code_cases_with_no_sandbox_are_refused_before_a_token_is_spent(operator, model):
    with pytest.raises(SetupError, match=r"need a working sandbox.*THREADCREW_SANDBOX=none"):
        await operator.evaluate("routing/greeting", "code/clamp", sandbox="none")
    assert not model.count


async def test_only_the_fixed_pages_can_be_read(operator, model):
    model.script = team(
        orchestrator=call("researcher", task="Look.", handoff=True),
        researcher=[[call("read_page", url=model.origin), call("web_search", query="zebras")], relay],
    )
    await operator.evaluate("citations/rumour")
    assert model.requests[-1].results == [
        "The site answered HTTP 404. Try another source.",
        "Nothing was found. Try other words.",
    ]
