"""The tools that each soul's model would be offered, gathered from parts that are tried one by one.

`threadcrew doctor` cannot ask the assembled team, since one broken part keeps the team from starting.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from langchain_core.tools import BaseTool

from agents.graph.delegation import delegation_schema
from agents.graph.interrupts import ask_user
from agents.graph.summary import SUMMARISER
from agents.graph.toolbox import ToolSpec
from agents.models.client import Models
from agents.sandbox.sandbox import Sandbox
from agents.souls.roster import delegates
from agents.souls.soul import Soul
from agents.storage.memories import Memories
from agents.tools.calculate import calculate
from agents.tools.chat import read_chat_tool, search_chat
from agents.tools.chat_digest import MOST_ROOM, Digester
from agents.tools.memory import memory_tools
from agents.tools.skills import skill_tool

MOST_TOOLS = 127
"""OpenAI takes 128 tools in a request, and the probe brings one."""

Schema = dict[str, Any]


class ToolSurvey:
    def __init__(self, souls: Mapping[str, Soul]) -> None:
        self._souls = souls
        self._built_in = {tool.name: tool for tool in (ask_user, calculate)}
        self._custom: defaultdict[str, list[BaseTool]] = defaultdict(list)
        self._sandbox: Sandbox | None = None

    def add_built_in(self, tools: Iterable[BaseTool]) -> None:
        self._built_in |= {tool.name: tool for tool in tools}

    def add_memories(self, memories: Memories) -> None:
        self.add_built_in(memory_tools(memories))

    def add_sandbox(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self.add_built_in(sandbox.tools.values())

    def add_chat(self, models: Models) -> None:
        if summariser := self._souls.get(SUMMARISER):
            self.add_built_in([search_chat, read_chat_tool(Digester(summariser, models, MOST_ROOM))])

    def add_custom(self, soul: Soul, tools: Iterable[BaseTool]) -> None:
        self._custom[soul.name] += tools

    def batches(self, souls: Iterable[Soul]) -> list[list[Schema]]:
        """Return these souls' tools in few lists. Each soul's tools are together in one of them."""
        batches: list[dict[str, Schema]] = [{}]
        for own in map(self._schemas, souls):
            for batch in batches:
                agrees = all(batch.get(name, schema) == schema for name, schema in own.items())
                if not batch or (agrees and len(batch | own) <= MOST_TOOLS):
                    batch |= own
                    break
            else:
                batches.append(own)
        return [list(batch.values()) for batch in batches]

    def _schemas(self, soul: Soul) -> dict[str, Schema]:
        built_in = dict(self._built_in)
        if self._sandbox:
            built_in["read_file"] = self._sandbox.read_file_for(soul.tools)
        tools = [*map(built_in.get, soul.tools), skill_tool(soul)]
        schemas = [ToolSpec(tool, "built-in").schema for tool in tools if tool]
        schemas += [delegation_schema(self._souls[name]) for name in delegates(soul, self._souls)]
        schemas += [ToolSpec(tool, "custom").schema for tool in self._custom[soul.name]]
        return {schema["function"]["name"]: schema for schema in schemas}
