"""Linux namespaces through bubblewrap: the command sees a machine with only its workspace and programs."""

from contextlib import suppress
from pathlib import Path

from agents.sandbox.backends import system
from agents.sandbox.backends.environment import CommandEnvironment, merge_variables
from agents.sandbox.backends.interface import BackendUnavailable
from agents.sandbox.backends.local import LaunchPlan, Local
from agents.sandbox.backends.syscalls import syscall_filter
from agents.sandbox.config import MB, SandboxConfig
from agents.sandbox.workspace import Workspace

PACKAGES = "/opt/packages"
FILTER_DESCRIPTOR = 20
ISOLATION = (
    *("--unshare-ipc", "--unshare-pid", "--unshare-net", "--unshare-uts", "--unshare-cgroup-try"),
    *("--hostname", "sandbox", "--die-with-parent", "--cap-drop", "ALL"),
)
KERNEL_FOLDERS = (
    *("--proc", "/proc", "--remount-ro", "/proc", "--dev", "/dev"),
    *("--perms", "1777", "--size", str(16 * MB), "--tmpfs", "/dev/shm", "--remount-ro", "/dev"),
)


class Bubblewrap(Local):
    summary = "no network, no host files, no host processes"
    model_notes = "There is no network, so a command can download nothing."
    has_network = False
    confines_locally = True

    def __init__(self, config: SandboxConfig, packages: Path | None) -> None:
        super().__init__(config, packages)
        self._bwrap = system.find_program("bwrap")
        self._setpriv = system.find_program("setpriv") if self.new_owner() else ""
        self._programs = _mounts(system.readable_paths(config.home))
        if packages:
            self._programs += ["--dir", "/opt", "--ro-bind", str(packages), PACKAGES]
        self._filter: LaunchPlan = {}
        # The namespaces confine; the filter only narrows what is left of the kernel.
        with suppress(BackendUnavailable):
            self._filter = {"filter": syscall_filter(namespaces=True), "filter_descriptor": FILTER_DESCRIPTOR}

    def path_of(self, mount: str, folder: Path) -> str:
        return mount

    def new_owner(self) -> int | None:
        return system.unused_user_id()

    def plan(self, command: str, workspace: Workspace, environment: CommandEnvironment) -> LaunchPlan:
        if workspace.owner is None:
            user, launcher = ["--unshare-user"], []
        else:
            user = ["--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"]
            launcher = [*system.run_as(self._setpriv, workspace.owner), "--inh-caps=-all"]
        argv = [
            *(self._bwrap, *ISOLATION, *user, *KERNEL_FOLDERS),
            *(["--seccomp", str(FILTER_DESCRIPTOR)] if self._filter else []),
            *("--bind", str(workspace.root), "/workspace", "--bind", str(workspace.tmp), "/tmp"),
            *(*self._programs, *_shared(environment), "--remount-ro", "/", "--chdir", "/workspace"),
            *(*launcher, *self.shell(command, self.config.processes)),
        ]
        variables = system.environment("/tmp", PACKAGES if self.packages else "")
        return {"argv": argv, "environment": merge_variables(environment.variables, variables)} | self._filter


def _shared(environment: CommandEnvironment) -> list[str]:
    arguments = []
    for mount, folder in sorted(environment.folders.items()):
        # A parent that bubblewrap makes unasked is closed to other users.
        for parent in reversed(Path(mount).parents[:-1]):
            arguments += ["--dir", str(parent)]
        arguments += ["--ro-bind", str(folder), mount]
    return arguments


def _mounts(paths: list[Path]) -> list[str]:
    # The link's folder is the user's own, so the link is made anew and the folder stays out.
    links = [link] if (link := system.python_link_outside(paths)) else []
    places = [*paths, *links]
    # A Python under /tmp or /workspace gets a mount of its own at the top. Otherwise a command could
    # put a link in the place of a folder that the next command's mounts pass through.
    covers = {str(Path(*path.parts[:3])) for path in places if path.parts[1] in ("tmp", "workspace")}
    covers -= set(map(str, places))
    arguments = [argument for cover in covers for argument in ("--tmpfs", cover)]
    for parent in sorted({parent for path in places for parent in path.parents[:-1]}):
        arguments += ["--dir", str(parent)]
    for path in paths:
        if path.is_symlink() and path.is_dir() and path.resolve() in paths:
            arguments += ["--symlink", str(path.resolve()), str(path)]
        else:
            arguments += ["--ro-bind-try", str(path), str(path)]
    for link in links:
        arguments += ["--symlink", str(link.resolve()), str(link)]
    return arguments + [argument for cover in covers for argument in ("--remount-ro", cover)]
