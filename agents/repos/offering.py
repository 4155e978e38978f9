"""What a soul with `open_repo` gains. With no repository listed, none of it is in any prompt."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from agents.graph.toolbox import ToolSpec
from agents.souls.soul import Soul

OPEN_REPO = "open_repo"
SEARCH_TOOLS = ("grep", "glob")
ROUTING = "Also works in the team's git repositories: answers questions about their code, and changes it."


def search_tools(names: Collection[str], shared: Mapping[str, ToolSpec]) -> list[ToolSpec]:
    """Return the tools that come with `open_repo` to a soul that has these built-in tools."""
    if OPEN_REPO not in names:
        return []
    available = shared[OPEN_REPO].available
    return [replace(shared[name], available=available) for name in SEARCH_TOOLS if name not in names]


def described(soul: Soul, shared: Mapping[str, ToolSpec]) -> Soul:
    """Return the soul as those that delegate to it are to see it."""
    if OPEN_REPO in shared and OPEN_REPO in soul.tools:
        return soul.model_copy(update={"description": f"{soul.description} {ROUTING}"})
    return soul
