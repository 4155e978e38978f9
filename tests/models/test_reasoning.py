"""What a provider sent as opaque goes back as it came."""

import json

import pytest
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage

from tests.fakes.model import Call, Fail, Raw, Reply, call
from tests.fakes.model_wires import THOUGHT, sse
from tests.models.samples import results_of

TWO_CALLS = [call("web_search", query="owls"), call("clear_cache")]
reasoning_models = pytest.mark.parametrize(
    ("provider", "kind", "mark"),
    [
        ("openrouter", "claude", '"signature"'),
        ("openrouter", "gemini", "reasoning.encrypted"),
        ("openai", "deepseek", "reasoning_content"),
        ("openai", "google", "thought_signature"),
        ("anthropic", True, '"signature"'),
        ("responses", True, '"encrypted_content"'),
    ],
)


async def take_steps(soul, messages, count, **options):
    for _ in range(count):
        reply = await soul.ask(*messages, **options)
        messages += [reply, *results_of(reply)]
    return messages


def stream_of(*deltas):
    events = [{"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
    return Raw(
        sse(*events, {"choices": [{"delta": {}, "finish_reason": "stop"}]}), content_type="text/event-stream"
    )


@reasoning_models
@pytest.mark.parametrize("stream", [True, False], ids=["streamed", "whole"])
async def test_each_step_takes_its_reasoning_back(soul, model, kind, mark):
    model.reasoning = kind
    soul.hears(TWO_CALLS, Reply("Looking further.", [call("web_search", query="bats")]), "Done.")

    messages = await take_steps(soul, [SystemMessage("Be brief."), HumanMessage("Hi")], 3)

    assert [len(m.tool_calls) for m in messages if isinstance(m, AIMessage)] == [2, 1, 0]
    assert [json.dumps(request.body).count(mark) for request in model.requests] == [0, 1, 2]
    assert THOUGHT[0] not in "".join([*soul.previews, messages[-1].text])


@pytest.mark.parametrize(
    ("provider", "kind"), [("openrouter", "claude"), ("anthropic", True), ("responses", True)]
)
async def test_a_prefix_that_a_deploy_changed_costs_one_refusal(soul, model, kind):
    model.reasoning = kind
    soul.hears(call("clear_cache"))
    messages = await take_steps(soul, [SystemMessage("Be brief."), HumanMessage("Hi")], 1)

    await take_steps(soul, [SystemMessage("Be kind."), *messages[1:]], 3)

    assert len(model.take_refusals()) == 1
    assert model.count == 5


@pytest.mark.parametrize("provider", ["openai"])
@pytest.mark.parametrize("kind", ["deepseek", "google"])
async def test_a_model_that_demands_reasoning_can_take_over_from_another(soul, model, kind):
    soul.hears(call("clear_cache"))
    messages = await take_steps(soul, [HumanMessage("Hi")], 1)
    model.reasoning = kind

    await take_steps(soul, messages, 2, names=["openai:spare"])

    assert len(model.take_refusals()) == 1


@pytest.mark.parametrize("provider", ["anthropic", "responses"])
async def test_a_repaired_call_goes_back_once(soul, model):
    model.reasoning = True
    soul.hears(Call("web_serach", "{query: 'a',}", "same"), Call("clear_cache", "", "same"), "Done.")
    await take_steps(soul, [HumanMessage("Hi")], 3)
    assert model.requests[-1].results == ["web_search", "clear_cache"]


@pytest.mark.parametrize("provider", ["anthropic"])
async def test_a_fallback_at_another_provider_gets_plain_calls(soul, model):
    model.reasoning = True
    soul.hears(call("clear_cache"), Fail(402), "Done.")
    await take_steps(soul, [HumanMessage("Hi")], 2, names=[None, "openrouter:spare"])
    assert model.requests[-1].results == ["clear_cache"]
    assert "signature" not in str(model.requests[-1].body)


def text(words="", **more):
    return {"type": "reasoning.text", "text": words, "format": "anthropic-claude-v1", "index": 0} | more


def summary(words):
    return {"type": "reasoning.summary", "summary": words, "format": "openai-responses-v1", "index": 0}


ENCRYPTED = {"type": "reasoning.encrypted", "data": "abc", "id": "rs_1", "index": 0}


@pytest.mark.parametrize(
    ("pieces", "whole"),
    [
        ([text("a", signature=""), text("b"), text(signature="S")], [text("ab", signature="S")]),
        ([text("a", signature="S"), text("b", signature="S")], [text("ab", signature="S")]),
        ([text(signature="S")], [text(signature="S")]),
        (
            [text("a"), text(signature="S"), text("b"), text(signature="T")],
            [text("a", signature="S"), text("b", signature="T")],
        ),
        ([text("a"), text("b", index=1)], [text("a"), text("b", index=1)]),
        ([summary("a"), summary("b"), ENCRYPTED, ENCRYPTED], [summary("ab"), ENCRYPTED, ENCRYPTED]),
        ([text("\ud83e"), text("\udd89\0")], [text("🦉\0")]),
        ([{"type": "reasoning.novel", "x": [1]}], [{"type": "reasoning.novel", "x": [1]}]),
    ],
    ids=range(8),
)
async def test_pieces_of_a_block_are_joined_and_blocks_stay_apart(soul, model, pieces, whole):
    soul.hears(stream_of(*({"reasoning_details": [piece]} for piece in pieces), {"content": "Yes."}))
    await soul.ask(HumanMessage("Hi"), await soul.ask(), HumanMessage("Sure?"))
    assert model.requests[-1].messages[1]["reasoning_details"] == whole


def piece(arguments, name=None, **more):
    return {"function": {"name": name, "arguments": arguments}, **more}


A, B, SEARCH = '{"query": "a"}', '{"query": "b"}', "web_search"


@pytest.mark.parametrize(
    "pieces",
    [
        [piece(A, SEARCH, id="1"), piece(B, SEARCH, id="2")],
        [piece(A, SEARCH), piece(B, SEARCH)],
        [piece(A, SEARCH, id="", index=0), piece(B, SEARCH, id="", index=0)],
        [piece(A, SEARCH, id="1", index=0), piece(B, SEARCH, id="2", index=0)],
        [piece("", SEARCH, id="1"), piece(A[:5]), piece(A[5:]), piece("", SEARCH, id="2"), piece(B)],
        [piece("", SEARCH), piece(A), piece("", SEARCH), piece(B)],
        [
            piece(A[:5], SEARCH, id="1"),
            piece(B[:5], SEARCH, id="2"),
            piece(A[5:], id="1"),
            piece(B[5:], id="2"),
        ],
        [piece("", SEARCH, index=0), piece("", SEARCH, index=1), piece(B, index=1), piece(A, index=0)],
        [
            piece(A[:5], SEARCH, id="1", index=0),
            piece(A[5:], SEARCH, id="1", index=0),
            piece(B, SEARCH, index=1),
        ],
        [
            piece(A, SEARCH, id="1"),
            piece(A, SEARCH, id="1"),
            piece(B, SEARCH, id="2"),
            piece("", SEARCH, id="2"),
        ],
        [piece({"query": "a"}, SEARCH, index=None), piece({"query": "b"}, SEARCH, index=None)],
    ],
    ids=range(11),
)
async def test_streamed_calls_are_told_apart_with_or_without_an_index(soul, pieces):
    soul.hears(stream_of(*({"tool_calls": [each]} for each in pieces)))
    reply = await soul.ask()
    assert [(made["name"], made["args"]) for made in reply.tool_calls] == [
        (SEARCH, {"query": "a"}),
        (SEARCH, {"query": "b"}),
    ]


async def test_a_signature_that_comes_alone_belongs_to_the_call_before_it(soul, model):
    signed = {"extra_content": {"google": {"thought_signature": "S"}}}
    soul.hears(stream_of({"tool_calls": [piece(A, SEARCH, id="1")]}, {"tool_calls": [signed]}), "Done.")
    await take_steps(soul, [HumanMessage("Hi")], 2)
    [sent] = model.requests[-1].messages[1]["tool_calls"]
    assert signed.items() <= sent.items()


@pytest.mark.parametrize(
    ("usage", "tokens", "cost"),
    [
        ({"total_tokens": 50}, (10, 40), None),
        ({"cost": 0.25, "is_byok": False, "cost_details": {"upstream_inference_cost": 0.25}}, (10, 5), 0.25),
        ({"cost": 0.25, "is_byok": True, "cost_details": {"upstream_inference_cost": 5}}, (10, 5), 5.25),
        ({"cost": 0, "prompt_tokens_details": None}, (10, 5), 0),
    ],
)
async def test_all_that_is_billed_is_charged(soul, usage, tokens, cost):
    usage = {"prompt_tokens": 10, "completion_tokens": 5} | usage
    soul.hears(Raw({"choices": [{"message": {"content": "Yes."}}], "usage": usage}))
    await soul.ask()
    [charged] = soul.turn.budget.calls
    assert (charged.input_tokens, charged.output_tokens, charged.cost) == (*tokens, cost)
