"""The interface of a backend, which is one way to run a command in confinement."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from agents.sandbox.backends.environment import PLAIN, CommandEnvironment
from agents.sandbox.config import MAX_OUTPUT_BYTES
from agents.sandbox.workspace import Workspace

TIMED_OUT = 124
KILLED = 137


class BackendUnavailable(Exception):
    """The backend cannot run commands. The text says why."""


@dataclass(frozen=True)
class CommandResult:
    exit_code: int
    output: str
    stopped: str = ""
    """The limit that ended it, such as `more than 120 s`."""


class Backend(Protocol):
    summary: str
    """This tells the operator what the backend protects."""
    model_notes: str
    """This tells the coder what differs from an ordinary machine."""
    has_network: bool
    """Commands can reach other hosts."""
    confines_locally: bool
    """Commands run here and must not reach this host's files and ports."""
    shares_folders: bool
    """Commands can be given folders of this host. If not, their `CommandEnvironment` is ignored."""

    def path_of(self, mount: str, folder: Path) -> str:
        """Give the path by which programs open a folder of a `CommandEnvironment`."""

    def new_owner(self) -> int | None:
        """Choose a user id for a new workspace's commands. None stands for the bot's own."""

    async def run(
        self, command: str, workspace: Workspace, seconds: int, environment: CommandEnvironment = PLAIN
    ) -> CommandResult:
        """When this returns or is cancelled, none of the command's processes is left."""

    async def release(self, workspace: Workspace) -> None: ...

    async def close(self) -> None: ...


class OutputBuffer:
    """Keeps the start and the end of an output of any length."""

    def __init__(self) -> None:
        self._kept = bytearray()
        self._cut = 0

    def add(self, data: bytes) -> None:
        self._kept += data
        if (excess := len(self._kept) - MAX_OUTPUT_BYTES) > 0:
            del self._kept[MAX_OUTPUT_BYTES // 2 : MAX_OUTPUT_BYTES // 2 + excess]
            self._cut += excess

    def text(self) -> str:
        middle = MAX_OUTPUT_BYTES // 2
        mark = f"\n[… {self._cut} bytes were cut …]\n".encode() if self._cut else b""
        return (self._kept[:middle] + mark + self._kept[middle:]).decode(errors="replace")
