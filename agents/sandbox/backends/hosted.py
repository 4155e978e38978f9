"""LangSmith's hosted sandboxes: one machine for each thread, which mirrors the local workspace."""

import asyncio
import json
import logging
import os
import shlex
from collections.abc import AsyncIterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from agents.sandbox.backends.environment import PLAIN, CommandEnvironment
from agents.sandbox.backends.interface import (
    KILLED,
    TIMED_OUT,
    BackendUnavailable,
    CommandResult,
    OutputBuffer,
)
from agents.sandbox.config import MAX_FILES, MB, SandboxConfig
from agents.sandbox.threads import in_thread, run_shielded
from agents.sandbox.workspace import Workspace, is_storable

if TYPE_CHECKING:
    from langsmith.sandbox import AsyncSandbox

log = logging.getLogger(__name__)

ROOT = "/workspace"
PLAN = "/tmp/.threadcrew-plan"
DENY_ALL_HOSTS = {"access_control": {"deny_list": ["~.*", "0.0.0.0/0", "::/0"]}}
# On most plans LangSmith replaces that list with its own, which allows PyPI, GitHub and others. The user
# namespace keeps a command that runs as root from joining the machine's network again.
WITHOUT_NETWORK = "unshare --user --map-root-user --net"
SUMMARY = "hosted; workspace files go to LangSmith, and only its image's packages are there"
ENVIRONMENT = "MPLBACKEND=Agg PYTHONUNBUFFERED=1 PYTHONDONTWRITEBYTECODE=1"
LIST = """
import hashlib, json, pathlib, sys
root = pathlib.Path(sys.argv[1])
(root / "out").mkdir(parents=True, exist_ok=True)
found = {}
for path in root.rglob("*"):
    if path.is_symlink():
        path.unlink()
    elif path.is_file():
        version = hashlib.sha256(path.read_bytes()).hexdigest()
        if path.stat().st_mode & 0o100:
            version += "+x"
        found[str(path.relative_to(root))] = version, path.stat().st_size
print(json.dumps(found))
"""


