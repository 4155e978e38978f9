"""Puts the team together at start-up: models, tools, sandbox, and a graph for each soul."""

from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any

from langchain_core.tools import BaseTool
from langgraph.graph import StateGraph

from agents.catalogue import read_souls
from agents.config import TeamConfig
from agents.graph.agent import Agent
from agents.graph.asking import ask_user
from agents.graph.crew import Crew
from agents.graph.delegation import delegation
from agents.graph.toolbox import Offer, Toolbox
from agents.models.client import Models
from agents.sandbox.workshop import open_workshop
from agents.souls.roster import delegates
from agents.souls.soul import Soul
from agents.storage.opening import Storage
from agents.team import Team
from agents.tools.lasting import memory_tools, schedule
from agents.tools.mcp import Servers
from agents.tools.own import own_tools
from agents.tools.skills import skill_tool
from agents.web.tools import Web


@dataclass(frozen=True)
class Outside:
    """What the team reaches beyond its sandbox. The evaluation brings its own."""

    models: Models
    web: Web
    operators_tool: Callable[[BaseTool], BaseTool] = lambda tool: tool
    """Gives what is offered for a tool from a tools.py or an MCP server."""


@asynccontextmanager
async def open_team(
    config: TeamConfig, storage: Storage, outside: Outside | None = None
) -> AsyncIterator[Team]:
    souls = read_souls(config.souls)
    outside = outside or Outside(Models(config.models), Web(config.web))
    async with AsyncExitStack() as stack:
        models, web, servers = outside.models, outside.web, Servers(config.environ)
        for part in (models, web, servers):
            stack.push_async_callback(part.close)
        for soul in souls.values():
            models.prepare([soul.model, *soul.fallbacks], soul.temperature)
        workshop = await open_workshop(config.sandbox)
        stack.push_async_callback(workshop.close)
        await servers.start(souls)

        tools = [ask_user, *memory_tools(storage.memories), *web.tools.values(), *workshop.tools.values()]
        built_in = {tool.name: Offer(tool, "built-in") for tool in tools}
        built_in["schedule"] = Offer(schedule, "built-in", available=lambda turn: turn.schedules is not None)

        def served(soul: Soul) -> dict[str, list[BaseTool]]:
            return {name: [*map(outside.operators_tool, up)] for name, up in servers.tools(soul).items()}

        def build(soul: Soul, crew: Crew) -> StateGraph[Any, Any, Any, Any]:
            if soul.pattern:
                graph: StateGraph[Any] = import_module(f"agents.patterns.{soul.pattern}").build(soul, crew)
                return graph
            offers = [delegation(souls[name], crew) for name in delegates(soul, souls)]
            offers += [built_in[name] for name in soul.tools if name in built_in]
            offers += [Offer(outside.operators_tool(tool), "operator's") for tool in own_tools(soul)]
            offers += [Offer(tool, "built-in") for tool in [skill_tool(soul)] if tool]
            instructions = soul.prompt + f"\n\n{workshop.description}" * ("execute" in soul.tools)
            toolbox = Toolbox(soul, offers, partial(served, soul), config.redact)
            return Agent(soul, instructions, toolbox, models, storage.memories.for_turn).graph()

        # About a quarter of the model's context, at four characters a token.
        yield Team(
            Crew(souls, models, build), models, storage, history_characters=config.models.context_tokens
        )
