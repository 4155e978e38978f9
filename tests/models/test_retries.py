import asyncio
import time
from dataclasses import replace
from email.utils import formatdate
from types import SimpleNamespace

import pytest
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage

from agents.models import backoff, client
from agents.models.config import URL_SETTINGS
from agents.models.errors import ModelFailed
from agents.models.probe import probe
from agents.seam import ModelUnavailable, OverBudget
from tests.fakes.model import Fail, FakeModel, Raw, Reply, call
from tests.models.samples import WIRES, results_of

WITH_FALLBACK = [None, "openrouter:spare"]


@pytest.fixture
def clock(soul, monkeypatch):
    """Pauses have their real length, on a clock that only they move."""
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)

    async def sleep(seconds):
        clock.now += seconds

    monkeypatch.setattr(backoff, "FIRST_PAUSE", 0.5)
    monkeypatch.setattr(backoff, "time", clock)
    monkeypatch.setattr(client, "time", clock)
    monkeypatch.setattr(client, "asyncio", SimpleNamespace(**vars(asyncio) | {"sleep": sleep}))
    return clock


@pytest.mark.parametrize(
    ("fault", "words", "least", "most"),
    [
        (Fail(500), "keeps failing", 32, 40),
        (Fail(429), "rate limit", 67, 75),
        (Fail(429, retry_after=100), "rate limit", 200, 300),
        (Fail(429, retry_after=3600), "rate limit", 0, 0),
    ],
)
async def test_a_model_that_always_fails_is_given_up(soul, clock, fault, words, least, most):
    soul.hears(fault)
    with pytest.raises(ModelFailed, match=words):
        await soul.ask()
    assert least <= clock.now <= most


async def test_retry_after_is_waited_out(soul, clock):
    soul.hears(Fail(503, retry_after=120), Fail(503), "Back.")
    assert (await soul.ask()).content == "Back."
    assert 120 < clock.now <= 121


def test_retry_after_may_be_a_date_or_nonsense():
    assert 3000 < backoff.retry_after(formatdate(time.time() + 3600, usegmt=True)) <= 3600
    assert [backoff.retry_after(text) for text in ("soon", "nan", "", "-1")] == [None, None, None, 0]


async def test_with_no_patience_there_is_one_attempt(soul, model):
    soul.configure(patience=0)
    soul.hears(Fail(500))
    with pytest.raises(ModelFailed):
        await soul.ask()
    assert model.count == 1


@pytest.mark.parametrize("provider", WIRES)
async def test_a_server_that_is_not_there_is_named(soul, clock):
    async with FakeModel() as gone:
        soul.configure(**{f"{soul.provider}_url": gone.url})
    with pytest.raises(ModelFailed, match=f"cannot be reached.*{URL_SETTINGS[soul.provider]}"):
        await soul.ask()


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (Fail(402), "no credit"),
        (Fail(429, message="insufficient_quota"), "no credit"),
        (Raw({"error": {"code": 402, "message": "Pay up"}}), "no credit"),
        (Fail(402, message="You requested up to 16384 tokens, but can only afford 90."), "no credit"),
        (Fail(403, message="Key limit exceeded (total limit)"), "spending limit"),
        (Fail(403, message="Budget limit exceeded (weekly limit)."), "spending limit"),
        (Fail(403, message="Input was flagged by moderation."), "denied access"),
        (Fail(404), "not found"),
        (Fail(400, message="main is not a valid model ID"), "not found"),
        (Fail(400, message="main does not support tools"), "cannot call tools"),
        (Fail(400, message="<!channel> raw body"), "refused the request"),
        (Reply(finish="content_filter"), "content filter"),
    ],
)
async def test_a_lasting_fault_is_not_retried(soul, model, fault, words):
    soul.hears(fault)
    with pytest.raises(ModelFailed, match=words) as failure:
        await soul.ask()
    assert model.count == 1 and "raw body" not in str(failure.value)


@pytest.mark.parametrize("fault", [Fail(500), Fail(402), Fail(429, retry_after=60), ""])
async def test_a_fallback_steps_in_early(soul, model, clock, fault):
    model.script = lambda request: fault if request.model == "main" else "From the spare."
    assert (await soul.ask(names=WITH_FALLBACK)).content == "From the spare."
    assert clock.now <= client.HEAD_START
    assert soul.turn.budget.calls[-1].model == "openrouter:spare"


async def test_one_blip_changes_no_model(soul, model, clock):
    soul.hears(Fail(502), "Fine.")
    await soul.ask(names=WITH_FALLBACK)
    assert [request.model for request in model.requests] == ["main", "main"]


