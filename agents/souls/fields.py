"""One SOUL.md as a Soul. A bad value is reported and left out, so that the later checks still run."""

import re
from collections.abc import Collection
from typing import Any

from pydantic import ValidationError

from agents.channels.ids import APPROVER, CHANNEL
from agents.souls.document import Document, Where
from agents.souls.pasted_servers import adopt_servers
from agents.souls.problems import unknown
from agents.souls.server import Server
from agents.souls.soul import Soul
from agents.souls.subagents import adopt_subagent

KEYS = [key for key in Soul.model_fields if key not in ("name", "folder", "prompt", "skills", "code")]
_LISTS = ("channels", "allow", "fallbacks", "tools", "needs_approval", "approvers", "admin_only", "members")
_ITEM = re.compile(r"(?:\([^()]*\)|<[^<>]*>|[^\s,;])+")
_EXPECTED = {
    "string_type": "must be text; put it in quotes if it is a number or holds `: `",
    "tuple_type": "must be a list, such as [a, b]",
    "list_type": "must be a list, such as [a, b]",
    "dict_type": "must be indented lines of `name: value`",
    "model_type": "must be indented lines of `name: value`",
    "bool_parsing": "must be true or false",
    "int_parsing": "must be a whole number",
    "float_parsing": "must be a number such as 0.5 or 90, with no unit",
    "missing": "is missing",
}


def read_soul(document: Document, functions: Collection[str] = ()) -> Soul:
    """`functions` names those of the tools.py beside it."""
    folder = document.path.parent
    for key in (*_LISTS, "disallowedtools"):
        if isinstance(document.values.get(key), str):
            document.values[key] = _ITEM.findall(document.values[key])
    adopt_servers(document)
    adopt_subagent(document, functions)
    values = dict(document.values)
    if values.pop("name", folder.name) != folder.name:
        document.warn(("name",), f"the folder gives the soul its name, `{folder.name}`; remove `name`")
    values = known_keys(document, (), values, KEYS, "key")
    if isinstance(values.get("channels"), list):
        values["channels"] = [_channel_id(document, *item) for item in enumerate(values["channels"])]
    if isinstance(values.get("approvers"), list):
        values["approvers"] = [_approver_id(document, *item) for item in enumerate(values["approvers"])]
    if isinstance(values.get("examples"), str):
        values["examples"] = [values["examples"]]
    if isinstance(description := values.get("description", ""), str):
        values["description"] = description.strip()
        if not values["description"]:
            document.complain(
                ("description",), "`description` is missing; say in a sentence what to use it for"
            )
    if not document.body and "pattern" not in values:
        document.problems.add(
            document.path,
            document.body_line,
            "the body is missing; write the soul's instructions below this line",
        )

    fixed = {"name": folder.name, "folder": folder.absolute(), "prompt": document.body}
    try:
        return Soul.model_validate(values | fixed)
    except ValidationError as error:
        explain(document, (), error)
        bad = {detail["loc"][0] for detail in error.errors()}
        good = {key: value for key, value in values.items() if key not in bad}
        return Soul.model_validate({"description": ""} | good | fixed)


def _channel_id(document: Document, index: int, channel: Any) -> Any:
    """Another platform's ids may have any form, so only a name with a `#` is refused."""
    if not isinstance(channel, str):
        return channel
    try:
        return CHANNEL.parse(channel)
    except ValueError as error:
        (document.complain if channel.startswith("#") else document.warn)(("channels", index), str(error))
        return channel


def _approver_id(document: Document, index: int, approver: Any) -> Any:
    """Another platform's ids may have any form, so only a name with an `@` is refused."""
    if not isinstance(approver, str):
        return approver
    if approver.lower() == "admins":
        return "admins"
    try:
        return APPROVER.parse(approver)
    except ValueError as error:
        (document.complain if approver.startswith("@") else document.warn)(("approvers", index), str(error))
        return approver


def known_keys(
    document: Document, where: Where, values: dict[str, Any], keys: Collection[str], kind: str
) -> dict[str, Any]:
    for key in values.keys() - keys:
        document.complain((*where, key), unknown(kind, key, keys))
    return {key: value for key, value in values.items() if key in keys}


def explain(document: Document, inside: Where, error: ValidationError) -> None:
    for detail in error.errors():
        where = (*inside, *detail["loc"])
        name = ".".join(part for part in where if isinstance(part, str) and part != "[key]")
        if detail["type"] == "extra_forbidden":
            in_server = where[0] == "mcp"
            text = (
                unknown("key", str(where[-1]), Server.model_fields) if in_server else f"unknown key `{name}`"
            )
        elif detail["type"] == "value_error":
            text = f"`{name}`: {detail['ctx']['error']}"
        else:
            subject = f"an item of `{name}`" if isinstance(where[-1], int) else f"`{name}`"
            text = f"{subject} {_EXPECTED.get(detail['type'], detail['msg'].removeprefix('Input '))}"
        document.complain(where, text)
