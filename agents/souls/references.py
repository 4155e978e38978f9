"""Checks on the names that a soul uses: tools, models, patterns, members and channels."""

import re
from collections.abc import Collection, Mapping
from graphlib import CycleError, TopologicalSorter

from pydantic import ValidationError

from agents.souls import functions, skills
from agents.souls.document import Document, Where
from agents.souls.fields import explain, known_keys
from agents.souls.problems import unknown
from agents.souls.roster import delegates
from agents.souls.server import SEPARATOR
from agents.souls.soul import SPECIALISTS, Soul
from agents.souls.vocabulary import Options, Vocabulary

_NAME = re.compile(r"(?=.{1,40}\Z)[a-z][a-z0-9]*(?:[-_][a-z0-9]+)*")
_WORKING_KEYS = (
    "model",
    "fallbacks",
    "temperature",
    "max_steps",
    "tools",
    "needs_approval",
    "approve_mcp_writes",
    "approvers",
    "admin_only",
    "mcp",
)


def name_fault(name: str, vocabulary: Vocabulary) -> str | None:
    """Say why a soul or a server cannot have this name, which models will see as a tool's."""
    if name in (*vocabulary.tools, SPECIALISTS, skills.TOOL):
        return f"`{name}` is the name of a built-in tool; choose another"
    if _NAME.fullmatch(name):
        return None
    tidy = "-".join(re.findall("[a-z0-9]+", name.lower()))
    hint = f"; did you mean `{tidy}`?" if _NAME.fullmatch(tidy) else ""
    return f"`{name}` is not a valid name: use up to 40 of a-z, 0-9 and single - or _, from a letter{hint}"


def check_tools(
    document: Document, soul: Soul, souls: Mapping[str, Soul], names: Collection[str], vocabulary: Vocabulary
) -> None:
    """`names` also has the souls that could not be read, so that one fault is reported once."""
    code = document.path.with_name(functions.FILE)
    own = functions.functions_in(code, soul.code.text, document.problems) if soul.code else {}
    shared = {*vocabulary.tools, *names, SPECIALISTS}
    for server in soul.mcp:
        if fault := name_fault(server, vocabulary):
            document.complain(("mcp", server), fault)
        elif server in names:
            document.complain(("mcp", server), f"`{server}` is also the name of a soul; rename the server")
    for name, line in own.items():
        if name in shared or name == skills.TOOL or name.partition(SEPARATOR)[0] in soul.mcp:
            text = f"`{name}` is taken by a built-in tool, a soul or a server; rename the function"
            document.problems.add(code, line, text)

    servers = document.values.get("mcp")
    mine = {*own, *(servers if isinstance(servers, dict) else ())}
    if soul.skills:
        mine.add(skills.TOOL)
    known = {*shared, *mine, *vocabulary.replaceable_tools}
    for index, tool in enumerate(soul.tools):
        if tool not in known:
            document.complain(("tools", index), unknown("tool", tool, known))

    held = {*soul.tools, *mine, *delegates(soul, souls)}
    for key, guarded in ("needs_approval", soul.needs_approval), ("admin_only", soul.admin_only):
        for index, tool in enumerate(guarded):
            if tool in held or tool.partition(SEPARATOR)[0] in soul.mcp:
                continue
            text = f"`{tool}` is not one of its tools; add it to `tools`"
            if tool not in known:
                hint = f" (a server's tool is written `{min(soul.mcp)}{SEPARATOR}{tool}`)" if soul.mcp else ""
                text = unknown("tool", tool, held) + hint
            document.complain((key, index), f"`{key}`: {text}")
    if soul.approvers and not (soul.needs_approval or soul.approve_mcp_writes or soul.pattern):
        document.complain(
            ("approvers",), "`approvers` have nothing to approve; list tools in `needs_approval`"
        )


def check_models(document: Document, soul: Soul, vocabulary: Vocabulary) -> None:
    models: dict[Where, str] = {("fallbacks", index): model for index, model in enumerate(soul.fallbacks)}
    for where, model in (models | ({("model",): soul.model} if soul.model else {})).items():
        provider, _, name = model.partition(":")
        if re.fullmatch(r"claude-[\w.-]+", model):
            document.complain(where, f"a model is written provider:name; did you mean `anthropic:{model}`?")
        elif not name or name != name.strip():
            providers = ", ".join(sorted(vocabulary.providers))
            document.complain(where, f"write `{model}` as provider:name; the providers are {providers}")
        elif provider not in vocabulary.providers:
            document.complain(where, unknown("model provider", provider, vocabulary.providers))


def check_pattern(document: Document, soul: Soul, names: Collection[str], vocabulary: Vocabulary) -> None:
    for index, member in enumerate(soul.members):
        if member not in names:
            document.complain(("members", index), unknown("member", member, names))
    if soul.pattern is None:
        for key in {"members", "options"} & document.values.keys():
            document.complain((key,), f"`{key}` needs a `pattern`: {', '.join(sorted(vocabulary.patterns))}")
    elif soul.pattern not in vocabulary.patterns:
        document.complain(("pattern",), unknown("pattern", soul.pattern, vocabulary.patterns))
    elif not document.values.get("members"):
        document.complain(("pattern",), "a pattern needs `members`: the souls that do its work")
    elif soul.members:
        model = vocabulary.patterns[soul.pattern]
        _check_ignored(document, soul, model)
        keys = [field.alias or name for name, field in model.model_fields.items()]
        options = known_keys(document, ("options",), soul.options, keys, f"{soul.pattern} option")
        try:
            model.model_validate(options, context={"members": soul.members})
        except ValidationError as error:
            if (first := error.errors()[0])["loc"]:
                explain(document, ("options",), error)
            else:
                document.complain(("members",), str(first["ctx"]["error"]))


def _check_ignored(document: Document, soul: Soul, options: type[Options]) -> None:
    """A guard or a tool on a group would seem to hold, and do nothing."""
    advice = f"does nothing in a {soul.pattern} group; give it to a member"
    for key in _WORKING_KEYS:
        if document.values.get(key) and key not in options.also_reads:
            document.complain((key,), f"`{key}` {advice}")
    # Other programs beside a soul are recorded as an empty tools.py.
    has_tools = soul.code and (soul.code.text or not soul.code.programs)
    for name, present in (functions.FILE, has_tools), ("skills", soul.skills):
        if present:
            document.complain(("pattern",), f"`{name}` beside this file {advice}")


def check_channels(documents: Mapping[str, Document], souls: Mapping[str, Soul]) -> None:
    leads: dict[str, str] = {}
    for name, soul in souls.items():
        for index, channel in enumerate(soul.channels):
            if (first := leads.setdefault(channel, name)) != name:
                text = f"`{first}` already leads channel {channel}; a channel has one lead"
                documents[name].complain(("channels", index), text)


def check_cycles(documents: Mapping[str, Document], souls: Mapping[str, Soul]) -> None:
    calls = {name: sorted({*soul.tools, *soul.members} & souls.keys()) for name, soul in souls.items()}
    while True:
        try:
            TopologicalSorter(calls).prepare()
        except CycleError as error:
            cycle = error.args[1][::-1]
            soul, called = souls[cycle[0]], cycle[1]
            key, listed = ("tools", soul.tools) if called in soul.tools else ("members", soul.members)
            text = f"souls call each other in a cycle: {' -> '.join(cycle)}; remove one of these links"
            documents[soul.name].complain((key, listed.index(called)), text)
            calls[soul.name].remove(called)
        else:
            return
