"""Who can hand work to whom."""

from collections.abc import Callable, Mapping

from agents.channels.file import ChannelFile
from agents.souls.soul import LEAD, SPECIALISTS, Soul


def delegates(soul: Soul, souls: Mapping[str, Soul]) -> list[str]:
    """List the souls that this one has as tools."""
    names: list[str] = []
    for tool in soul.tools:
        if tool == SPECIALISTS:
            names += sorted(_specialists(souls) - leading_to(soul.name, souls))
        elif tool in souls:
            names.append(tool)
    return list(dict.fromkeys(names))


def lead_of(channel: str, souls: Mapping[str, Soul], file: ChannelFile | None) -> Soul:
    """Give the soul that the channel's file names, or one that names the channel, or the orchestrator."""
    if file and file.lead:
        return souls[file.lead]
    id = channel.rpartition(":")[2]
    return next((soul for soul in souls.values() if id in soul.channels), souls[LEAD])


def reachable(lead: Soul, souls: Mapping[str, Soul], allowed: Callable[[Soul], bool]) -> list[Soul]:
    """List the lead, then every allowed soul that work can get to from it."""
    found = {lead.name: lead}
    waiting = [lead]
    for soul in waiting:
        for name in (*delegates(soul, souls), *soul.members):
            if name not in found and allowed(souls[name]):
                found[name] = souls[name]
                waiting.append(souls[name])
    return list(found.values())


def mermaid(souls: Mapping[str, Soul]) -> str:
    """Solid arrows lead to souls used as tools, dotted ones to a group's members."""
    # A name such as `end` or `graph` is a keyword in Mermaid, so nodes have numbers.
    node = {name: f"n{number}" for number, name in enumerate(souls)}
    lines = ["flowchart TD"]
    for name, soul in souls.items():
        shape = f'[["{name} ({soul.pattern})"]]' if soul.pattern else f'["{name}"]'
        lines.append(f"    {node[name]}{shape}")
    for name, soul in souls.items():
        lines += [f"    {node[name]} --> {node[other]}" for other in delegates(soul, souls)]
        lines += [f"    {node[name]} -.-> {node[member]}" for member in dict.fromkeys(soul.members)]
    return "\n".join(lines)


def _specialists(souls: Mapping[str, Soul]) -> set[str]:
    return {name for name, soul in souls.items() if not (soul.internal or soul.channels or name == LEAD)}


def leading_to(target: str, souls: Mapping[str, Soul]) -> set[str]:
    """Give the target, and every soul from which work could reach it."""
    callers: dict[str, list[str]] = {}
    for name, soul in souls.items():
        for called in (*soul.tools, *soul.members):
            callers.setdefault(called, []).append(name)
    specialists = _specialists(souls)
    found, waiting = {target}, [target]
    while waiting:
        name = waiting.pop()
        new = {*callers.pop(name, ()), *(callers.pop(SPECIALISTS, ()) if name in specialists else ())} - found
        found |= new
        waiting += new
    return found
