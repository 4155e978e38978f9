"""The `install_packages` tool. The rest of this package is imported when a command first needs it."""

import re
import shutil
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from functools import cached_property
from typing import TYPE_CHECKING

from langchain_core.tools import BaseTool, StructuredTool, ToolException
from langgraph.prebuilt import ToolRuntime
from pydantic import BaseModel

from agents.context import current_turn, report
from agents.packages.errors import PackageError
from agents.packages.local_modules import NODE_MODULES, link_modules
from agents.repos.config import FOLDER
from agents.sandbox.backends.environment import PLAIN, CommandEnvironment
from agents.sandbox.backends.interface import Backend
from agents.sandbox.config import SandboxConfig
from agents.sandbox.ordering import position_in_step
from agents.sandbox.pool import WorkspacePool
from agents.sandbox.threads import in_thread
from agents.sandbox.workspace import Workspace
from agents.seam import Turn

if TYPE_CHECKING:
    from agents.packages.declarations import Read
    from agents.packages.service import Packages

DESCRIPTION = "Install Python packages from wheels for this thread's commands, such as `scipy` or `rich>=13`."
NPM_DESCRIPTION = " For an npm package write `npm:lodash@4`."
INSTALLS = re.compile(
    r"(?:^|[\s;&|(])(?:pip3?|uv(?: pip)?|poetry|pdm|npm|pnpm|yarn) (?:install|i|ci|add|sync)\b"
)


class InstallPackages(BaseModel):
    names: list[str]


class SandboxPackages:
    """What the sandbox needs of packages, whatever its backend can do."""

    def __init__(self, config: SandboxConfig, backend: Backend | None, programs: Collection[str]) -> None:
        self._config = config
        self._backend = backend if backend and backend.shares_folders else None
        self._has_node = "node" in programs and bool(shutil.which("npm"))

    @cached_property
    def _packages(self) -> "Packages":
        from agents.packages.service import Packages

        assert self._backend
        return Packages(self._config, self._backend, self._has_node)

    def tools(self, pool: WorkspacePool) -> dict[str, BaseTool]:
        """Give `install_packages`, unless it could not be used."""
        if not self._backend or self._config.install == ():
            return {}

        async def install_packages(runtime: ToolRuntime, names: list[str]) -> str:
            turn = current_turn()
            async with pool.hold(turn.thread_id, *position_in_step(runtime)):
                report("installing packages")
                try:
                    return await self._packages.install(turn, names)
                except PackageError as error:
                    raise ToolException(f"Error: nothing was installed. {error}") from error

        tool = StructuredTool(
            name="install_packages",
            description=DESCRIPTION + (NPM_DESCRIPTION if self._has_node else ""),
            args_schema=InstallPackages,
            coroutine=install_packages,
            handle_tool_error=True,
        )
        return {tool.name: tool}

    async def install_declared(self, turn: Turn, paths: Collection[str], read: "Read") -> str:
        return await self._packages.install_declared(turn, paths, read) if self._backend else ""

    @asynccontextmanager
    async def environment(self, turn: Turn, workspace: Workspace) -> AsyncIterator[CommandEnvironment]:
        if not self._backend:
            yield PLAIN
            return
        async with self._packages.environment(turn) as environment:
            if workspace.repo and (installed := environment.folders.get(NODE_MODULES)):
                seen_at = self._backend.path_of(NODE_MODULES, installed)
                await in_thread(link_modules, workspace.root / FOLDER, installed, seen_at)
            yield environment

    def advice(self, command: str) -> str:
        """Say what to do instead, if a command tries to install packages."""
        if not self._backend or self._backend.has_network or not INSTALLS.search(command):
            return ""
        tool = "" if self._config.install == () else " For more, use install_packages if you have it."
        return (
            f"A command cannot install. Run programs such as pytest directly, with what is installed.{tool}"
        )
