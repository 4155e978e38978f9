"""The graph that `langgraph dev` serves: the orchestrator, with the settings of `threadcrew chat`."""

from contextlib import AsyncExitStack
from typing import Any

from agents.assembly import open_team
from agents.storage.opening import in_memory
from bot.settings import load_settings

# The server asks for the graph at each request. The team is opened once and lasts as long as the server.
_lifetime = AsyncExitStack()
_graphs: list[Any] = []


async def graph() -> Any:
    if not _graphs:
        team = await _lifetime.enter_async_context(open_team(load_settings().team, in_memory()))
        _graphs.append(team.graph)
    return _graphs[0]
