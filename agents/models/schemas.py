"""Tool schemas in a form that every provider accepts. One refused schema would fail each request of its soul.

The form may allow more than the tool does. The tool still checks its arguments against its own schema.
"""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from hashlib import sha256
from typing import Any
from urllib.parse import unquote

from agents.models.text import map_strings, well_formed

Schema = dict[str, Any]

_TYPES = ("object", "array", "string", "number", "integer", "boolean", "null")
_COMBINATORS = ("allOf", "anyOf", "oneOf")
_HOLD_A_SCHEMA = ("items", "additionalProperties", "not", "if", "then", "else", "contains", "propertyNames")
_HOLD_NAMED_SCHEMAS = ("properties", "patternProperties", "$defs", "definitions")
_DROPPED = ("$schema", "$id", "id", "additionalItems", "prefixItems")
_KEPT_AT_THE_TOP = ("title", "description", "$defs", "definitions")
_VALUE_TYPES: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(("title", "description", "format", "pattern", "$ref", "$comment"), (str,)),
    **dict.fromkeys(("enum", "examples"), (list,)),
    **dict.fromkeys(("minimum", "maximum", "multipleOf"), (int, float)),
    **dict.fromkeys(("exclusiveMinimum", "exclusiveMaximum"), (int, float, bool)),
    **dict.fromkeys(("minLength", "maxLength", "minItems", "maxItems"), (int,)),
    **dict.fromkeys(("minProperties", "maxProperties"), (int,)),
    **dict.fromkeys(("uniqueItems", "deprecated", "readOnly", "writeOnly"), (bool,)),
}
"""A keyword with a value of another type makes the whole schema invalid."""
_PORTABLE_NAME = re.compile(r"[A-Za-z0-9_.-]{1,64}")


def portable_tools(tools: Sequence[Schema], redact: Callable[[str], str]) -> list[Schema]:
    """Return these tools, which are in OpenAI's format, with portable schemas and no secrets."""
    return [_portable_tool(json.dumps(tool), redact) for tool in tools]


def portable_name(name: str) -> str:
    """Anthropic refuses an argument with a name such as `$filter` or `ids[]`, so it travels under another."""
    if _PORTABLE_NAME.fullmatch(name):
        return name
    letters = re.sub(r"[^A-Za-z0-9_.-]", "", name)[:50]
    return f"{letters}_{sha256(name.encode(errors='replace')).hexdigest()[:4]}"


def with_declared_names(arguments: Mapping[str, Any], parameters: Schema) -> dict[str, Any]:
    """Undo `portable_name` in the arguments of a call."""
    declared = {portable_name(name): name for name in _fold(parameters, parameters)[0]}
    return {declared.get(name, name): value for name, value in arguments.items()}


@lru_cache(maxsize=1024)
def _portable_tool(tool: str, redact: Callable[[str], str]) -> Schema:
    function = map_strings(lambda text: redact(well_formed(text)), json.loads(tool)["function"])
    original = _normalise(function.get("parameters"))
    properties, required = _fold(original, original)
    parameters = {key: original[key] for key in _KEPT_AT_THE_TOP if key in original}
    parameters |= {"type": "object", "properties": {portable_name(n): s for n, s in properties.items()}}
    if required := [portable_name(name) for name in required if name in properties]:
        parameters["required"] = required
    if "additionalProperties" in original and not any(key in original for key in _COMBINATORS):
        parameters["additionalProperties"] = original["additionalProperties"]
    description = f"{function.get('description') or ''}\n{_alternatives(original)}".strip()
    return {
        "type": "function",
        "function": {
            "name": function["name"],
            "description": description or function["name"],
            "parameters": _without_broken_references(parameters, parameters),
        },
    }


def _fold(schema: Any, root: Schema, followed: tuple[str, ...] = ()) -> tuple[Schema, list[str]]:
    """Return the properties of an object and of all its branches, and the names that every branch requires."""
    if not isinstance(schema, dict):
        return {}, []
    properties = dict(schema["properties"]) if isinstance(schema.get("properties"), dict) else {}
    required = _listed(schema, "required")
    always = [_fold(part, root, followed) for part in _listed(schema, "allOf")]
    if (reference := schema.get("$ref")) and reference not in followed:
        always.append(_fold(_resolve(reference, root), root, (*followed, reference)))
    for more, needed in always:
        for name, field in more.items():
            known = properties.get(name)
            properties[name] = field | known if isinstance(known, dict) and isinstance(field, dict) else field
        required += needed

    shared = set(properties)
    for keyword in ("anyOf", "oneOf"):
        branches = [_fold(branch, root, followed) for branch in _listed(schema, keyword)]
        if branches:
            required += [name for name in branches[0][1] if all(name in needed for _, needed in branches)]
        _add_alternatives(properties, [more for more, _ in branches], shared)
    conditional = [_fold(schema.get(keyword), root, followed)[0] for keyword in ("then", "else")]
    _add_alternatives(properties, conditional, shared)
    return properties, list(dict.fromkeys(name for name in required if isinstance(name, str)))


