"""Puts the team together: models and the sandbox at start-up, and the souls' graphs again after each edit."""

from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from typing import Any

from langchain_core.tools import BaseTool
from langgraph.graph import StateGraph

from agents.config import TeamConfig
from agents.definitions import DefinitionReader, Definitions
from agents.graph.agent import Agent
from agents.graph.delegation import delegation
from agents.graph.interrupts import ask_user
from agents.graph.soul_graphs import SoulGraphs
from agents.graph.summary import SUMMARISER
from agents.graph.toolbox import Toolbox, ToolSpec
from agents.models.client import Models
from agents.reload.custom_tools import Connections, CustomTools
from agents.reload.live_team import LiveTeam
from agents.reload.watcher import Watcher
from agents.repos.offering import described, search_tools
from agents.sandbox.sandbox import Sandbox, open_sandbox
from agents.seam import GrantRows
from agents.souls.roster import delegates
from agents.souls.soul import Soul
from agents.storage.backends import Storage
from agents.team import Team
from agents.telemetry.export import exporting
from agents.tools.calculate import calculate
from agents.tools.chat import read_chat_tool, search_chat
from agents.tools.chat_digest import MOST_ROOM, Digester
from agents.tools.mcp import Servers, SignIns
from agents.tools.memory import memory_tools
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
    config: TeamConfig, storage: Storage, services: Services | None = None, grants: GrantRows | None = None
) -> AsyncIterator[LiveTeam]:
    watcher = Watcher(DefinitionReader.of(config))
    services = services or Services(Models(config.models), Web(config.web, redact=config.redact))
    async with AsyncExitStack() as stack:
        await stack.enter_async_context(exporting(config.environ))
        for part in (services.models, services.web):
            stack.push_async_callback(part.close)
        sandbox = await open_sandbox(config.sandbox, config.repos)
        stack.push_async_callback(sandbox.close)
        builder = TeamBuilder(config, storage, services, sandbox)
        sign_ins = SignIns(grants, config.sandbox.home) if grants else None
        connections = Connections(lambda: Servers(config.environ, sign_ins=sign_ins))
        team = LiveTeam(watcher, services.models, connections, builder.build)
        stack.push_async_callback(team.close)
        await team.start()
        yield team


@dataclass(frozen=True)
class TeamBuilder:
    """Holds what lasts as long as the process, and builds a team on it from one version of the souls."""

    config: TeamConfig
    storage: Storage
    services: Services
    sandbox: Sandbox

    def build(self, definitions: Definitions, custom: CustomTools) -> Team:
        souls, models = definitions.souls, self.services.models
        graphs = SoulGraphs(souls, models, partial(self._graph, self._shared_tools(souls), custom))
        # About a quarter of the model's context, at four characters a token.
        return Team(graphs, models, self.storage, history_characters=self.config.models.context_tokens)

    def _shared_tools(self, souls: Mapping[str, Soul]) -> dict[str, ToolSpec]:
        tools = [ask_user, calculate, *memory_tools(self.storage.memories, souls.values())]
        tools += [*self.services.web.tools.values(), *self.sandbox.tools.values()]
        shared = {tool.name: ToolSpec(tool, "built-in") for tool in tools}
        shared["schedule"] = replace(shared["schedule"], available=lambda turn: turn.schedules is not None)
        if repos := self.sandbox.repos:
            shared["open_repo"] = replace(shared["open_repo"], available=repos.is_offered)
            from agents.pull_requests.tools import PullRequests

            for tool in PullRequests(repos, self.sandbox.workspace, self.config.redact).tools():
                shared[tool.name] = ToolSpec(tool, "built-in", available=repos.is_offered)
        room = min(self.config.models.context_tokens, MOST_ROOM)
        shared |= _chat_tools(Digester(souls[SUMMARISER], self.services.models, room))
        return shared

    def _built_in(self, name: str, soul: Soul, shared: Mapping[str, ToolSpec]) -> ToolSpec:
        if name == "read_page" and self.config.web.fetch_guard:
            return ToolSpec(self.services.web.read_page_tool(_fetch_guard(soul)), "built-in")
        if name == "read_file":
            return ToolSpec(self.sandbox.read_file_for(soul.tools), "built-in")
        return shared[name]

    def _served(self, custom: CustomTools, soul: Soul) -> dict[str, list[BaseTool]]:
        return {name: [*map(self.services.custom_tool, up)] for name, up in custom.served(soul).items()}

    def _graph(
        self, shared: Mapping[str, ToolSpec], custom: CustomTools, soul: Soul, graphs: SoulGraphs
    ) -> StateGraph[Any, Any, Any, Any]:
        if soul.pattern:
            graph: StateGraph[Any] = import_module(f"agents.patterns.{soul.pattern}").build(soul, graphs)
            return graph
        souls, functions = graphs.souls, custom.functions[soul.name]
        specs = [delegation(described(souls[name], shared), graphs) for name in delegates(soul, souls)]
        replaced = {*souls, *soul.mcp, *(tool.name for tool in functions)}
        built_in = [name for name in soul.tools if name in shared and name not in replaced]
        specs += [self._built_in(name, soul, shared) for name in built_in]
        specs += search_tools(built_in, shared)
        specs += [ToolSpec(self.services.custom_tool(tool), "custom") for tool in functions]
        if load_skill := skill_tool(soul):
            specs.append(ToolSpec(load_skill, "built-in"))
        instructions = soul.prompt
        if "execute" in soul.tools:
            instructions += f"\n\n{self.sandbox.description}"
        toolbox = Toolbox(soul, specs, partial(self._served, custom, soul), self.config.redact)
        return Agent(
            soul, instructions, toolbox, self.services.models, self.storage.memories.for_turn
        ).graph()


def _chat_tools(digester: Digester) -> dict[str, ToolSpec]:
    search = ToolSpec(
        search_chat, "built-in", available=lambda turn: bool(turn.chat and turn.chat.searchable)
    )
    read = ToolSpec(read_chat_tool(digester), "built-in", available=lambda turn: turn.chat is not None)
    return {spec.tool.name: spec for spec in (search, read)}


def _fetch_guard(soul: Soul) -> FetchGuard:
    return FetchGuard(hosts_in("\n".join([soul.description, soul.prompt, *skill_texts(soul)])))
