"""The sandbox as the team sees it: tools, a description for the coder, and a line for the doctor."""

import asyncio
import logging
import sys
from collections.abc import Collection, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from langchain_core.tools import BaseTool
from langgraph.prebuilt import ToolRuntime

from agents.documents.reader import DocumentReader
from agents.packages.tool import SandboxPackages
from agents.repos.config import ReposConfig
from agents.sandbox.backends import BACKENDS, FIXES
from agents.sandbox.backends.interface import Backend, BackendUnavailable
from agents.sandbox.capacity import command_limit
from agents.sandbox.config import SandboxConfig
from agents.sandbox.folders import WorkerFolder, forget_workspace
from agents.sandbox.packages import install_missing, requirements
from agents.sandbox.pool import WorkspacePool
from agents.sandbox.probe import Inventory, probe
from agents.sandbox.queue import CommandQueue
from agents.sandbox.threads import in_thread
from agents.sandbox.tools import build_tools, read_file_tool, workspace_for
from agents.sandbox.workspace import Workspace
from agents.seam import Check, SetupError

if TYPE_CHECKING:
    from agents.repos.registry import Repositories

log = logging.getLogger(__name__)

CLEANUP_SECONDS = 60
DEFAULT_BACKENDS = ["seatbelt"] if sys.platform == "darwin" else ["bubblewrap", "landlock"]


class Sandbox:
    def __init__(
        self,
        config: SandboxConfig,
        repos: ReposConfig | None,
        folder: WorkerFolder,
        backend: Backend | None,
        description: str,
        check: Check,
        programs: Sequence[str] = (),
    ) -> None:
        self._config, self._folder, self._backend, self._check = config, folder, backend, check
        self._pool = WorkspacePool(config, folder, backend)
        self.repos: Repositories | None = None
        """None where the operator lists no repository."""
        self.description = description
        queue = CommandQueue(command_limit(config))
        self._documents = DocumentReader()
        self._packages = SandboxPackages(config, backend, programs)
        self.tools: dict[str, BaseTool] = build_tools(
            self._pool, backend, queue, config.seconds, description, self._documents, self._packages
        )
        self.tools |= self._packages.tools(self._pool)
        self._read_tables = read_file_tool(self._pool, self._documents, csv_as_stored=False)
        # The evidence check asks which languages could have been run.
        self.tools["execute"].metadata = {"programs": list(programs)}
        if repos and repos.repositories:
            self._add_repositories(repos)
        self._cleanup = asyncio.create_task(self._clean_up_periodically())

    def _add_repositories(self, config: ReposConfig) -> None:
        from agents.pull_requests.catch_up import follow_pull_request
        from agents.repos.registry import Repositories
        from agents.repos.sync import CheckoutSync
        from agents.repos.tool import open_repo_tool

        self.repos = Repositories(config, self._config.home, self._folder.path)
        self._pool.checkouts = CheckoutSync(self.repos, self._backend)
        follow = partial(follow_pull_request, self.repos)
        self.tools["open_repo"] = open_repo_tool(
            self._pool, self._pool.checkouts, self._packages.install_declared, follow
        )

    def workspace(self, runtime: ToolRuntime) -> AbstractAsyncContextManager[Workspace]:
        """Hold the thread's workspace for a tool call, up to date and after the step's earlier calls."""
        return workspace_for(self._pool, runtime)

    def read_file_for(self, tool_names: Collection[str]) -> BaseTool:
        """Give the `read_file` that suits a soul with these tools."""
        return self.tools["read_file"] if {"edit_file", "execute"} & {*tool_names} else self._read_tables

    def check(self) -> Check:
        return self._check

    async def forget(self, thread_id: str) -> None:
        """Remove the thread's local folders. Its stored copy is the caller's to remove."""
        await self._pool.forget(thread_id)
        await in_thread(forget_workspace, self._config.home, thread_id)

    async def close(self) -> None:
        self._cleanup.cancel()
        with suppress(asyncio.CancelledError):
            await self._cleanup
        await self._documents.close()
        if self._backend:
            await self._backend.close()
        await in_thread(self._folder.close)

    async def _clean_up_periodically(self) -> None:
        while True:
            try:
                await self._pool.clean_up()
            except OSError as error:
                log.warning("Could not remove an idle workspace: %s", error.strerror)
            await asyncio.sleep(CLEANUP_SECONDS)