def _add_alternatives(properties: Schema, branches: Sequence[Schema], shared: set[str]) -> None:
    """Add the branches' properties. One that they define differently takes any of those forms."""
    for name in dict.fromkeys(name for branch in branches for name in branch if name not in shared):
        forms = list({json.dumps(b[name]): b[name] for b in branches if name in b}.values())
        properties[name] = forms[0] if len(forms) == 1 else {"anyOf": forms}


def _alternatives(schema: Schema) -> str:
    """Say in words which arguments go together, since the folded schema no longer does."""
    branches = [*_listed(schema, "anyOf"), *_listed(schema, "oneOf")]
    groups = [", ".join(map(portable_name, _fold(branch, schema)[1])) for branch in branches]
    groups = list(dict.fromkeys(groups))
    if len(groups) < 2 or not all(groups):
        return ""
    return f"Give one of these sets of arguments: {' or '.join(f'({group})' for group in groups)}."


def _normalise(schema: Any) -> Schema:
    """Rewrite the older drafts' forms and the common slips as JSON Schema 2020-12, at every depth."""
    if not isinstance(schema, dict):
        return {}
    result = {key: value for key, value in schema.items() if key not in _DROPPED and _is_usable(key, value)}
    if pattern := result.pop("pattern", None):
        # Each provider has its own dialect of regular expressions, and refuses the others'.
        result["description"] = (
            f"{result.get('description', '')}\nIt must match the pattern {pattern}".strip()
        )
    if positions := _listed(schema, "items") or _listed(schema, "prefixItems"):
        result["items"] = positions[0] if len(positions) == 1 else {"anyOf": positions}
    for key in _HOLD_A_SCHEMA:
        if key in result and not (key == "additionalProperties" and isinstance(result[key], bool)):
            result[key] = _normalise(result[key])
    for key in _HOLD_NAMED_SCHEMAS:
        named = result.pop(key, None)
        if isinstance(named, dict):
            result[key] = {name: _normalise(each) for name, each in named.items()}
    for key in _COMBINATORS:
        result.pop(key, None)
        if branches := _listed(schema, key):
            result[key] = [_normalise(branch) for branch in branches]

    result.pop("required", None)
    required = [name for name in _listed(schema, "required") if isinstance(name, str)]
    for name in result.get("properties", ()):
        field = schema["properties"][name]
        if isinstance(field, dict) and field.get("required") is True:
            required.append(name)
    if required:
        result["required"] = list(dict.fromkeys(required))
    for flag, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if isinstance(result.get(flag), bool) and result.pop(flag) and bound in result:
            result[flag] = result.pop(bound)
    types = _listed(result, "type") or [result.get("type")]
    if not all(kind in _TYPES for kind in types):
        result.pop("type", None)
    elif "array" in types:
        result.setdefault("items", {})
    if isinstance(result.get("type"), list):
        result["type"] = list(dict.fromkeys(types))
    return result


def _is_usable(keyword: str, value: Any) -> bool:
    if keyword in _VALUE_TYPES:
        return type(value) in _VALUE_TYPES[keyword] and value != []
    return value is not None or keyword in ("default", "const")


def _without_broken_references(value: Any, root: Schema) -> Any:
    """Let a reference that leads nowhere, as one into a folded branch does, stand for any value."""
    if isinstance(value, list):
        return [_without_broken_references(item, root) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        key: _without_broken_references(item, root)
        for key, item in value.items()
        if not (key == "$ref" and isinstance(item, str) and _resolve(item, root) is None)
    }


def _resolve(reference: Any, root: Schema) -> Any:
    start, *steps = unquote(str(reference)).split("/")
    found: Any = root if start == "#" else None
    for step in steps:
        if isinstance(found, list):
            found = {str(index): item for index, item in enumerate(found)}
        found = found.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(found, dict) else None
    return found


def _listed(schema: Schema, key: str) -> list[Any]:
    return list(schema[key]) if isinstance(schema.get(key), list) else []
