"""MCP servers as Claude Code, Cursor, VS Code and their like write them, turned into entries under `mcp:`."""

import re
from difflib import get_close_matches
from itertools import pairwise
from pathlib import Path
from typing import Any

from agents.souls.document import Document, Where
from agents.souls.server import SEPARATOR, Server

_WRAPPERS = ("mcpservers", "servers")
_OTHER_KEYS = {
    "serverurl": "url",
    "httpurl": "url",
    "transport": "type",
    "transporttype": "type",
    "environment": "env",
}
_OTHER_TYPES = {"local": "stdio", "remote": "http", "streamablehttp": "http"}
_NOTES = (
    "name",
    "description",
    "category",
    "icon",
    "gallery",
    "version",
    "dev",
    "autoapprove",
    "alwaysallow",
)
"""These keys change nothing here."""
_TOOL_FILTERS = ("tools", "includetools", "excludetools", "enabledtools", "disabledtools", "allowedtools")
_FOLDER_VARIABLES = ("workspaceFolder", "workspaceRoot", "CLAUDE_PLUGIN_ROOT", "CLAUDE_PROJECT_DIR")
_JSON_INDENT = re.compile(r'^[ \t]*\t[ \t]*(?=["{}\[\]/]|$)', re.MULTILINE)
_JSON_COMMENT = re.compile(r'(^[ ]*|[",{}\[\]][ ]+)//(?=[^"\n]*$)|(^[ ]*)//', re.MULTILINE)


def json_as_yaml(front_matter: str) -> str:
    """JSON is YAML already, but for the tabs and the comments that VS Code puts in it."""
    if not re.search(r'"\s*:\s*\{', front_matter):
        return front_matter
    return _JSON_COMMENT.sub(r"\1\2 #", _JSON_INDENT.sub("  ", front_matter))


def adopt_servers(document: Document) -> None:
    """Rewrite the document's servers in place."""
    for key in [key for key in document.values if _plain(key) in _WRAPPERS]:
        if "mcp" in document.values:
            document.complain((key,), f"`{key}` is another name for `mcp`; put all servers under one of them")
            del document.values[key]
        else:
            document.rename(key, "mcp")
    if not isinstance(document.values.get("mcp"), dict | list):
        return
    servers: dict[str, Any] = {}
    for where, written, entry in _entries(document, ("mcp",), document.values["mcp"]):
        name = _server_name(written)
        if name in servers:
            document.complain(where, f"another server is named `{name}` too; rename one")
        elif isinstance(entry, dict) and _is_off(entry):
            _forget(document, name)
        else:
            servers[name] = _entry(document, where, name, entry) if isinstance(entry, dict) else entry
            document.lines["mcp", name] = document.line(where)
    document.values["mcp"] = servers


def _plain(key: str) -> str:
    return re.sub("[-_ ]", "", key.lower())


def _entries(document: Document, where: Where, servers: Any) -> list[tuple[Where, str, Any]]:
    """List the servers of a mapping, of a subagent's list, or of a whole mcp.json."""
    if isinstance(servers, list):
        return [
            found for index, item in enumerate(servers) for found in _entries(document, (*where, index), item)
        ]
    if not isinstance(servers, dict):
        document.complain(where, f"`{servers}` is only a name; give the server's `command` or `url` under it")
        return []
    for key, inner in servers.items():
        if _plain(key) in _WRAPPERS and isinstance(inner, dict) and not {"command", "url"} & inner.keys():
            return _entries(document, (*where, key), inner)
    return [((*where, name), name, entry) for name, entry in servers.items()]


def _server_name(written: str) -> str:
    """Give the name under which models see the server."""
    name = re.sub(r"[-_]*[^a-z0-9_-][^a-z0-9]*|[-_]{2,}", "-", written.lower()).strip("-_")
    if name[:1].isdigit():
        name = f"mcp-{name}"
    return name[:40].rstrip("-_") or written


def _is_off(entry: dict[str, Any]) -> bool:
    return str(entry.get("disabled")).lower() == "true" or str(entry.get("enabled")).lower() == "false"


def _forget(document: Document, server: str) -> None:
    """Take a server that is turned off out of the lists of tools."""
    for key in ("tools", "needs_approval", "admin_only"):
        if isinstance(tools := document.values.get(key), list):
            document.values[key] = [tool for tool in tools if str(tool).partition(SEPARATOR)[0] != server]


def _entry(document: Document, where: Where, name: str, written: dict[str, Any]) -> dict[str, Any]:
    own_keys = {_plain(key): key for key in Server.model_fields} | _OTHER_KEYS
    entry = {}
    for key, value in written.items():
        plain, place = _plain(key), (*where, key)
        if value is None or plain in (*_NOTES, "enabled", "disabled"):
            continue
        if plain in _TOOL_FILTERS:
            if value not in ([], ["*"]):
                advice = (
                    f"name those to guard as `{name}{SEPARATOR}tool` under `needs_approval` or `admin_only`"
                )
                document.complain(place, f"a soul gets all of a server's tools, so remove `{key}`; {advice}")
        elif plain == "envfile":
            document.warn(
                place, "`envFile` is not read; put its variables in .env, and list them under `env`"
            )
        elif plain == "oauth":
            document.warn(
                place, f"`oauth` is passed over; give it to `threadcrew connect {name} --client-id ID`"
            )
        elif plain in own_keys or get_close_matches(plain, own_keys, cutoff=0.7):
            # A near miss goes on to the check that names the key that was meant.
            key = own_keys.get(plain, key)
            entry[key] = _with_our_variables(document, place, value)
            document.lines["mcp", name, key] = document.line(place)
        else:
            document.warn(place, f"`{key}` means nothing here, and is passed over")
    if isinstance(kind := entry.get("type"), str):
        entry["type"] = _OTHER_TYPES.get(_plain(kind), _plain(kind))
    if isinstance(words := entry.get("command"), list) and words and "args" not in entry:
        entry["command"], *entry["args"] = words
    if entry.get("command") in ("docker", "podman"):
        _move_to_env(entry)
    return entry


def _move_to_env(entry: dict[str, Any]) -> None:
    """Turn Docker's `-e NAME=${SECRET}` into `-e NAME`, which passes the same value without showing it."""
    args, env = entry.get("args"), entry.get("env", {})
    if not isinstance(args, list) or not isinstance(env, dict):
        return
    for index, (option, setting) in enumerate(pairwise(args), start=1):
        if option in ("-e", "--env") and (found := re.fullmatch(r"(\w+)=(.*\$\{.*)", str(setting))):
            args[index] = found[1]
            entry["env"] = env = env | {found[1]: found[2]}


def _with_our_variables(document: Document, where: Where, value: Any) -> Any:
    if isinstance(value, list):
        return [_with_our_variables(document, where, item) for item in value]
    if isinstance(value, dict):
        return {key: _with_our_variables(document, (*where, key), item) for key, item in value.items()}
    if not isinstance(value, str):
        return value

    def translate(variable: re.Match[str]) -> str:
        source, name = variable[1], variable[2]
        if source == "input":
            name = re.sub(r"\W", "_", name).upper()
            document.warn(where, f"nobody can be asked for `{variable[0]}`, so it is read from {name}")
        elif name in _FOLDER_VARIABLES:
            return str(document.path.parent.absolute())
        elif name == "userHome":
            return str(Path.home())
        elif name in ("/", "pathSeparator"):
            return "/"
        return f"${{{name}}}"

    return re.sub(r"\$\{(?:(env|input):(?!-))?([^{}]+)\}", translate, value)
