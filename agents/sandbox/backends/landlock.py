"""Landlock and seccomp, for Linux hosts that allow no namespaces."""

import struct
import sys
from pathlib import Path

from agents.sandbox.backends import supervisor, system
from agents.sandbox.backends.environment import CommandEnvironment
from agents.sandbox.backends.interface import BackendUnavailable
from agents.sandbox.backends.local import LaunchPlan, Local
from agents.sandbox.backends.syscalls import syscall_filter
from agents.sandbox.config import SandboxConfig
from agents.sandbox.workspace import Workspace

# From linux/landlock.h.
EXECUTE, WRITE_FILE, READ_FILE, READ_DIR, TRUNCATE = 1, 1 << 1, 1 << 2, 1 << 3, 1 << 14
ALL_RIGHTS = (1 << 15) - 1
SCOPE_SOCKETS_AND_SIGNALS = 0b11
ASK_VERSION = 1
GUARDS_TRUNCATION, GUARDS_SIGNALS = 3, 6

DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom")
HARDWARE = ("proc/cpuinfo", "proc/meminfo", "sys/devices/system/cpu")
# Root's Python often lies in a folder that only root may enter. Landlock still decides what can be opened.
KEEP_PATH_ACCESS = (
    "--securebits=+no_setuid_fixup",
    "--inh-caps=-all,+dac_override",
    "--ambient-caps=+dac_override",
)


class Landlock(Local):
    summary = "no network, no host files; weaker than bubblewrap, as names of host files can be tested"
    model_notes = (
        "Programs cannot open /workspace or /tmp by those names, and multiprocessing does not work. "
        "There is no network, so a command can download nothing."
    )
    has_network = False
    confines_locally = True

    def __init__(self, config: SandboxConfig, packages: Path | None) -> None:
        super().__init__(config, packages)
        version = _version()
        if version < GUARDS_SIGNALS and not self.new_owner():
            self.summary += ", and before Linux 6.12 the bot's processes can be signalled"
        scopes = SCOPE_SOCKETS_AND_SIGNALS if version >= GUARDS_SIGNALS else 0
        self._attributes = struct.pack("=QQQ", ALL_RIGHTS, 0, scopes)
        self._filter = syscall_filter(namespaces=False)
        self._setpriv = system.find_program("setpriv") if self.new_owner() else ""
        readable = system.readable_paths(config.home, system.SYSTEM + HARDWARE)
        if packages:
            readable.append(packages)
        self._rules = [(str(path), _read_rights(path)) for path in readable]
        self._rules += [(path, READ_FILE | WRITE_FILE | TRUNCATE) for path in DEVICES if Path(path).exists()]

    def new_owner(self) -> int | None:
        return system.unused_user_id()

    def plan(self, command: str, workspace: Workspace, environment: CommandEnvironment) -> LaunchPlan:
        rules = [*self._rules, (str(workspace.root), ALL_RIGHTS), (str(workspace.tmp), ALL_RIGHTS)]
        rules += [(str(folder), _read_rights(folder)) for folder in environment.folders.values()]
        if workspace.owner is None:
            # The kernel counts all of the user's threads, which cannot be more than the host's.
            host_threads = int(Path("/proc/loadavg").read_text().split()[3].partition("/")[2])
            launcher, processes = [], host_threads + self.config.processes
        else:
            launcher = [*system.run_as(self._setpriv, workspace.owner), *KEEP_PATH_ACCESS]
            processes = self.config.processes
        plan = self.plan_in_place(command, workspace, environment, launcher, processes)
        return plan | {"landlock": (self._attributes, rules, self._filter)}


def _read_rights(path: Path) -> int:
    """The kernel refuses a folder's right on a file."""
    if path.is_dir():
        return EXECUTE | READ_FILE | READ_DIR
    return EXECUTE | READ_FILE


def _version() -> int:
    if sys.platform != "linux":
        raise BackendUnavailable("this host is not Linux")
    try:
        version = supervisor.call("syscall", supervisor.LANDLOCK_CREATE_RULESET, 0, 0, ASK_VERSION)
    except OSError as error:
        raise BackendUnavailable(f"the kernel offers no Landlock ({error.strerror})") from error
    if version < GUARDS_TRUNCATION:
        raise BackendUnavailable("this kernel's Landlock would let code empty the bot's files")
    return version
