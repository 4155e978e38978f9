"""What model services refuse. The fake is as strict as the strictest of them, on every wire."""

import base64
import json
import re
from functools import lru_cache
from io import BytesIO
from itertools import pairwise

from jsonschema import Draft202012Validator, SchemaError
from PIL import Image

from tests.fakes.model_wires import Ollama

NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")
ARGUMENT_NAME = re.compile(r"[a-zA-Z0-9_.-]{1,64}")
PICTURE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")


def refusal(wire, body, reasoning):
    """The service's words for what is wrong with the request, or None."""
    messages, tools = wire.messages(body), wire.tools(body)
    found = [out_of_turn(messages), *map(bad_content, messages)]
    if wire is not Ollama:
        found += [unpaired(messages), bad_tools(json.dumps(tools))]
    if reasoning:
        found.append(wire.objection(body, reasoning))
    return next(filter(None, found), None)


def out_of_turn(messages):
    """The chat templates of Gemma and Mistral raise this."""
    roles = [message["role"] for message in messages]
    if roles[0] in ("system", "developer"):
        del roles[0]
    repeated = any(first == second != "tool" for first, second in pairwise(roles))
    if repeated or roles[:1] != ["user"] or "system" in roles:
        return f"Conversation roles must alternate user/assistant/user/assistant/..., and are {roles}"
    if roles[-1] == "assistant":
        return "This model does not support assistant message prefill. The conversation must end with a user message."
    return None


def unpaired(messages):
    waiting = []
    for message in messages:
        if message["role"] == "tool":
            if message.get("tool_call_id") not in waiting:
                return "A message with role 'tool' must answer a preceding message with 'tool_calls'."
            waiting.remove(message["tool_call_id"])
        elif waiting:
            break
        else:
            waiting = [made["id"] for made in message.get("tool_calls") or ()]
    return f"These tool calls have no result: {waiting}" if waiting else None


def bad_content(message):
    content = message.get("content") or ""
    for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
        if block["type"] == "image_url":
            if message["role"] != "user":
                return "Image URLs are only allowed for messages with role 'user'."
            if fault := bad_picture(block["image_url"]["url"]):
                return fault
        elif message["role"] == "user" and not block["text"].strip():
            return "messages: text content blocks must contain non-whitespace text"
        elif not block["text"].isascii() and re.search("[\ud800-\udfff]", block["text"]):
            return "The request body is not valid JSON: no low surrogate in string"
    return None


@lru_cache(maxsize=16)
def bad_picture(url):
    declared, _, data = url.removeprefix("data:").partition(";base64,")
    if len(data) > 5 * 2**20:
        return "image exceeds 5 MB maximum"
    try:
        image = Image.open(BytesIO(base64.b64decode(data)))
    except OSError:
        return "Could not process image"
    if declared not in PICTURE_TYPES or declared != image.get_format_mimetype():
        return f"Image does not match the provided media type {declared}"
    return (
        "At least one of the image dimensions exceed max allowed size: 8000 pixels"
        if max(image.size) > 8000
        else None
    )


@lru_cache(maxsize=256)
def bad_tools(listed):
    tools = json.loads(listed)
    if len(tools) > 128:
        return "Invalid 'tools': array too long. Expected an array with maximum length 128."
    if len({tool["name"] for tool in tools}) < len(tools):
        return "tools: Tool names must be unique."
    for tool in tools:
        if not NAME.fullmatch(tool["name"]):
            return f"Invalid function name {tool['name']!r}: string does not match pattern."
        if fault := bad_schema(json.dumps(tool.get("parameters"))):
            return f"Invalid schema for function '{tool['name']}': {fault}"
    return None


@lru_cache(maxsize=1024)
def bad_schema(written):
    schema = json.loads(written)
    if not isinstance(schema, dict) or schema.get("type") != "object":
        return "schema must be a JSON Schema of 'type: \"object\"'."
    if schema.keys() & {"anyOf", "oneOf", "allOf", "enum", "not"}:
        return "schema must not have 'oneOf'/'anyOf'/'allOf'/'enum'/'not' at the top level."
    if not isinstance(schema.get("properties"), dict):
        return "object schema missing properties."
    if not all(map(ARGUMENT_NAME.fullmatch, schema["properties"])):
        return f"Property keys should match pattern '^{ARGUMENT_NAME.pattern}$'"
    try:
        Draft202012Validator.check_schema(schema, format_checker=None)
    except SchemaError:
        return "JSON schema is invalid. It must match JSON Schema draft 2020-12."
    if not set(schema.get("required", ())) <= schema["properties"].keys():
        return "required: property is not defined"
    return "array schema missing items." if lacks_items(schema) else None


def lacks_items(schema):
    if not isinstance(schema, dict):
        return False
    inner = [*schema.get("properties", {}).values(), *schema.get("anyOf", ()), schema.get("items")]
    return (schema.get("type") == "array" and "items" not in schema) or any(map(lacks_items, inner))
