"""Puts the team together at start-up: models, tools, sandbox, and a graph for each soul."""

from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from typing import Any

from langchain_core.tools import BaseTool
from langgraph.graph import StateGraph

from agents.catalogue import read_souls
from agents.config import TeamConfig
from agents.graph.agent import Agent
from agents.graph.delegation import delegation
from agents.graph.interrupts import ask_user
from agents.graph.soul_graphs import SoulGraphs
from agents.graph.summary import SUMMARISER
from agents.graph.toolbox import Toolbox, ToolSpec
from agents.models.client import Models
from agents.sandbox.sandbox import open_sandbox
from agents.souls.roster import delegates
from agents.souls.soul import Soul
from agents.storage.backends import Storage
from agents.team import Team
from agents.tools.calculate import calculate
from agents.tools.chat import read_chat_tool, search_chat
from agents.tools.chat_digest import MOST_ROOM, Digester
from agents.tools.mcp import Servers
from agents.tools.memory import memory_tools
from agents.tools.own import own_tools
from agents.tools.skills import skill_texts, skill_tool
from agents.web.guard import FetchGuard, hosts_in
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
    services = services or Services(Models(config.models), Web(config.web, redact=config.redact))
    async with AsyncExitStack() as stack:
        models, web, servers = services.models, services.web, Servers(config.environ)
        for part in (models, web, servers):
            stack.push_async_callback(part.close)
        for soul in souls.values():
            models.prepare([soul.model, *soul.fallbacks], soul.temperature)
        sandbox = await open_sandbox(config.sandbox)
        stack.push_async_callback(sandbox.close)
        await servers.start(souls)

        tools = [ask_user, calculate, *memory_tools(storage.memories, souls.values())]
        tools += [*web.tools.values(), *sandbox.tools.values()]
        shared = {tool.name: ToolSpec(tool, "built-in") for tool in tools}
        shared["schedule"] = replace(shared["schedule"], available=lambda turn: turn.schedules is not None)
        shared |= _chat_tools(
            Digester(souls[SUMMARISER], models, min(config.models.context_tokens, MOST_ROOM))
        )

        def built_in(name: str, soul: Soul) -> ToolSpec:
            if name == "read_page" and config.web.fetch_guard:
                return ToolSpec(web.read_page_tool(_fetch_guard(soul)), "built-in")
            if name == "read_file":
                return ToolSpec(sandbox.read_file_for(soul.tools), "built-in")
            return shared[name]

        def served(soul: Soul) -> dict[str, list[BaseTool]]:
            return {name: [*map(services.custom_tool, up)] for name, up in servers.tools(soul).items()}

        def build(soul: Soul, graphs: SoulGraphs) -> StateGraph[Any, Any, Any, Any]:
            if soul.pattern:
                graph: StateGraph[Any] = import_module(f"agents.patterns.{soul.pattern}").build(soul, graphs)
                return graph
            specs = [delegation(souls[name], graphs) for name in delegates(soul, souls)]
            functions = own_tools(soul)
            replaced = {*souls, *soul.mcp, *(tool.name for tool in functions)}
            specs += [built_in(name, soul) for name in soul.tools if name in shared and name not in replaced]
            specs += [ToolSpec(services.custom_tool(tool), "custom") for tool in functions]
            if load_skill := skill_tool(soul):
                specs.append(ToolSpec(load_skill, "built-in"))
            instructions = soul.prompt
            if "execute" in soul.tools:
                instructions += f"\n\n{sandbox.description}"
            toolbox = Toolbox(soul, specs, partial(served, soul), config.redact)
            return Agent(soul, instructions, toolbox, models, storage.memories.for_turn).graph()

        # About a quarter of the model's context, at four characters a token.
        yield Team(
            SoulGraphs(souls, models, build), models, storage, history_characters=config.models.context_tokens
        )


def _chat_tools(digester: Digester) -> dict[str, ToolSpec]:
    search = ToolSpec(
        search_chat, "built-in", available=lambda turn: bool(turn.chat and turn.chat.searchable)
    )
    read = ToolSpec(read_chat_tool(digester), "built-in", available=lambda turn: turn.chat is not None)
    return {spec.tool.name: spec for spec in (search, read)}


def _fetch_guard(soul: Soul) -> FetchGuard:
    return FetchGuard(hosts_in("\n".join([soul.description, soul.prompt, *skill_texts(soul)])))
