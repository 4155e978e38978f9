"""Runs a command on this host, under the supervisor and the watchdog. By itself it confines nothing."""

import asyncio
import marshal
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

from agents.sandbox.backends import system
from agents.sandbox.backends.environment import PLAIN, CommandEnvironment, merge_variables
from agents.sandbox.backends.interface import (
    KILLED,
    TIMED_OUT,
    BackendUnavailable,
    CommandResult,
    OutputBuffer,
)
from agents.sandbox.backends.paths import from_host, link_beside_workspace, to_host, variables_to_host
from agents.sandbox.backends.watchdog import exceeded_limit, lower_priority
from agents.sandbox.config import MB, SandboxConfig
from agents.sandbox.threads import in_thread, run_shielded
from agents.sandbox.workspace import Workspace

SUPERVISOR = str(Path(__file__).with_name("supervisor.py"))
WATCH_SECONDS = 0.1
FULL_SHARE_SECONDS = 2
"""A command keeps its share of the CPU for this long, so that a quick one is quick on a busy host too."""
SPARE_PROCESSES = 16
"""The kernel's limit lies this far above the watchdog's, which gives the clearer message."""
MAX_PRINTED_MB = 64

LaunchPlan = dict[str, object]


class Local:
    summary = "code runs with the bot's own rights and can read its secrets"
    model_notes = "Commands must install nothing."
    has_network = True
    confines_locally = False
    shares_folders = True

    def __init__(self, config: SandboxConfig, packages: Path | None) -> None:
        self.config, self.packages = config, packages
        self._bash = system.find_program("bash")
        self._running: set[asyncio.subprocess.Process] = set()
        self._closed = False

    def path_of(self, mount: str, folder: Path) -> str:
        return str(folder)

    def new_owner(self) -> int | None:
        return None

    def plan(self, command: str, workspace: Workspace, environment: CommandEnvironment) -> LaunchPlan:
        """Describe what the supervisor is to start."""
        return self.plan_in_place(command, workspace, environment, [], None)

    def plan_in_place(
        self,
        command: str,
        workspace: Workspace,
        environment: CommandEnvironment,
        launcher: list[str],
        processes: int | None,
    ) -> LaunchPlan:
        link_beside_workspace(workspace, environment.folders)
        return {
            "argv": [*launcher, *self.shell(to_host(command, workspace, environment.folders), processes)],
            "environment": merge_variables(
                variables_to_host(environment, workspace),
                system.environment(str(workspace.tmp), str(self.packages or "")),
            ),
        }

    def shell(self, command: str, processes: int | None) -> list[str]:
        limits = ["-c 0", "-n 1024", f"-f {self.config.disk_mb * 1024}"]
        if sys.platform == "linux":
            # The data limit, unlike that on address space, lets Java and Node start.
            limits.append(f"-d {self.config.memory_mb * 1024}")
        if processes:
            limits.append(f"-u {processes + SPARE_PROCESSES}")
        # One at a time: where the host's own limit is lower, that call fails and the host's limit stands.
        script = "".join(f"ulimit {limit} 2>/dev/null; " for limit in limits) + 'exec -a bash "$BASH" -c "$0"'
        return [self._bash, "-c", script, command]

    async def run(
        self, command: str, workspace: Workspace, seconds: int, environment: CommandEnvironment = PLAIN
    ) -> CommandResult:
        plan = self.plan(command, workspace, environment) | {"seconds": seconds}
        source, sink = os.pipe()
        with os.fdopen(source, "rb", buffering=0) as pipe:
            try:
                supervisor = await _start(workspace, sink)
            finally:
                os.close(sink)
            started, output = time.monotonic(), _Output()
            self._running.add(supervisor)
            transport = None
            try:
                transport, _ = await asyncio.get_running_loop().connect_read_pipe(lambda: output, pipe)
                assert supervisor.stdin
                supervisor.stdin.write(marshal.dumps(plan))
                stopped = await self._watch(supervisor, workspace, output, started + seconds)
            finally:
                exit_code = await run_shielded(_stop(supervisor, output, transport))
                self._running.discard(supervisor)
        if self._closed:
            raise BackendUnavailable("it was shut down")
        text = from_host(output.capture.text(), workspace, environment.folders)
        if stopped:
            return CommandResult(KILLED, text, stopped)
        if exit_code == KILLED and time.monotonic() - started >= seconds:
            return CommandResult(TIMED_OUT, text, f"more than {seconds} s")
        return CommandResult(exit_code, text)

    async def release(self, workspace: Workspace) -> None:
        return

    async def close(self) -> None:
        self._closed = True
        for supervisor in list(self._running):
            assert supervisor.stdin
            supervisor.stdin.close()
            await supervisor.wait()

    async def _watch(
        self, supervisor: asyncio.subprocess.Process, workspace: Workspace, output: "_Output", deadline: float
    ) -> str:
        lowered, lower_at = False, time.monotonic() + FULL_SHARE_SECONDS
        while time.monotonic() < deadline + 1:
            with suppress(TimeoutError):
                async with asyncio.timeout(WATCH_SECONDS):
                    await supervisor.wait()
                    return ""
            if not lowered and time.monotonic() > lower_at:
                lowered = lower_priority(supervisor.pid)
            if output.size > MAX_PRINTED_MB * MB:
                return f"more than {MAX_PRINTED_MB} MB of output"
            if limit := await in_thread(exceeded_limit, supervisor.pid, workspace, self.config):
                return limit
        return ""


class _Output(asyncio.Protocol):
    def __init__(self) -> None:
        self.capture, self.size, self.ended = OutputBuffer(), 0, asyncio.Event()

    def data_received(self, data: bytes) -> None:
        self.size += len(data)
        self.capture.add(data)

    def connection_lost(self, exc: Exception | None) -> None:
        self.ended.set()


async def _start(workspace: Workspace, output: int) -> asyncio.subprocess.Process:
    if workspace.owner is not None:
        os.fchown(output, workspace.owner, workspace.owner)  # Else the command cannot open /dev/stderr.
    try:
        return await asyncio.create_subprocess_exec(
            *(sys.executable, "-I", "-S", SUPERVISOR),
            stdin=asyncio.subprocess.PIPE,
            stdout=output,
            stderr=output,
            cwd=workspace.root,
            env=system.loader_environment(),
            start_new_session=True,
        )
    except OSError as error:
        raise BackendUnavailable(f"no process could be started: {error.strerror}") from error


async def _stop(
    supervisor: asyncio.subprocess.Process, output: _Output, transport: asyncio.ReadTransport | None
) -> int:
    assert supervisor.stdin
    supervisor.stdin.close()
    exit_code = await supervisor.wait()
    if transport:
        # On macOS a process that left its group can keep the pipe open.
        with suppress(TimeoutError):
            await asyncio.wait_for(output.ended.wait(), 1)
        transport.close()
    return exit_code
