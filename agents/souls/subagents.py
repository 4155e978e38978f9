"""A Claude Code subagent's file as a SOUL.md. What has no counterpart is left out, with a warning."""

import re
from collections.abc import Collection
from typing import Any

from agents.souls.document import Document
from agents.souls.server import SEPARATOR
from agents.souls.soul import SPECIALISTS

TOOLS = {
    "Read": "read_file",
    "NotebookRead": "read_file",
    "Write": "write_file",
    "Edit": "edit_file",
    "MultiEdit": "edit_file",
    "NotebookEdit": "edit_file",
    "Glob": "glob",
    "Grep": "grep",
    "LS": "ls",
    "Bash": "execute",
    "WebFetch": "read_page",
    "WebSearch": "web_search",
    "AskUserQuestion": "ask_user",
    "Task": SPECIALISTS,
    "Agent": SPECIALISTS,
}
_NO_COUNTERPART = re.compile(
    r"Todo(Write|Read)|Task[A-Z]\w+|Team[A-Z]\w+|BashOutput|Kill(Shell|Bash)|Skill|SlashCommand|SendMessage|LSP|"
    r"(Enter|Exit)(PlanMode|Worktree)|ToolSearch|Workflow|Monitor|PowerShell|(List|Read)McpResources?Tool"
)
_MODELS = ("sonnet", "opus", "haiku", "fable", "opusplan", "default", "inherit")
_NOTES = ("color", "version", "author", "category", "tags")
"""These keys change nothing there either."""
_PASSED_OVER = {
    "permissionmode": "list the tools that must be confirmed under `needs_approval`",
    "hooks": "no hook is run; list the tools that must be confirmed under `needs_approval`",
    "skills": "put each skill's folder in `skills/` beside this file",
    "memory": "add `remember` to `tools`",
    "effort": "the model's own default is used",
    "background": "a soul always works in its thread",
    "isolation": "each thread has a workspace of its own",
    "initialprompt": "move it into the body",
}
_EXAMPLES = re.compile(
    r"""^description:[ ]*+(?!["'>|]).*?(?:\n(?![\w-]+:).*?|\nExamples?:.*?)*?"""
    r"<example>(?s:.*?)</example>(?:[\s-]*+<example>(?s:.*?)</example>)*",
    re.MULTILINE,
)


def indent_examples(front_matter: str) -> str:
    """Subagents' descriptions often go on at the margin with `<example>` dialogues, whose lines are no keys."""
    if "</example>" not in front_matter:
        return front_matter
    return _EXAMPLES.sub(lambda description: re.sub(r"\n(?=.)", "\n ", description[0]), front_matter)


def adopt_subagent(document: Document, functions: Collection[str]) -> None:
    """Rewrite the document's values in place. `functions` are those of its tools.py, whose names stand."""
    values = document.values
    is_subagent = "color" in values
    for key in _NOTES:
        values.pop(key, None)
    for key, advice in _PASSED_OVER.items():
        if values.pop(key, None):
            document.warn((key,), f"Claude Code's `{key}` is passed over; {advice}")
    if "maxturns" in values and "max_steps" not in values:
        document.rename("maxturns", "max_steps")
    if (model := str(values.get("model")).lower()) in _MODELS:
        is_subagent = True
        del values["model"]
        if model != "inherit":
            advice = "write it as provider:name to choose another"
            document.warn(
                ("model",), f"`{model}` is Claude Code's word, so THREADCREW_MODEL is used; {advice}"
            )
    if is_subagent and "tools" not in values:
        document.warn(
            (), "with no `tools` a soul has none, where Claude Code gives all; list those that it needs"
        )

    for key in ("tools", "disallowedtools", "needs_approval", "admin_only"):
        if isinstance(values.get(key), list):
            values[key] = _translated(document, key, functions)
    _remove_disallowed(document)


def _translated(document: Document, key: str, functions: Collection[str]) -> list[Any]:
    tools: list[Any] = []
    for index, written in enumerate(document.values[key]):
        line = document.line((key, index))
        stands = not isinstance(written, str) or written in functions
        for tool in [written] if stands else _counterparts(document, key, index, written):
            if tool not in tools:
                document.lines[key, len(tools)] = line
                tools.append(tool)
    return tools


def _counterparts(document: Document, key: str, index: int, written: str) -> list[str]:
    name, _, limit = written.removesuffix(")").partition("(")
    if name in TOOLS and not limit:
        return [TOOLS[name]]
    if TOOLS.get(name) == SPECIALISTS:
        return [soul.rpartition(":")[2] for soul in re.findall(r"[^\s,]+", limit)]
    if name in TOOLS:
        document.warn(
            (key, index), f"`{written}` counts as the whole of `{TOOLS[name]}`: no pattern is applied"
        )
        return [TOOLS[name]]

    servers = document.values.get("mcp", {})
    if name.startswith("mcp__") and "mcp" not in servers:
        served = name.removeprefix("mcp__").removesuffix("__*")
        server = served.partition(SEPARATOR)[0].lower()
        if server in servers:
            return [server if key == "tools" else served]
        if key == "tools":
            document.warn(
                (key,), f"the tools of `{server}` are left out until you add that server under `mcp`"
            )
            return []
    elif _NO_COUNTERPART.fullmatch(name):
        document.warn((key, index), f"Claude Code's `{name}` has no counterpart, and is left out")
        return []
    return [written]


def _remove_disallowed(document: Document) -> None:
    values = document.values
    if not isinstance(disallowed := values.pop("disallowedtools", []), list):
        document.complain(("disallowedtools",), "`disallowedTools` must be a list, such as [a, b]")
        return
    for tool in disallowed:
        if str(tool).partition(SEPARATOR)[0] in values.get("mcp", {}):
            text = (
                f"a soul gets all of a server's tools; guard `{tool}` with `needs_approval` or `admin_only`"
            )
            document.complain(("disallowedtools",), text)
    if disallowed and isinstance(values.get("tools"), list):
        values["tools"] = [tool for tool in values["tools"] if tool not in disallowed]