async def test_when_all_fail_each_is_explained(soul, model, clock):
    model.script = lambda request: Fail(500 if request.model == "main" else 404)
    with pytest.raises(ModelFailed, match=r"main` keeps failing.*\n.*spare` was not found"):
        await soul.ask(names=WITH_FALLBACK)


async def test_empty_replies_are_paid_for_and_end_in_a_message(soul):
    soul.hears("")
    with pytest.raises(ModelFailed, match="empty reply"):
        await soul.ask()
    assert [usage.cost for usage in soul.turn.budget.calls] == [0.001] * 3


@pytest.mark.parametrize(
    ("provider", "words"),
    [
        ("openai", "Failed to parse input at pos 12: too many tokens"),
        ("ollama", "error parsing tool call: raw"),
    ],
)
async def test_a_call_that_the_server_cannot_parse_is_the_models_fault(soul, model, words):
    soul.hears(Fail(500, message=words))
    with pytest.raises(ModelFailed, match="kept writing a tool call that its server cannot read"):
        await soul.ask()
    assert model.count == 3


async def test_the_budget_is_checked_before_each_attempt(soul, model):
    async def check():
        if model.count:
            raise OverBudget("No more today.")

    soul.turn.budget.check = check
    soul.hears(Fail(500))
    with pytest.raises(OverBudget):
        await soul.ask(names=WITH_FALLBACK)
    assert model.count == 1


async def test_settings_that_a_model_refuses_are_left_out(soul, model):
    def picky(request):
        refused = [key for key in ("temperature", "tool_choice") if key in request.body]
        return Fail(400, message=f"Unsupported: {refused[0]}") if refused else "Fine."

    model.script = picky
    assert (await soul.ask(temperature=0, tool_choice="web_search")).content == "Fine."
    assert model.requests[0].body["tool_choice"] == {"type": "function", "function": {"name": "web_search"}}


@pytest.mark.parametrize("stream", [False, True])
async def test_reasoning_goes_back_to_its_author_alone(soul, model):
    details = [{"type": "reasoning.encrypted", "data": "signed", "index": 0}]
    soul.hears(Reply(calls=[call("clear_cache")], extra={"reasoning_details": details}), Fail(402), "Done.")
    first = await soul.ask()
    result = ToolMessage("Cleared.", tool_call_id=first.tool_calls[0]["id"])
    await soul.ask(HumanMessage("Hi"), first, result, names=WITH_FALLBACK)
    assert [request.messages[1].get("reasoning_details") for request in model.requests[1:]] == [details, None]
    assert [usage.cost for usage in soul.turn.budget.calls] == [0.001] * 2


async def test_the_prefix_is_marked_only_where_a_mark_is_needed(soul, model):
    await soul.ask(names=["openrouter:anthropic/claude-sonnet-5"])
    await soul.ask()
    marked, plain = model.requests
    mark = {"cache_control": {"type": "ephemeral"}}
    assert marked.messages[0]["content"] == [{"type": "text", "text": "Be brief.", **mark}]
    assert mark.items() <= marked.body.items() and "cache_control" not in str(plain.body)


async def test_calls_do_not_wait_for_a_connection(soul, model):
    everyone = asyncio.Barrier(150)

    async def together(_request):
        await everyone.wait()
        return "Hello."

    model.script = together
    soul.configure(timeout=60, patience=0)
    assert {reply.content for reply in await asyncio.gather(*(soul.ask() for _ in range(150)))} == {"Hello."}


async def test_the_fake_refuses_calls_and_results_that_do_not_pair(soul, model):
    asked = AIMessage("", tool_calls=[{"name": "clear_cache", "args": {}, "id": "1"}])
    for odd in (asked, ToolMessage("Cleared.", tool_call_id="1")):
        with pytest.raises(ModelFailed, match="HTTP 400"):
            await soul.ask(HumanMessage("Hi"), odd, HumanMessage("Well?"))
        assert "tool" in model.take_refusals()[0]


IN_FLIGHT = {"limit_source": "openrouter_in_flight_budget", "reason": "in_flight_budget_exhausted"}


@pytest.mark.parametrize("fault", [Fail(402, metadata=IN_FLIGHT), Fail(402, retry_after=3)])
async def test_credit_that_running_requests_hold_is_waited_for(soul, clock, fault):
    soul.hears(fault, fault, "Paid.")
    assert (await soul.ask()).content == "Paid."


async def test_a_small_balance_buys_a_shorter_reply(soul, model):
    poor = Fail(402, message="You requested up to 16384 tokens, but can only afford 4000.")
    model.script = lambda request: poor if request.body["max_tokens"] > 4000 else "Short."
    assert (await soul.ask()).content == "Short."
    assert model.count == 2


