"""macOS's Seatbelt, through nono-py."""

import json
import sys
from pathlib import Path

from agents.sandbox.backends import system
from agents.sandbox.backends.environment import CommandEnvironment
from agents.sandbox.backends.interface import BackendUnavailable
from agents.sandbox.backends.local import LaunchPlan, Local
from agents.sandbox.config import SandboxConfig
from agents.sandbox.workspace import Workspace

MACOS = (
    *("System/Library", "System/Cryptexes", "System/Volumes/Preboot/Cryptexes", "Library/Apple"),
    *("Library/Developer/CommandLineTools", "Library/Frameworks", "Library/Fonts", "Applications/Xcode.app"),
    *(
        "private/var/db/dyld",
        "private/var/db/timezone",
        "private/var/select",
        "usr/local/Cellar",
        "usr/local/opt",
    ),
    *(f"opt/homebrew/{folder}" for folder in ("bin", "lib", "include", "share", "opt", "Cellar")),
    *("dev/random", "dev/urandom", "dev/zero"),
)
LAUNCHER = """
import json, os, signal, sys
from nono_py import AccessMode, CapabilitySet, apply

rights = CapabilitySet()
for mode, paths in zip((AccessMode.READ, AccessMode.READ_WRITE), json.loads(sys.argv[1])):
    for path in paths:
        (rights.allow_path if os.path.isdir(path) else rights.allow_file)(path, mode)
rights.block_network()
apply(rights)
for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
    signal.signal(ignored_by_python, signal.SIG_DFL)
os.execv(sys.argv[2], sys.argv[2:])
"""


class Seatbelt(Local):
    summary = "no network, no host files; weaker than bubblewrap, as a process that detaches can live on"
    model_notes = (
        "Programs cannot open /workspace or /tmp by those names. "
        "There is no network, so a command can download nothing."
    )
    has_network = False
    confines_locally = True

    def __init__(self, config: SandboxConfig, packages: Path | None) -> None:
        if sys.platform != "darwin":
            raise BackendUnavailable("this host is not macOS")
        super().__init__(config, packages)
        readable = system.readable_paths(config.home, system.SYSTEM + MACOS)
        if packages:
            readable.append(packages)
        self._readable: list[str] = [str(path) for path in readable]

    def plan(self, command: str, workspace: Workspace, environment: CommandEnvironment) -> LaunchPlan:
        readable = [*self._readable, *map(str, environment.folders.values())]
        paths = json.dumps([readable, [str(workspace.root), str(workspace.tmp), "/dev/null"]])
        return self.plan_in_place(
            command, workspace, environment, [sys.executable, "-I", "-c", LAUNCHER, paths], None
        )
