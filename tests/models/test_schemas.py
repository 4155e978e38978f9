"""Schemas as MCP servers really ship them reach the model in a form that it accepts."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from langchain_core.messages import HumanMessage

from agents.models.schemas import portable_tools
from tests.fakes.model import Call
from tests.fakes.model_rules import bad_schema
from tests.models.samples import WIRES, results_of, tool, tool_with

TEXT, NUMBER = {"type": "string"}, {"type": "number"}


def an_object(*required, **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def portable(schema):
    return portable_tools([tool_with("tool", schema)], str)[0]["function"]


BY_ID, BY_URL = (
    an_object("id", "kind", id=NUMBER, kind={"const": "id"}),
    an_object("url", "kind", url=TEXT, kind={"const": "url"}),
)
# Each schema is refused as it stands. With it come arguments that must stay valid, and some that must not be.
REFUSED = {
    "bare object": ({"type": "object"}, {}, None),
    "empty": ({}, {}, None),
    "nulls": ({"type": "object", "properties": None, "required": None}, {}, None),
    "anyOf": ({"anyOf": [BY_ID, BY_URL]}, {"url": "a", "kind": "url"}, {"url": "a"}),
    "oneOf": ({"type": "object", "oneOf": [BY_ID, BY_URL]}, {"id": 1, "kind": "id"}, {"id": 1, "kind": "x"}),
    "allOf": ({"allOf": [an_object("a", a=TEXT), an_object("b", b=TEXT)]}, {"a": "", "b": ""}, {"a": ""}),
    "either of two": (
        an_object(a=TEXT, b=TEXT) | {"anyOf": [{"required": ["a"]}, {"required": ["b"]}]},
        {"b": ""},
        {"b": 1},
    ),
    "branches by reference": (
        {"oneOf": [{"$ref": "#/$defs/A"}, {"allOf": [BY_URL]}], "$defs": {"A": BY_ID}},
        {"id": 1, "kind": "id"},
        {"id": "", "kind": "id"},
    ),
    "recursive reference": (
        {"$ref": "#/$defs/A", "$defs": {"A": an_object(next={"$ref": "#/$defs/A"})}},
        {"next": {}},
        {"next": 1},
    ),
    "reference into a branch": (
        {"anyOf": [an_object(a=TEXT, b={"$ref": "#/anyOf/0/properties/a"})]},
        {"b": ""},
        {"a": 1},
    ),
    "not": (an_object(a=TEXT) | {"not": {"required": ["b"]}}, {"a": ""}, {"a": 1}),
    "nullable": ({"type": ["object", "null"], "properties": {"a": TEXT}}, {"a": ""}, {"a": 1}),
    "array with no items": (an_object(a=an_object(b={"type": "array"})), {"a": {"b": [1]}}, {"a": {"b": 1}}),
    "tuple": (an_object(a={"type": "array", "items": [TEXT, NUMBER]}), {"a": ["", 1]}, {"a": [None]}),
    "draft 3 required": (an_object(a=TEXT | {"required": True}), {"a": ""}, {}),
    "draft 4 bound": (an_object(a=NUMBER | {"minimum": 0, "exclusiveMinimum": True}), {"a": 1}, {"a": 0}),
    "invented type": (an_object(a={"type": ["string", "string[]"]}), {"a": [""]}, None),
    "required but undefined": (an_object("a", "b", a=TEXT), {"a": ""}, {}),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_refused_schema_is_mended_and_still_describes_the_arguments(case):
    schema, good, bad = REFUSED[case]
    mended = portable(schema)["parameters"]
    assert bad_schema(json.dumps(schema)) and not bad_schema(json.dumps(mended))
    assert Draft202012Validator(mended).is_valid(good)
    assert bad is None or not Draft202012Validator(mended).is_valid(bad)


def test_a_sound_schema_is_left_as_it_is():
    choice = {"anyOf": [TEXT, {"type": "null"}], "default": None}
    schema = an_object("id", id=TEXT, type=choice, required=TEXT, items={"type": "object"}) | {
        "additionalProperties": False
    }
    assert portable(schema)["parameters"] == schema


def test_the_model_is_told_which_arguments_go_together():
    assert portable({"oneOf": [BY_ID, BY_URL]})["description"].endswith("(id, kind) or (url, kind).")


def nested(inner):
    keywords = {
        "type": st.sampled_from(["object", "array", "string", "any", None, ["array", "null"]]),
        "properties": st.none()
        | st.dictionaries(st.sampled_from(["a", "$b", "type", ""]), inner, max_size=2),
        "required": st.sampled_from([None, True, ["a"], ["$b", "$b"]]),
        "items": inner | st.lists(inner, max_size=2),
        "anyOf": st.lists(inner, max_size=2),
        "allOf": st.lists(inner, max_size=2),
        "$ref": st.sampled_from(["#", "#/properties/a", "#/anyOf/0", "https://example.com/schema"]),
    }
    return st.fixed_dictionaries({}, optional=keywords)


@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(nested(st.recursive(st.sampled_from([True, None, {}, TEXT]), nested, max_leaves=4)))
def test_any_schema_becomes_one_that_is_accepted(schema):
    assert bad_schema(json.dumps(portable(schema)["parameters"])) is None


@pytest.mark.parametrize("provider", WIRES)
async def test_every_wire_gets_the_portable_form_and_the_tool_its_own_names(soul, model):
    tools = [
        tool("find", "$filter", "filter"),
        *(tool_with(f"t{n}", case[0]) for n, case in enumerate(REFUSED.values())),
    ]

    def use_the_offered_names(request):
        names = request.wire.tools(request.body)[0]["parameters"]["properties"]
        return Call("find", dict(zip(names, "ab", strict=True)))

    model.script = use_the_offered_names
    first = await soul.ask(tools=tools)
    await soul.ask(HumanMessage("Hi"), first, *results_of(first), tools=tools)

    assert first.tool_calls[0]["args"] == {"$filter": "a", "filter": "b"}
    assert len(model.requests[0].tools) == len(tools)
    assert "$filter" not in str(model.requests[1].body)