def has_list(request):
    return any(isinstance(message["content"], list) for message in request.body["messages"])


def user_follows_result(request):
    return "tool user" in " ".join(message["role"] for message in request.body["messages"])


REFUSALS = {
    "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.": lambda r: (
        "max_completion_tokens" not in r.body
    ),
    "Invalid max_tokens value, the valid range is [1, 8192]": lambda r: "max_tokens" in r.body,
    "The maximum context length is 8192 tokens. You asked for 16384 in the output.": lambda r: (
        "max_tokens" in r.body
    ),
    "stream_options: Extra inputs are not permitted": lambda r: "stream_options" in r.body,
    "Your organization must be verified to stream this model.": lambda r: r.body["stream"],
    "Unexpected role 'user' after role 'tool'": user_follows_result,
    "messages[0].content must be a string": has_list,
    "Function tools are not supported in /v1/chat/completions. Use /v1/responses.": lambda r: (
        "input" not in r.body
    ),
}


@pytest.mark.parametrize("provider", ["openai"])
@pytest.mark.parametrize("words", REFUSALS)
async def test_a_request_is_adapted_to_a_refusal_once_in_a_job(soul, model, words):
    model.script = lambda request: (
        Fail(400, message=words) if REFUSALS[words](request) else call("clear_cache")
    )
    messages = [HumanMessage("Background."), HumanMessage("Hi")]
    for _ in range(3):
        reply = await soul.ask(*messages)
        messages += [reply, *results_of(reply), HumanMessage("Go on.")]
    assert model.count == 4


@pytest.fixture
def may_wait(soul):
    soul.turn = replace(soul.turn, may_wait=True)


@pytest.mark.parametrize(
    ("fault", "retry_after", "least", "most"),
    [(Fail(503), None, 1, 5), (Fail(429, retry_after=2), 2, 2, 5), (Fail(429, retry_after=60), 60, 0, 0)],
)
async def test_an_outage_is_handed_to_a_caller_that_can_wait(
    soul, clock, may_wait, fault, retry_after, least, most
):
    soul.hears(fault)
    with pytest.raises(ModelUnavailable, match=f"HTTP {fault.status}") as outage:
        await soul.ask()
    assert outage.value.retry_after == retry_after
    assert least <= clock.now <= most


async def test_a_turn_waits_for_the_model_that_may_come_back_first(soul, model, clock, may_wait):
    faults = {"main": Fail(429, retry_after=90), "spare": Fail(503, retry_after=30), "gone": Fail(404)}
    model.script = lambda request: faults[request.model]
    with pytest.raises(ModelUnavailable) as outage:
        await soul.ask(names=[*WITH_FALLBACK, "openrouter:gone"])
    assert outage.value.retry_after == 30


@pytest.mark.parametrize(
    ("fault", "patience"), [(Fail(401), 1800), ("", 1800), (Fail(503), 5), (Fail(503), 0)]
)
async def test_a_turn_does_not_wait_in_vain(soul, clock, may_wait, fault, patience):
    soul.configure(patience=patience)
    soul.hears(fault)
    with pytest.raises(ModelFailed):
        await soul.ask()


async def test_a_model_that_hung_is_not_waited_for_twice_in_the_turns_slot(soul, model, may_wait):
    soul.configure(timeout=0.2, quick_seconds=0.1)
    model.script = lambda _: asyncio.Event().wait()
    with pytest.raises(ModelUnavailable, match="timed out"):
        await soul.ask()
    assert len(soul.turn.budget.calls) == 1


ECHO = call("echo", word="ready")


@pytest.mark.parametrize(
    ("replies", "ok", "words"),
    [
        ([ECHO, "It said ready."], True, "calls a tool and reads its result"),
        (["ready"], False, "did not call a tool"),
        ([Fail(500)], False, "HTTP 500"),
        ([Fail(400, message="Odd field for sk-very-secret")], False, "Odd field for ***"),
        ([ECHO, Fail(400)], False, "failed when given the result"),
    ],
)
async def test_doctor_takes_a_model_through_two_streamed_steps(soul, model, replies, ok, words):
    soul.hears(*replies)
    check = await probe(soul.models, "openrouter:main", soul.tools)
    assert (check.ok, check.warning, model.count) == (ok, False, len(replies)) and words in check.detail
    assert all(request.body["stream"] and "write_file" in request.tools for request in model.requests)
    assert soul.turn.budget.calls == []


async def test_doctor_warns_of_a_model_that_refuses_its_own_reasoning(soul, model):
    model.reasoning = "claude"
    soul.hears(ECHO, Fail(400), "It said ready.")
    check = await probe(soul.models, "openrouter:main")
    assert check.ok and check.warning
