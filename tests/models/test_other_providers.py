"""Refusals, streams, schemas and sentences of providers other than the default."""

import pytest
from jsonschema import Draft202012Validator
from langchain_core.messages import HumanMessage

from agents.models.completion_events import EventReader
from agents.models.completions import _wire_message
from agents.models.config import ModelConfig
from agents.models.faults import Kind, fault_from_body, fault_from_status
from agents.models.reply import RawReply, normalise_reply
from agents.models.request import Request
from agents.models.schemas import portable_tools
from agents.models.text import split_reply


@pytest.mark.parametrize(
    "text",
    [
        "It does. </think> Marks the end.",
        "Yes. </think> (the closing tag) ends it.",
        "Ναι.\n</think> σημαίνει τέλος.",
        "是的。</think>标签表示思考结束。",
        "네. </think> 태그는 끝을 뜻합니다.",
        "标签是：</think>\n\n之后是答案。",
        "Two tags.\n<think> – opens\n</think> – closes",
        "Sure. <think> Opens a block.",
        "<thinking> Tags help a model reason.",
        "It emits <think>reasoning</think>answer in that order.",
        "It looks like this:\n\n<think>\nHmm.\n</think>\nHello.",
        "Wrap it in <tool_call> {...} </tool_call> tags.",
    ],
)
def test_a_sentence_about_a_tag_is_kept_whole(text):
    assert split_reply(text) == (text, [])
    assert split_reply(f"<think>\nThey ask about tags.\n</think>\n\n{text}") == (text, [])


@pytest.mark.parametrize(
    ("status", "words", "kind"),
    [
        (400, "API key not valid. Please pass a valid API key.", Kind.KEY),
        (400, "Incorrect API key provided", Kind.KEY),
        (400, "This model's maximum prompt length is 131072", Kind.TOO_LONG),
        (400, "Please reduce the length of the messages or completion.", Kind.TOO_LONG),
        (400, "Your request exceeded model token limit: 262144", Kind.TOO_LONG),
        (400, "Range of input length should be [1, 30720]", Kind.TOO_LONG),
        (400, '{"code": "tool_use_failed", "failed_generation": "context length"}', Kind.GARBLED),
        (400, "The prompt triggered Azure OpenAI's content management policy.", Kind.FILTERED),
        (400, "Budget has been exceeded!", Kind.LIMIT),
        (400, "Model Not Exist", Kind.UNKNOWN),
        (400, "`tool calling` is not supported with this model", Kind.NO_TOOLS),
        (400, '"auto" tool choice requires --enable-auto-tool-choice', Kind.TOOLS_OFF),
        (500, "tools param requires --jinja flag", Kind.TOOLS_OFF),
        (500, "model requires more system memory (20 GiB) than is available (8 GiB)", Kind.NO_MEMORY),
    ],
)
def test_a_refusal_is_known_by_its_words(status, words, kind):
    assert fault_from_status(status, words).kind is kind


def test_a_status_in_a_stream_may_be_a_string():
    assert fault_from_body({"code": "401", "message": "No."}).kind is Kind.KEY


def test_an_ollama_without_the_default_model_is_told_both_ways_to_get_it():
    name = ModelConfig(ollama_url="http://localhost:11434").resolve(None)
    advice = fault_from_status(404, "model 'gemma4:31b' not found").explain(name)
    assert "`ollama pull gemma4:31b`" in advice
    assert "`THREADCREW_MODEL=ollama:gemma4:31b-cloud`" in advice


@pytest.mark.parametrize("beside_signature", ["", "Hm. Hm. "])
def test_thinking_blocks_from_a_gateway_go_back_whole(beside_signature):
    def thinking(text, signature=""):
        return {"type": "thinking", "thinking": text, "signature": signature}

    request = Request("openai:claude", [HumanMessage("Hi")])
    rest = [{"type": "redacted_thinking", "data": "x"}, thinking("", "two")]
    reader = EventReader(reply := RawReply(finish_reason="stop", pieces=["Hello."]))
    for piece in [thinking("Hm. "), thinking("Hm. "), thinking(beside_signature, "one"), *rest]:
        reader.read({"choices": [{"delta": {"thinking_blocks": [piece]}}]})
    sent = _wire_message(normalise_reply(reply, request), request)
    assert sent["thinking_blocks"] == [thinking("Hm. Hm. ", "one"), *rest]


@pytest.mark.parametrize(
    ("declared", "sent"),
    [
        (
            {"pattern": r"^\p{L}+$", "description": "Name."},
            {"description": "Name.\nIt must match the pattern ^\\p{L}+$"},
        ),
        ({"minLength": "1", "maxLength": 9, "examples": "x", "description": 5, "enum": []}, {"maxLength": 9}),
        ({"type": ["string", "string", "null"]}, {"type": ["string", "null"]}),
        ({"$ref": "#/$defs/Page%3CUser%3E"}, {"$ref": "#/$defs/Page%3CUser%3E"}),
    ],
)
def test_a_slip_in_one_argument_leaves_a_valid_schema(declared, sent):
    schema = {"properties": {"pattern": declared}, "$defs": {"Page<User>": {}}}
    [tool] = portable_tools([{"function": {"name": "find", "parameters": schema}}], str)
    Draft202012Validator.check_schema(tool["function"]["parameters"])
    assert tool["function"]["parameters"]["properties"] == {"pattern": sent}
