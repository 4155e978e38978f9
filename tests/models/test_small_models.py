"""What small models really write, and what is made of it."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain_core.messages import HumanMessage, ToolMessage

from agents.models.calls import CUT_SHORT, UNREADABLE, RawToolCall, calls_in_block, repair_calls
from agents.models.reply import RawReply, normalise_reply
from agents.models.request import Request
from agents.models.text import split_reply
from tests.fakes.model import Call, Raw, Reply, call

quick = settings(derandomize=True, deadline=None, database=None)
both_ways = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
SEARCH = '{"name": "web_search", "arguments": {"query": "cats"}}'


def made(reply):
    assert not reply.invalid_tool_calls
    return [(each["name"], each["args"]) for each in reply.tool_calls]


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("<think>Hmm, ``` maybe.</think>\n\nHello.", "Hello."),
        ("They greet me.\n</think>\nHello.", "Hello."),
        ("Hello.\n<thinking>and then", "Hello."),
        ("<tool_response>\nHello.\n</tool_response>", "Hello."),
        ("Use `<think>` and `</think>`.", None),
        ("```xml\n<think>a</think>\n<tool_call>b</tool_call>\n```", None),
        ("Qwen opens with a <think> tag.", None),
        ("They greet me.</think>Hello.", "Hello."),
        ("They greet me. </think> Hello.", None),
        ("so I greet them</think>\n\nHello.", "Hello."),
        ("他们在问好。</think>你好。", "你好。"),
        ("<think> they greet me\nso I greet</think>Hello.", "Hello."),
        ("<think>Hmm.</think>\nIt ends with </think>, then answers.", "It ends with </think>, then answers."),
        ("The model closes its reasoning with </think> and then answers.", None),
        ("First point.\n\nSplit the reply at </think>. Keep the rest.", None),
        ("<think>\nThey ask about the </think> tag.\n</think>\nIt ends a thought.", "It ends a thought."),
        ("<think> they greet me </think> Hello.", "Hello."),
        ("<think>Hmm</think> yes, it ends with </think>.", "yes, it ends with </think>."),
        ('They said "hi"</think>Hello.', "Hello."),
        ("<think> opens a thought, and </think> ends it.", None),
        ("The last token is </think>", None),
        ("</think> marks the end.", None),
        ('Look for "</think>" or (</think>) or **</think>** in the log.', None),
        ("Qwen wraps it in <think> and </think> tags.", None),
        ("<think> and </think> are its tags.", None),
        ("It writes <think>...</think> first.", None),
        ("It closes with:\n</think>\nThen it answers.", None),
        ("模型用</think>结束思考。", None),
        ("</think> Closes the reasoning block.", None),
        ("Two tags matter.\n\n1. <think>\n2. </think>\n\nDrop what lies between.", None),
        ('Your log shows "done.</think>Hello" on line 4.', None),
        ("Calls stand between <tool_call> and </tool_call>, as JSON.", None),
    ],
)
def test_tags_go_and_code_stays(written, shown):
    assert split_reply(written) == (shown or written, [])


@quick
@given(st.lists(st.sampled_from(["<think>", "</think>", "<tool_call>", "`", "~~~", "\n", "a"])).map("".join))
def test_fenced_code_is_never_touched(code):
    fence = "`" * (len(code) + 3)
    assert split_reply(f"<think>x</think>\n{fence}\n{code}\n{fence}") == (f"{fence}\n{code}\n{fence}", [])


async def test_thoughts_are_never_previewed(soul):
    soul.hears("<think>" + "Secret plans. " * 9 + "</think>" + "x" * 15 + "<think>More.</think>")
    await soul.ask()
    assert soul.previews and set("".join(soul.previews)) == {"x"}


@both_ways
@pytest.mark.parametrize("provider", ["openrouter", "openai"])
@pytest.mark.parametrize(
    "reply",
    [
        f"<tool_call>\n{SEARCH}\n</tool_call>",
        f"<tool_call>{SEARCH}",
        f"```json\n{SEARCH}\n```",
        f"[TOOL_CALLS][{SEARCH}]",
        "{'name': 'web_search', 'parameters': {'query': 'cats'}}",
        Call("web_search", "{query: 'cats',}"),
        Call("web_search", '{"query": "cats"'),
        Call("web_search", json.dumps('{"query": "cats"}')),
        Raw({"choices": [{"message": {"tool_calls": [{"function": json.loads(SEARCH)}]}}]}),
        call("WebSearch", query="cats"),
        call("web_serach", query="cats"),
        call("functions.web_search", query="cats"),
        "<tool_call>\n<function=web_search>\n<parameter=query>\ncats\n</parameter>\n</function>\n</tool_call>",
        "<function=web_search>\n<parameter=query>\ncats\n</function>\n</tool_call>",
        '<function=web_search>{"query": "cats"}</function>',
    ],
    ids=range(15),
)
async def test_a_clumsy_call_is_understood(soul, reply):
    soul.hears(reply)
    message = await soul.ask()
    assert (message.content, made(message)) == ("", [("web_search", {"query": "cats"})])
    assert not soul.previews


def test_qwens_parameters_get_their_declared_types_and_a_file_keeps_its_text():
    fields = {"text": {"type": "string"}, "count": {"type": "integer"}, "all": {"type": "boolean"}}
    fields |= {
        "names": {"anyOf": [{"type": "array"}, {"type": "null"}]},
        "code": {"type": ["string", "null"]},
    }
    values = {"text": "  a </think>\n```\n", "count": "3", "all": "True", "names": "['a']", "code": "7"}
    written = "".join(f"<parameter={key}>\n{value}\n</parameter>\n" for key, value in values.items())
    tools = {"save": {"properties": fields}}

    text, blocks = split_reply(
        f"I will save it.\n\n<function=save>\n{written}</function>\n</tool_call>", tools
    )

    [saving] = calls_in_block(*blocks, tools)
    assert (text, saving.arguments) == ("I will save it.", values | {"count": 3, "all": True, "names": ["a"]})


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("It printed x</think>y twice.", None),
        ("They ask about a tag.\n</think>\n\nIt ends one.", "It ends one."),
    ],
)
def test_in_a_talk_about_the_tags_only_a_templates_own_ending_counts(written, shown):
    request = Request("openai:a", [HumanMessage("What does </think> do?")])

    assert normalise_reply(RawReply(pieces=[written], finish_reason="stop"), request).text == (
        shown or written
    )


@pytest.mark.parametrize(
    "text",
    [
        '{"name": "Ada"}',
        f"A call looks like this:\n```json\n{SEARCH}\n```",
        "Qwen writes:\n```\n<function=web_search>\n<parameter=query>a</parameter>\n</function>\n```",
        "<function=get_weather>\n<parameter=city>Oslo</parameter>\n</function>",
    ],
)
async def test_json_that_is_an_answer_stays_one(soul, text):
    soul.hears(text)
    message = await soul.ask()
    assert (message.content, made(message)) == (text, [])


@both_ways
@pytest.mark.parametrize(
    ("reply", "name", "error"),
    [
        (Call("write_file", '{"file_path": "a", "content": "def f('), "write_file", CUT_SHORT),
        (Call("write_file", '{"file_path": "a", "content": "x = {}'), "write_file", CUT_SHORT),
        (Reply(calls=[Call("write_file", '{"file_path": "a"')], finish="length"), "write_file", CUT_SHORT),
        ('<tool_call>{"name": "write_file", "arguments": {"content": "de', "write_file", CUT_SHORT),
        ("<tool_call>\n<function=write_file>\n<parameter=content>\ndef f(", "write_file", CUT_SHORT),
        (Call("web_search", "cats"), "web_search", UNREADABLE),
        (Call("web_search", '{"query": ' + "[" * 400 + "]" * 400 + "}"), "web_search", UNREADABLE),
        (Call("web_search", '["cats"]'), "web_search", UNREADABLE),
        (Call("clear_cache", "only mine"), "clear_cache_with_bad_arguments", UNREADABLE),
    ],
    ids=range(9),
)
async def test_a_call_past_repair_is_one_that_will_be_refused(soul, reply, name, error):
    soul.hears(reply)
    assert made(await soul.ask()) == [(name, {"error": error})]


@both_ways
async def test_a_cut_spoils_only_the_call_it_fell_in(soul):
    soul.hears(Reply(calls=[Call("web_search", '{"query": "a",}'), Call("web_search", "{")], finish="length"))
    assert made(await soul.ask()) == [("web_search", {"query": "a"}), ("web_search", {"error": CUT_SHORT})]


def test_a_name_with_no_single_match_is_not_guessed():
    tools = {"read_file": {}, "coder_a": {}, "coder_b": {}}
    calls = repair_calls(
        [RawToolCall(name, {}) for name in ("coder_c", "edit_file", "no such tool!")], tools, ()
    )
    assert [each["name"] for each in calls] == ["coder_c", "edit_file", "no_such_tool_"]


async def test_ids_are_unique_in_the_whole_conversation(soul):
    soul.hears([Call("clear_cache", {}, id) for id in ("0", "0", "")])
    first = await soul.ask()
    results = [ToolMessage("Cleared.", tool_call_id=each["id"]) for each in first.tool_calls]
    second = await soul.ask(HumanMessage("Hi"), first, *results)
    assert len({each["id"] for each in first.tool_calls + second.tool_calls} - {""}) == 6


@quick
@given(st.lists(st.sampled_from([*"{}[]\"':,\\ \n\0", "name", "arguments", "1", "\\ud800"])).map("".join))
def test_any_arguments_give_a_call_that_can_be_stored(text):
    calls = repair_calls([RawToolCall("tool", text), *calls_in_block(text, {})], {"tool": {}}, ())
    assert len(calls) >= 2 and all(each["name"] and isinstance(each["args"], dict) for each in calls)
    assert b"\\u0000" not in json.dumps(calls, ensure_ascii=False).encode()
