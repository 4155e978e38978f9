"""The words with which the thread's status says what a tool call is doing."""

import re
from typing import Any
from urllib.parse import urlsplit

from langchain_core.messages import ToolCall

ACTIVITIES = {
    "ask_user": "asking you",
    "web_search": "searching for {query}",
    "read_page": "reading {url}",
    "search_chat": "searching the chat for {query}",
    "read_chat": "reading the chat",
    "calculate": "calculating",
    "remember": "updating my notes",
    "forget": "updating my notes",
    "schedule": "working on your schedules",
    "load_skill": "reading my instructions",
    "execute": "running {command}",
    "read_file": "reading {file_path}",
    "write_file": "writing {file_path}",
    "edit_file": "editing {file_path}",
    "ls": "looking through the files",
    "glob": "looking through the files",
    "grep": "searching the files for {pattern}",
    "install_packages": "installing {names}",
    "open_repo": "opening {repo}",
    "open_pull_request": "preparing a pull request",
    "read_pull_request": "reading the pull request",
}
_ARGUMENT = re.compile(r"\{(\w+)\}")
_RUNS_TESTS = re.compile(
    r"(?:^|[;&|\n])[ \t]*(?:\w+=\S* |timeout \S+ |(?:uv|poetry) run |npx )*(?:[\w./]*/)?"
    r"(?:(?:python[\d.]* -m )?(?:pytest|unittest|tox|nox)|jest|vitest|rspec|ctest|node --test"
    r"|(?:npm|pnpm|yarn|bun|make|go|cargo|mvn|gradlew?|dotnet)(?: run)? test)(?![\w.-])"
)
COMMAND_CHARACTERS = 500
"""How much of a command is searched for a test runner."""


def activity(call: ToolCall, kind: str) -> str:
    """`kind` is that of the tool's `ToolSpec`. A soul that is given a task reports for itself."""
    name, arguments = call["name"], call["args"]
    if kind == "soul":
        return ""
    if kind != "built-in" or name not in ACTIVITIES:
        return f"using {name}"
    if name == "execute" and _RUNS_TESTS.search(str(arguments.get("command"))[:COMMAND_CHARACTERS]):
        return "running the tests"
    return _ARGUMENT.sub(lambda match: _shown(match[1], arguments.get(match[1])), ACTIVITIES[name]).strip()


def _shown(name: str, value: Any) -> str:
    text = ", ".join(map(str, value)) if isinstance(value, list) else str(value or "")
    if name == "url":
        return _site(text)
    return text.removeprefix("/workspace/") if name == "file_path" else text


def _site(url: str) -> str:
    try:
        host = urlsplit(url.strip() if "//" in url else f"//{url.strip()}").hostname
    except ValueError:
        host = None
    return host.removeprefix("www.") if host else "a page"
