"""What goes to a model: roles that alternate, a prefix that holds, and no secret."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage

from agents.models.messages import outgoing_messages
from agents.models.request import Request
from agents.redaction import Redactor
from tests.fakes.model import Reply, call
from tests.fakes.model_wires import THOUGHT
from tests.models.samples import WIRES, picture_block, pictures_in, results_of, tool

SECRET = "hunter2-hunter2"
every_wire = pytest.mark.parametrize("provider", WIRES)


def step(number, *contents):
    calls = [{"name": "clear_cache", "args": {}, "id": f"{number}-{n}"} for n in range(len(contents))]
    results = [
        ToolMessage(content, tool_call_id=made["id"]) for content, made in zip(contents, calls, strict=True)
    ]
    return [AIMessage("", tool_calls=calls), *results]


@every_wire
async def test_a_busy_threads_roles_alternate_and_no_word_is_lost(soul, model):
    said = [
        AIMessage("one"),
        HumanMessage("two"),
        HumanMessage(" "),
        HumanMessage("three \ud83d"),
        AIMessage("four"),
    ]
    said += [AIMessage(""), AIMessage("five"), HumanMessage("six"), HumanMessage("seven")]
    await soul.ask(SystemMessage("Be brief."), *said)
    [request] = model.requests
    words = ["one", "two", "three", "four", "five", "six", "seven"]
    assert [word for word in request.text.split() if word in words] == words


@every_wire
async def test_a_tools_pictures_follow_the_steps_results(soul, model):
    shot = [picture_block(), {"type": "text", "text": "Saved."}]
    await soul.ask(HumanMessage("Hi"), *step(1, shot, "Plain.", shot), HumanMessage("And?"))
    [request] = model.requests
    assert [message["content"] for message in request.messages if message["role"] == "tool"] == [
        "Saved.",
        "Plain.",
        "Saved.",
    ]
    assert (
        len(request.body["messages"][-1]["images"] if soul.provider == "ollama" else pictures_in(request))
        == 2
    )


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(["person", "picture", "answer", "step", "screenshot"]), max_size=8))
def test_each_request_extends_the_one_before(kinds):
    shot = [picture_block(), {"type": "text", "text": "See."}]
    messages, sent = [SystemMessage("Be brief."), HumanMessage("Hi")], []
    for number, kind in enumerate(kinds):
        if kind in ("answer", "step", "screenshot"):
            request = outgoing_messages(Request("openai:a", messages), str)
            assert request[: len(sent)] == sent
            sent = request
        messages += {
            "person": [HumanMessage("More.")],
            "picture": [HumanMessage(shot)],
            "answer": [AIMessage("Yes."), HumanMessage("Mend it.")],
            "step": step(number, "Done."),
            "screenshot": step(number, shot, "Done."),
        }[kind]


@every_wire
async def test_no_secret_reaches_a_model_and_its_reasoning_is_left_alone(soul, model):
    soul.configure(redact=Redactor({"DB_PASSWORD": SECRET, "ODD_KEY": THOUGHT[1]}))
    model.reasoning = "claude"
    soul.hears(Reply(f"Trying {SECRET}", [call("web_search", query=SECRET)]), "Done.")
    tools = [
        tool("web_search", "query"),
        json.loads(json.dumps(tool("x", "y")).replace('"description": "x"', f'"description": "{SECRET}"')),
    ]
    messages = [SystemMessage(SECRET), HumanMessage(SECRET), HumanMessage([{"type": "text", "text": SECRET}])]

    first = await soul.ask(*messages, tools=tools)
    [result] = results_of(first)
    await soul.ask(*messages, first, result.model_copy(update={"content": SECRET}), tools=tools)

    sent = json.dumps(model.requests[-1].body)
    assert SECRET not in sent and sent.count("[secret]") == 7
    assert (THOUGHT[1] in sent) == (
        soul.provider in ("openrouter", "anthropic") or "reasoning_details" in sent
    )
