"""Tries a backend with a real command: does confinement hold, and what works inside?"""

import json
import shlex
import socket
from collections.abc import Sequence
from dataclasses import dataclass

from agents.sandbox.backends.interface import Backend, BackendUnavailable
from agents.sandbox.threads import in_thread
from agents.sandbox.workspace import Workspace

PACKAGES = ("pandas", "numpy", "matplotlib", "openpyxl", "pypdf", "pytest")
PROGRAMS = {
    **dict.fromkeys(("gcc", "g++", "clang", "make", "cmake", "rustc", "node", "ruby", "git"), "--version"),
    "go": "version",
    "javac": "-version",
    "perl": "-v",
}
"""Each has the argument that makes it print its version."""
# Every start of the bot waits for this script, so it imports little and starts as few programs as it can.
SCRIPT = """
import _socket, json, os, sys

def succeeds(action):
    try:
        action()
    except OSError:
        return False
    return True

def connect():
    connection = _socket.socket()
    connection.settimeout(2)
    connection.connect(("127.0.0.1", port))

def works(program):
    for folder in os.get_exec_path():
        path = os.path.join(folder, program)
        if os.access(path, os.X_OK) and succeeds(lambda: open(path).close()):
            # macOS and rustup put a stub in the place of a toolchain that is not installed.
            may_be_stub = sys.platform == "darwin" or program == "rustc"
            return not may_be_stub or os.system(f"{program} {programs[program]} >/dev/null 2>&1") == 0
    return False

def normalise(package):
    return package.lower().replace("-", "_").replace(".", "_")

secret, port, packages, programs = json.loads(sys.argv[1])
open("written", "w").close()
leaks = {
    "read a file outside": lambda: open(secret).close(),
    "write a file outside": lambda: open(secret, "a").close(),
    "reach the network": connect,
}
entries = []
for folder in sys.path:
    succeeds(lambda: entries.extend(os.listdir(folder)))
installed = {normalise(name.partition("-")[0]) for name in entries if name.endswith((".dist-info", ".egg-info"))}
print(json.dumps({
    "leaks": [name for name, leak in leaks.items() if port and succeeds(leak)],
    "python": "%d.%d" % sys.version_info[:2],
    "packages": [name for name in packages if normalise(name) in installed],
    "programs": [name for name in programs if works(name)],
}))
"""


@dataclass(frozen=True)
class Inventory:
    python: str
    packages: Sequence[str]
    programs: Sequence[str]


async def probe(backend: Backend, workspace: Workspace, packages: Sequence[str]) -> Inventory:
    """Return what a command can use. Raise `BackendUnavailable` unless it runs and is confined."""
    await in_thread(workspace.scan)
    secret = workspace.folder / "secret"
    await in_thread(secret.touch)
    await in_thread(secret.chmod, 0o666)
    try:
        with socket.create_server(("127.0.0.1", 0)) as listener:
            port = listener.getsockname()[1] if backend.confines_locally else None
            wanted = json.dumps([str(secret), port, list(dict.fromkeys([*PACKAGES, *packages])), PROGRAMS])
            # Escaped, or a path under /tmp would be taken for the sandbox's own.
            wanted = wanted.replace("/", r"\u002f")
            result = await backend.run(shlex.join(["python3", "-c", SCRIPT, wanted]), workspace, 60)
    finally:
        await backend.release(workspace)
        await in_thread(workspace.clear)
    last_line = result.output.strip().rpartition("\n")[2]
    if result.exit_code:
        raise BackendUnavailable(
            f"a test command used {result.stopped}" if result.stopped else last_line[:300]
        )
    found = json.loads(last_line)
    if leaks := found.pop("leaks"):
        raise BackendUnavailable(f"a test command could {' and '.join(leaks)}")
    return Inventory(**found)
