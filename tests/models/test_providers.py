"""What holds on every provider's wire."""

import asyncio

import pytest
from langchain_core.messages import HumanMessage

from agents.models import client
from agents.models.config import KEY_SETTINGS
from agents.models.errors import ModelFailed, TooLong
from agents.models.messages import IMAGE_NOTE
from agents.models.text import CUT_OFF
from tests.fakes.model import BreakOff, Fail, Raw, Reply, Stall, call
from tests.models.samples import WIRES, picture_block, results_of
from tests.rig.deployment import eventually

pytestmark = pytest.mark.parametrize("provider", WIRES)


async def test_an_answer_comes_back_and_is_paid_for(soul, model):
    model.tokens = 120, 7
    soul.hears("Hello, Ada. " * 9 + "Bye.")
    reply = await soul.ask(temperature=0.5)

    assert reply.content == "Hello, Ada. " * 9 + "Bye."
    [request], [usage] = model.requests, soul.turn.budget.calls
    assert (request.model, request.system, request.asked) == ("main", "Be brief.", "Hi")
    assert request.body.get("options", request.body)["temperature"] == 0.5
    assert (
        request.headers.get("x-api-key") == soul.key
        or request.headers["authorization"] == f"Bearer {soul.key}"
    )
    assert request.body["stream"] is True
    limits = request.body.get("options", request.body)
    assert [limits[key] for key in ("max_tokens", "max_output_tokens", "num_predict") if key in limits] == [
        16384
    ]
    assert (usage.soul, usage.model) == ("researcher", f"{soul.provider}:main")
    assert (usage.input_tokens, usage.output_tokens) == (120, 7)
    assert all(reply.content.startswith(preview) for preview in soul.previews)
    assert len(set(soul.previews)) >= 2


async def test_the_cost_is_charged_where_the_wire_format_has_one(soul, provider):
    await soul.ask()
    [usage] = soul.turn.budget.calls
    assert (usage.cost, usage.estimated) == (0.001 if provider in ("openrouter", "openai") else None, False)


async def test_a_cost_that_is_not_reported_is_estimated(soul, model):
    model.tokens, model.cost = (100_000, 10_000), None
    name = {"openrouter": "openai/gpt-4o", "anthropic": "claude-haiku-4-5"}.get(soul.provider, "gpt-4o")
    await soul.ask(names=[f"{soul.provider}:{name}"])
    [usage] = soul.turn.budget.calls
    # The makers' prices for a million tokens in and out: $2.50 and $10, and $1 and $5.
    expected = {"ollama": None, "anthropic": 0.15}.get(soul.provider, 0.35)
    assert (usage.cost, usage.estimated) == (expected, expected is not None)


@pytest.mark.parametrize("ending", ["stopped", "broken off"])
async def test_an_unfinished_reply_is_charged_and_its_connection_closed(soul, model, ending):
    soul.configure(patience=0, timeout=60)
    soul.hears((BreakOff if ending == "broken off" else Stall)("word " * 80))
    soul.models.prepare([None])
    asking = asyncio.create_task(soul.ask(HumanMessage("text " * 800), tools=()))
    await eventually(lambda: soul.previews)
    if ending == "stopped":
        asking.cancel()

    with pytest.raises(asyncio.CancelledError if ending == "stopped" else ModelFailed):
        await asking

    await eventually(lambda: not model.stalled)
    [usage] = soul.turn.budget.calls
    assert 900 < usage.input_tokens < 1100 and 10 <= usage.output_tokens <= 100


async def test_a_refused_request_is_not_charged(soul):
    soul.hears(Fail(429, retry_after=client.LONGEST_WAIT + 1))
    with pytest.raises(ModelFailed, match="rate limit"):
        await soul.ask()
    assert soul.turn.budget.calls == []


async def test_tokens_are_estimated_where_the_server_counts_none(soul, model):
    model.tokens = False
    soul.hears("word " * 80)
    await soul.ask(HumanMessage("text " * 800), tools=())
    [usage] = soul.turn.budget.calls
    assert 900 < usage.input_tokens < 1100 and 90 < usage.output_tokens < 120 and usage.cost is None


async def test_two_calls_and_their_results_make_the_round_trip(soul, model):
    soul.hears(
        [call("web_search", query="a"), call("write_file", file_path="b", content='{"n": 1}')], "Done."
    )
    first = await soul.ask()
    assert [made["args"] for made in first.tool_calls] == [
        {"query": "a"},
        {"file_path": "b", "content": '{"n": 1}'},
    ]

    assert (await soul.ask(HumanMessage("Hi"), first, *results_of(first))).content == "Done."
    assert model.requests[0].tools == ["web_search", "write_file", "clear_cache"]
    assert [request.results for request in model.requests] == [[], ["web_search", "write_file"]]


@pytest.mark.parametrize(
    "fault",
    [
        Fail(429, retry_after=0),
        Fail(503),
        BreakOff("The first half of an answer, long enough to come in pieces"),
        Raw("<html>Bad gateway</html>", content_type="text/html"),
        Raw({"error": {"code": 502, "message": "Upstream error"}}),
        Raw({"choices": []}),
        Raw('data: {"choices": [{"delta": {"content": "Half"}}]}\n\n', content_type="text/event-stream"),
        Reply("Half", finish="error"),
        "",
        "<think>Hmm.</think>",
    ],
    ids=lambda fault: repr(fault)[:30],
)
async def test_a_passing_fault_costs_only_time(soul, model, fault):
    soul.hears(fault, fault, "The whole answer.")
    assert (await soul.ask()).content == "The whole answer."
    assert model.count == 3


async def test_a_model_that_hangs_is_asked_again(soul, model):
    soul.configure(timeout=0.3)
    soul.models.prepare([None])
    model.script = lambda _: asyncio.Event().wait() if model.count == 1 else "At last."
    assert (await soul.ask()).content == "At last."
    assert len(soul.turn.budget.calls) >= 2


async def test_a_bad_key_is_reported_once_and_not_shown(soul, model, caplog):
    soul.hears(Fail(401, message=f"Incorrect key {soul.key}"))
    with pytest.raises(ModelFailed, match=KEY_SETTINGS[soul.provider]) as failure:
        await soul.ask()
    assert model.count == 1
    assert soul.key not in str(failure.value) + caplog.text


async def test_tool_calls_can_be_forbidden(soul, model):
    await soul.ask(tool_choice="none")
    [request] = model.requests
    assert request.body.get("tool_choice") in ("none", {"type": "none"}) or not request.tools


async def test_an_overflow_is_told_apart(soul):
    soul.hears(Fail(400, message="This model's maximum context length is 8192 tokens."))
    with pytest.raises(TooLong):
        await soul.ask()


async def test_a_reply_cut_by_the_length_limit_says_so_outside_its_code(soul):
    soul.hears(Reply("Here:\n```python\nprint(", finish="length"))
    assert (await soul.ask()).content == f"Here:\n```python\nprint(\n```\n\n{CUT_OFF}"


async def test_a_model_that_refuses_pictures_gets_a_note_instead(soul, model):
    soul.hears(Fail(404, message="No endpoints found that support image input"), "I cannot see it.")
    picture = picture_block()
    await soul.ask(HumanMessage([picture, {"type": "text", "text": "What is this?"}]))
    first, second = model.requests
    data = picture["image_url"]["url"].partition(",")[2]
    assert data in str(first.body) and data not in str(second.body)
    assert second.asked == f"{IMAGE_NOTE}\nWhat is this?"