class LangSmith:
    summary = SUMMARY
    has_network = False
    model_notes = "There is no network, so nothing can be downloaded or installed."
    confines_locally = False
    shares_folders = False

    def __init__(self, config: SandboxConfig, packages: Path | None) -> None:
        if not os.environ.get("LANGSMITH_API_KEY"):
            raise BackendUnavailable("LANGSMITH_API_KEY is not set")
        from langsmith import sandbox

        self._config, self._sdk = config, sandbox
        self._client = sandbox.AsyncSandboxes()
        self._machines: dict[Workspace, AsyncSandbox] = {}
        self._network_checked = False

    def path_of(self, mount: str, folder: Path) -> str:
        return mount

    def new_owner(self) -> int | None:
        return None

    async def run(
        self, command: str, workspace: Workspace, seconds: int, environment: CommandEnvironment = PLAIN
    ) -> CommandResult:
        try:
            machine = await self._machine(workspace)
            await _upload(machine, workspace)
            result = await self._execute(machine, command, seconds)
            stopped = result.stopped or await self._download(machine, workspace)
        except (self._sdk.SandboxClientError, ValueError) as error:
            await self.release(workspace)
            raise BackendUnavailable(f"LangSmith: {error}") from error
        except asyncio.CancelledError:
            await run_shielded(self.release(workspace))
            raise
        if stopped:
            await self.release(workspace)
            return CommandResult(TIMED_OUT if result.stopped else KILLED, result.output, stopped)
        return result

    async def release(self, workspace: Workspace) -> None:
        if machine := self._machines.pop(workspace, None):
            try:
                await self._client.delete_sandbox(machine.name)
            except self._sdk.SandboxClientError as error:
                log.warning("A hosted sandbox was left to expire: %s", type(error).__name__)

    async def close(self) -> None:
        await asyncio.gather(*map(self.release, list(self._machines)))
        await self._client.aclose()

    async def _machine(self, workspace: Workspace) -> "AsyncSandbox":
        if workspace in self._machines:
            with suppress(self._sdk.SandboxClientError):
                await self._machines[workspace].run("true")
                return self._machines[workspace]
            await self.release(workspace)
        self._machines[workspace] = await self._client.create_sandbox(
            timeout=120,
            idle_ttl_seconds=600,
            delete_after_stop_seconds=60,
            mem_bytes=self._config.memory_mb * MB,
            proxy_config=DENY_ALL_HOSTS,
        )
        if not self._network_checked:
            await self._check_network(self._machines[workspace])
        return self._machines[workspace]

    async def _check_network(self, machine: "AsyncSandbox") -> None:
        """Learn from the first machine, which is the probe's, whether commands can be cut off the network."""
        if (await machine.run(f"{WITHOUT_NETWORK} true")).exit_code:
            self.has_network = True
            self.summary = (
                f"{SUMMARY}; `unshare` fails there, so code may reach the hosts that your plan allows"
            )
            self.model_notes = "Download and install nothing."
            log.warning("The sandbox is %s.", self.summary)
        self._network_checked = True

    async def _execute(self, machine: "AsyncSandbox", command: str, seconds: int) -> CommandResult:
        limits = f"ulimit -c 0 -f {self._config.disk_mb * 1024} -u {self._config.processes}"
        shell = "bash" if self.has_network else f"{WITHOUT_NETWORK} bash"
        script = f"cd {ROOT}; {limits}; export {ENVIRONMENT}; exec {shell} -c {shlex.quote(command)} 2>&1"
        capture = OutputBuffer()
        try:
            handle = await machine.run(script, timeout=seconds, kill_on_disconnect=True, wait=False)
            async for chunk in handle:
                capture.add(chunk.data.encode())
            return CommandResult((await handle.result).exit_code, capture.text())
        except self._sdk.CommandTimeoutError:
            return CommandResult(TIMED_OUT, capture.text(), f"more than {seconds} s")

    async def _download(self, machine: "AsyncSandbox", workspace: Workspace) -> str:
        """Copy the machine's changes here. Return the limit that the files are over, if any."""
        remote = {path: entry for path, entry in (await _listing(machine)).items() if is_storable(path)}
        if len(remote) > MAX_FILES or sum(size for _, size in remote.values()) > self._config.disk_mb * MB:
            return f"more than {self._config.disk_mb} MB of disk or {MAX_FILES} files"
        versions = {path: version for path, (version, _) in remote.items()}
        await in_thread(workspace.keep_only, versions)
        for path, version in versions.items():
            if workspace.versions.get(path) != version:
                await workspace.put(path, _read(machine, path), version.endswith("+x"))
        return ""


async def _read(machine: "AsyncSandbox", path: str) -> AsyncIterator[bytes]:
    yield await machine.read(f"{ROOT}/{path}")


async def _listing(machine: "AsyncSandbox") -> dict[str, tuple[str, int]]:
    result = await machine.run(shlex.join(["python3", "-I", "-c", LIST, ROOT]))
    return {path: (version, size) for path, (version, size) in json.loads(result.stdout).items()}


async def _upload(machine: "AsyncSandbox", workspace: Workspace) -> None:
    remote = {path: version for path, (version, _) in (await _listing(machine)).items()}
    steps = [["rm", "-f", "--", path] for path in remote.keys() - workspace.versions.keys()]
    for number, (path, version) in enumerate(workspace.versions.items()):
        if remote.get(path) != version:
            staged = f"{PLAN}-{number}"
            await machine.write(staged, await in_thread((workspace.root / path).read_bytes))
            mode = "755" if version.endswith("+x") else "644"
            steps += [
                ["rm", "-rf", "--", path],
                ["install", "-D", "-m", mode, "--", staged, path],
                ["rm", staged],
            ]
    if steps:
        await machine.write(PLAN, "\n".join(map(shlex.join, steps)))
        if (await machine.run(f"cd {ROOT} && sh -e {PLAN}")).exit_code:
            raise BackendUnavailable("the workspace could not be copied to LangSmith")
