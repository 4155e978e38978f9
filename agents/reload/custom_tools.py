"""The operator's own tools for one version of the team. What an edit leaves alone is shared with the next."""

import asyncio
import threading
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field

from langchain_core.tools import BaseTool

from agents.seam import SetupError
from agents.souls.snapshot import TOOLS_FILE
from agents.souls.soul import Soul
from agents.tools.mcp import Servers
from agents.tools.own import own_tools

IMPORT_SECONDS = 20
"""How long new turns wait for an edited tools.py."""


@dataclass(frozen=True)
class CustomTools:
    functions: Mapping[str, list[BaseTool]] = field(default_factory=dict)
    """The tools of each soul's tools.py, by the soul's name."""
    servers: Mapping[tuple[str, str], Servers] = field(default_factory=dict)
    """A connection for each name of a soul and of one of its MCP servers."""

    def served(self, soul: Soul) -> dict[str, list[BaseTool]]:
        """Give the tools of each of the soul's servers that is up now."""
        connections = (self.servers[soul.name, name] for name in soul.mcp)
        return {name: tools for each in connections for name, tools in each.tools(soul).items()}


def same_code(soul: Soul, earlier: Soul) -> bool:
    return (soul.folder, soul.code) == (earlier.folder, earlier.code)


def same_server(name: str, soul: Soul, earlier: Soul) -> bool:
    """Say whether a connection that was made for the earlier soul can serve this one."""

    def depends_on(each: Soul) -> object:
        programs = each.code.programs if each.code and soul.mcp[name].command else ()
        guards = [tool for tool in (*each.needs_approval, *each.admin_only) if tool.startswith(name)]
        return each.mcp.get(name), each.folder, programs, guards

    return depends_on(soul) == depends_on(earlier)


async def own_tools_in_thread(soul: Soul) -> list[BaseTool]:
    """Run the soul's tools.py without holding up the loop."""
    loaded: Future[list[BaseTool]] = Future()

    def load() -> None:
        try:
            loaded.set_result(own_tools(soul))
        except Exception as error:  # noqa: BLE001 - raised again where it is awaited
            loaded.set_exception(error)

    # Not an executor's thread, which the process would wait for if the import never ends.
    loaded.set_running_or_notify_cancel()
    threading.Thread(target=load, daemon=True).start()
    return await asyncio.wrap_future(loaded)


async def edited_tools(soul: Soul) -> list[BaseTool]:
    try:
        async with asyncio.timeout(IMPORT_SECONDS):
            return await own_tools_in_thread(soul)
    except TimeoutError:
        raise SetupError(
            f"{soul.folder / TOOLS_FILE}:1: its import did not end in {IMPORT_SECONDS:g} s; "
            "move slow work into its functions"
        ) from None


class Connections:
    """Every MCP connection that some version of the team uses."""

    def __init__(self, new_servers: Callable[[], Servers]) -> None:
        self._new_servers = new_servers
        self._open: set[Servers] = set()

    async def open(self, wanted: Collection[tuple[Soul, str]]) -> dict[tuple[str, str], Servers]:
        """Connect to these servers of these souls, all at once."""
        opened = {(soul.name, name): self._new_servers() for soul, name in wanted}
        self._open.update(opened.values())
        async with asyncio.TaskGroup() as group:
            for soul, name in wanted:
                with_one_server = soul.model_copy(update={"mcp": {name: soul.mcp[name]}})
                group.create_task(opened[soul.name, name].start({soul.name: with_one_server}))
        return opened

    def unused(self, in_use: Collection[CustomTools]) -> set[Servers]:
        return self._open - {servers for tools in in_use for servers in tools.servers.values()}

    async def close(self, unused: set[Servers]) -> None:
        await asyncio.gather(*(servers.close() for servers in unused))
        self._open -= unused
