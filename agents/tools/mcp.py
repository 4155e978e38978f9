"""The souls' MCP servers. One that is down takes away its own tools and nothing else."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from langchain_core.tools import BaseTool

from agents.notices import tell_thread
from agents.seam import Check, GrantRows
from agents.souls.soul import Soul

if TYPE_CHECKING:
    from agents.tools.mcp_connection import Connection

READ_ONLY = "mcp_read_only"
PLACEHOLDER = "mcp_placeholder"
"""Keys of a tool's metadata: its server says that it changes nothing, or it only says why the server is off."""


@dataclass(frozen=True)
class SignIns:
    """Where `threadcrew connect` keeps its grants, and the folder that may hold their key."""

    rows: GrantRows
    home: Path


@dataclass(frozen=True)
class Timeouts:
    """How long to wait for a server, in seconds."""

    start: float = 10
    """How long start-up waits. A slower server joins when it is ready."""
    connect: float = 60
    """`npx` and `uvx` may have to download the server first."""
    ping: float = 10
    first_retry: float = 1
    longest_retry: float = 60


class Servers:
    def __init__(
        self, environ: Mapping[str, str], timeouts: Timeouts | None = None, sign_ins: SignIns | None = None
    ) -> None:
        self._sign_ins = sign_ins
        self._environ = environ
        self._timeouts = timeouts or Timeouts()
        self._connections: dict[tuple[str, str], Connection] = {}

    async def start(self, souls: Mapping[str, Soul]) -> None:
        wanted = [(soul, name) for soul in souls.values() for name in soul.mcp]
        if not wanted:
            return
        from agents.tools.mcp_connection import Connection

        for soul, name in wanted:
            self._connections[soul.name, name] = Connection(
                soul, name, self._environ, self._timeouts, self._sign_ins
            )
        with suppress(TimeoutError):
            async with asyncio.timeout(self._timeouts.start):
                for connection in self._connections.values():
                    await connection.attempted.wait()

    def tools(self, soul: Soul) -> dict[str, list[BaseTool]]:
        """Give the tools of each server that is up now. The thread is told of one that needs a sign-in."""
        tools = {}
        for name in soul.mcp:
            if not (connection := self._connections.get((soul.name, name))):
                continue
            if connection.tools:
                tools[name] = list(connection.tools)
            elif connection.sign_in_notice:
                tell_thread(connection.sign_in_notice)
                tools[name] = [connection.placeholder()]
        return tools

    def checks(self) -> list[Check]:
        return [
            Check(f"MCP server {name} of {soul}", bool(connection.tools), connection.detail)
            for (soul, name), connection in self._connections.items()
        ]

    async def close(self) -> None:
        await asyncio.gather(*(connection.close() for connection in self._connections.values()))
        self._connections.clear()