async def open_sandbox(config: SandboxConfig, repos: ReposConfig | None = None) -> Sandbox:
    named = (config.backend or "").strip().lower()
    if named not in ("", "none", *BACKENDS):
        raise SetupError(
            f"THREADCREW_SANDBOX={config.backend} is unknown. Unset it, or use {', '.join(BACKENDS)} or none."
        )
    try:
        folder = await in_thread(WorkerFolder, config.home)
    except OSError as error:
        raise SetupError(f"THREADCREW_HOME must be a folder that the bot can write to: {error}") from error
    async with AsyncExitStack() as on_failure:
        on_failure.push_async_callback(in_thread, folder.close)
        sandbox = await _open(config, repos, folder, named)
        on_failure.pop_all()
    return sandbox


async def _open(
    config: SandboxConfig, repos: ReposConfig | None, folder: WorkerFolder, named: str
) -> Sandbox:
    new_sandbox = partial(Sandbox, config, repos, folder)
    if named == "none":
        reason = "the operator turned it off with THREADCREW_SANDBOX=none"
        return new_sandbox(None, _no_code_message(reason), Check("sandbox", True, f"off: {reason}"))
    packages = None if named == "langsmith" else await install_missing(config, folder.path)
    faults = []
    for name in [named] if named else DEFAULT_BACKENDS:
        try:
            backend, inventory = await _probe_backend(name, config, folder, packages)
        except BackendUnavailable as error:
            faults.append(f"{name}: {str(error).rstrip('.')}. {FIXES[name]}")
            continue
        detail = f"{name} ({backend.summary}); {command_limit(config)} at once, each with {_limits(config)}"
        check = Check("sandbox", True, detail, warning=backend.has_network)
        programs = ["python", "bash", *inventory.programs]
        return new_sandbox(backend, _describe(config, backend, inventory), check, programs)
    if named:
        raise SetupError(f"THREADCREW_SANDBOX names a backend that does not work here. {faults[0]}")
    detail = " ".join(faults) + " Or set THREADCREW_SANDBOX=langsmith for a hosted sandbox."
    log.warning("No sandbox works, so no code will run. %s", detail)
    reason = "no sandbox works on this host; `threadcrew doctor` tells the operator how to get one"
    return new_sandbox(None, _no_code_message(reason), Check("sandbox", False, detail))


async def _probe_backend(
    name: str, config: SandboxConfig, folder: WorkerFolder, packages: Path | None
) -> tuple[Backend, Inventory]:
    wanted = [requirement.name for requirement in requirements(config)]
    backend = await in_thread(BACKENDS[name], config, packages)
    async with AsyncExitStack() as on_failure:
        on_failure.push_async_callback(backend.close)
        workspace = Workspace(folder.path / "probe", config.disk_mb, backend.new_owner())
        inventory = await probe(backend, workspace, wanted)
        on_failure.pop_all()
    return backend, inventory


def _limits(config: SandboxConfig) -> str:
    return (
        f"{config.seconds} s, {config.memory_mb} MB of memory, "
        f"{config.processes} processes and {config.disk_mb} MB of disk"
    )


def _describe(config: SandboxConfig, backend: Backend, inventory: Inventory) -> str:
    return (
        f"Python {inventory.python} with {', '.join(['the standard library', *inventory.packages])}.\n"
        f"Programs: {', '.join(['bash', *inventory.programs])}.\n"
        f"Each command starts in the workspace and may use {_limits(config)}. "
        "It has no keyboard input, and nothing keeps running after it.\n"
        f"Use relative paths. {backend.model_notes}"
    )


def _no_code_message(reason: str) -> str:
    return f"Code cannot be run: {reason}. The file tools work. Say that your code was not run."
