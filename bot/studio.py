"""The graph that `langgraph dev` serves: the orchestrator, with the settings of `threadcrew chat`."""

from contextlib import AsyncExitStack
from typing import Any

from async_lru import alru_cache

from agents.assembly import open_team
from agents.context import serve_studio
from agents.standalone import studio_turn
from agents.storage.backends import in_memory
from bot.settings import load_settings

_lifetime = AsyncExitStack()


@alru_cache
async def _opened() -> Any:
    serve_studio(studio_turn)
    team = await _lifetime.enter_async_context(open_team(load_settings().team, in_memory()))
    return team.graph


async def graph() -> Any:
    """The server asks at each request, several at once. The team is opened once and lasts as long as it does."""
    return await _opened()
