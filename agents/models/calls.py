"""Tool calls as small models really write them, made into calls that the tools and the provider accept."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from secrets import token_hex
from typing import Any

from json_repair import repair_json
from langchain_core.messages import ToolCall

from agents.models.text import map_strings, storable

LONGEST_REPAIR = 50_000
"""Characters of bad JSON. Repair is pure Python and runs on the event loop."""
MAX_DEPTH = 50
UNREADABLE = "The arguments were not valid JSON. Call the tool again."
CUT_SHORT = "The arguments were cut off. Call the tool again with less text, in several calls if need be."
_ARGUMENT_KEYS = ("arguments", "parameters", "args")
_FUNCTION = re.compile(
    r"<function=(?P<name>[^>\n]{0,100})>?(?P<body>.*?)(?:(?P<end></function>)|\Z)", re.DOTALL
)
_PARAMETER = re.compile(r"<parameter=([\w.-]{1,100})>(.*?)(?=<parameter=[\w.-]{1,100}>|\Z)", re.DOTALL)
_PARAMETER_END = re.compile(r"</parameter>\s*\Z")


@dataclass(frozen=True)
class RawToolCall:
    """A tool call as the model wrote it."""

    name: str
    arguments: Any
    id: str | None = None
    cut: bool = False
    opaque: Mapping[str, Any] = field(default_factory=dict)
    """The fields that the provider attached to the call and wants back, such as a thought signature."""


def calls_in_block(block: str, tools: Mapping[str, Any]) -> list[RawToolCall]:
    """The calls in a `<tool_call>` block. One that cannot be read still counts, so the model hears of it."""
    if block.lstrip().startswith("<function="):
        return [_function_call(call, tools) for call in _FUNCTION.finditer(block)]
    name = re.search(r"""["']name["']: ?["']([\w.-]+)""", block)
    return _calls(_parse_json(block)) or [RawToolCall(name[1] if name else "", block, cut=_is_cut(block))]


def _function_call(call: re.Match[str], tools: Mapping[str, Any]) -> RawToolCall:
    """Read `<function=name>`, which holds Qwen's `<parameter=key>` elements or Llama's JSON."""
    name, body = call["name"].strip(), call["body"]
    if body.lstrip().startswith("{"):
        return RawToolCall(name, body)
    fields = tools.get(_match_tool(name, tools) or "", {}).get("properties", {})
    arguments = {}
    for key, written in _PARAMETER.findall(body):
        # The template puts one line break on each side of a value. Any more belong to it.
        value = _PARAMETER_END.sub("", written).removeprefix("\n").removesuffix("\n")
        arguments[key] = value if _takes_text(fields.get(key)) else _typed(value)
    return RawToolCall(name, arguments, cut=not call["end"] and not body.rstrip().endswith("</parameter>"))


def _takes_text(schema: Any) -> bool:
    if not isinstance(schema, dict):
        return True
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return any(map(_takes_text, choices))
    return "$ref" not in schema and "string" in schema.get("type", "string")


def _typed(text: str) -> Any:
    """Models write Python's `True` and `None` as often as JSON's. What cannot be read is left to the tool to refuse."""
    constants = {"true": True, "false": False, "none": None, "null": None}
    value = constants.get(text.strip().lower(), ...)
    if value is ...:
        value = _parse_json(text)
    return text if value is ... else value


def calls_as_text(text: str, tools: Mapping[str, Any]) -> list[RawToolCall]:
    """The calls in a reply that is nothing but their JSON, bare or in a fence."""
    body = text.removeprefix("[TOOL_CALLS]").removeprefix("```json").strip("` \n")
    if not body.startswith(("{", "[")) or not body.endswith(("}", "]")) or "name" not in body:
        return []
    calls = _calls(_parse_json(body))
    return calls if all(_match_tool(call.name, tools) for call in calls) else []


def repair_calls(
    calls: Sequence[RawToolCall], tools: Mapping[str, Any], used_ids: Iterable[str]
) -> list[ToolCall]:
    """Return one valid call for each raw one. `tools` maps each name to the JSON schema of its arguments."""
    used = {"", *used_ids}
    result = []
    for call in calls:
        # Mistral takes only ids of nine letters and digits.
        call_id = token_hex(5)[:9] if call.id is None or call.id in used else call.id
        used.add(call_id)
        name = _match_tool(call.name, tools) or re.sub(r"[^A-Za-z0-9_-]", "_", call.name)[:64] or "unnamed"
        schema = tools.get(name, {})
        arguments = None if call.cut else _arguments(call.arguments)
        if arguments is None:
            cut = call.cut or (isinstance(call.arguments, str) and _is_cut(call.arguments))
            arguments = {"error": CUT_SHORT if cut else UNREADABLE}
            if name in tools and set(schema.get("required", ())) <= {"error"}:
                # This tool would run on its defaults. Under a name that no tool has, it is refused.
                name = f"{name[:40]}_with_bad_arguments"
        fields = schema.get("properties", {})
        arguments = {key: _as_declared(value, fields.get(key)) for key, value in arguments.items()}
        arguments = map_strings(storable, arguments)
        result.append(ToolCall(name=name, args=arguments, id=call_id, type="tool_call"))
    return result


def _calls(value: Any) -> list[RawToolCall]:
    calls = []
    for item in value if isinstance(value, list) else [value]:
        call = item.get("function", item) if isinstance(item, dict) else None
        if not isinstance(call, dict) or not isinstance(call.get("name"), str):
            return []
        if not call.keys() <= {"name", "id", "type", *_ARGUMENT_KEYS}:
            return []
        calls.append(
            RawToolCall(call["name"], next((call[key] for key in _ARGUMENT_KEYS if key in call), {}))
        )
    return calls


def _match_tool(name: str, tools: Mapping[str, Any]) -> str | None:
    if name in tools:
        return name
    plain = {_letters(tool): tool for tool in tools}
    wanted = _letters(name.rpartition(".")[2][:100])
    close = [wanted] if wanted in plain else get_close_matches(wanted, plain, n=2, cutoff=0.85)
    return plain[close[0]] if len(close) == 1 else None


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def _arguments(value: Any) -> dict[str, Any] | None:
    # Twice, because some models encode the JSON twice.
    for _ in range(2):
        if isinstance(value, str):
            value = _parse_json(value) if value.strip() else {}
    if value is None:
        return {}
    return value if isinstance(value, dict) and _within_depth(value, MAX_DEPTH) else None


def _parse_json(text: str) -> Any:
    """The value in JSON that may be bad, or `...` if it is past repair."""
    try:
        try:
            return json.loads(text, strict=False)
        except ValueError:
            if len(text) > LONGEST_REPAIR or _is_cut(text):
                return ...
            return repair_json(text, return_objects=True, skip_json_loads=True) or ...
    except (ValueError, RecursionError):
        return ...


def _is_cut(text: str) -> bool:
    """Repair would close the string and pass off half a file or command as whole."""
    try:
        json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        ends_well = text.rstrip().endswith(("}", "]", '"', "'", "`"))
        return str(error).startswith("Unterminated string") or ("{" in text and not ends_well)
    return False


def _as_declared(value: Any, schema: Any) -> Any:
    """langchain-ollama parses every argument that looks like JSON, such as the content of a .json file."""
    if isinstance(value, dict | list) and isinstance(schema, dict) and schema.get("type") == "string":
        return json.dumps(value, ensure_ascii=False)
    return value


def _within_depth(value: Any, depth: int) -> bool:
    if not isinstance(value, dict | list):
        return True
    items = value.values() if isinstance(value, dict) else value
    return depth > 0 and all(_within_depth(item, depth - 1) for item in items)
