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
from agents.graph.delegation import delegation
from agents.graph.soul_graphs import SoulGraphs
from agents.graph.toolbox import Toolbox, ToolSpec
from agents.models.client import Models
from agents.sandbox.workshop import open_workshop
from agents.souls.roster import delegates
from agents.souls.soul import Soul
from agents.storage.opening import Storage
from agents.team import Team
from agents.tools.calculate import calculate
from agents.tools.mcp import Servers
from agents.tools.memory import memory_tools, schedule
from agents.tools.own import own_tools
from agents.tools.skills import skill_tool
from agents.web.tools import Web


@dataclass(frozen=True)
class Services:
    """What the team reaches beyond its sandbox. The evaluation brings its own."""

    models: Models
    web: Web
    custom_tool: Callable[[BaseTool], BaseTool] = lambda tool: tool
    """Gives what is offered for a tool from a tools.py or an MCP server."""


@asynccontextmanager
async def open_team(
    config: TeamConfig, storage: Storage, services: Services | None = None
) -> AsyncIterator[Team]:
    souls = read_souls(config.souls)
    services = services or Services(Models(config.models), Web(config.web))
    async with AsyncExitStack() as stack:
        models, web, servers = services.models, services.web, Servers(config.environ)
        for part in (models, web, servers):
            stack.push_async_callback(part.close)
        for soul in souls.values():
            models.prepare([soul.model, *soul.fallbacks], soul.temperature)
        workshop = await open_workshop(config.sandbox)
        stack.push_async_callback(workshop.close)
        await servers.start(souls)

        tools = [ask_user, calculate, *memory_tools(storage.memories)]
        tools += [*web.tools.values(), *workshop.tools.values()]
        built_in = {tool.name: ToolSpec(tool, "built-in") for tool in tools}
        built_in["schedule"] = ToolSpec(
            schedule, "built-in", available=lambda turn: turn.schedules is not None
        )

        def served(soul: Soul) -> dict[str, list[BaseTool]]:
            return {name: [*map(services.custom_tool, up)] for name, up in servers.tools(soul).items()}

        def build(soul: Soul, graphs: SoulGraphs) -> StateGraph[Any, Any, Any, Any]:
            if soul.pattern:
                graph: StateGraph[Any] = import_module(f"agents.patterns.{soul.pattern}").build(soul, graphs)
                return graph
            specs = [delegation(souls[name], graphs) for name in delegates(soul, souls)]
            functions = own_tools(soul)
            replaced = {*souls, *soul.mcp, *(tool.name for tool in functions)}
            specs += [built_in[name] for name in soul.tools if name in built_in and name not in replaced]
            specs += [ToolSpec(services.custom_tool(tool), "custom") for tool in functions]
            specs += [ToolSpec(tool, "built-in") for tool in [skill_tool(soul)] if tool]
            instructions = soul.prompt + f"\n\n{workshop.description}" * ("execute" in soul.tools)
            toolbox = Toolbox(soul, specs, partial(served, soul), config.redact)
            return Agent(soul, instructions, toolbox, models, storage.memories.for_turn).graph()

        # About a quarter of the model's context, at four characters a token.
        yield Team(
            SoulGraphs(souls, models, build), models, storage, history_characters=config.models.context_tokens
        )
