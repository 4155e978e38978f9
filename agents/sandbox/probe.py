"""Tries a backend with a real command: does confinement hold, and what works inside?"""

import json
import shlex
import socket
from collections.abc import Sequence
from dataclasses import dataclass

from agents.sandbox.backends.interface import Backend, Unavailable
from agents.sandbox.waiting import on_disk
from agents.sandbox.workspace import Workspace

PACKAGES = ("pandas", "numpy", "matplotlib", "openpyxl", "pypdf", "pytest")
PROGRAMS = (
    *(
        f"{name} --version"
        for name in ("gcc", "g++", "clang", "make", "cmake", "rustc", "node", "ruby", "git")
    ),
    *("go version", "javac -version", "perl -v"),
)
SCRIPT = """
import json, os, socket, subprocess, sys
from importlib import metadata

def attempt(action):
    try:
        return action() or True
    except (OSError, ImportError):
        return None

secret, port, packages, programs = json.loads(sys.argv[1])
quiet = dict(stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
started = {line.split()[0]: attempt(lambda: subprocess.Popen(line.split(), **quiet)) for line in programs}
open("written", "w").close()
leaks = {
    "read a file outside": lambda: open(secret).close(),
    "write a file outside": lambda: open(secret, "a").close(),
    "reach the network": lambda: socket.create_connection(("127.0.0.1", port), 2).close(),
}
print(json.dumps({
    "leaks": [name for name, leak in leaks.items() if port and attempt(leak)],
    "python": "%d.%d" % sys.version_info[:2],
    "packages": [name for name in packages if attempt(lambda: metadata.version(name))],
    "programs": [name for name, process in started.items() if process and process.wait() == 0],
}))
"""


@dataclass(frozen=True)
class Inventory:
    python: str
    packages: Sequence[str]
    programs: Sequence[str]


async def probe(backend: Backend, workspace: Workspace, packages: Sequence[str]) -> Inventory:
    """Raises `Unavailable` unless a command runs and is confined."""
    await on_disk(workspace.scan)
    secret = workspace.folder / "secret"
    await on_disk(secret.touch)
    await on_disk(secret.chmod, 0o666)
    try:
        with socket.create_server(("127.0.0.1", 0)) as listener:
            port = listener.getsockname()[1] if backend.guards_this_host else None
            wanted = json.dumps([str(secret), port, list(dict.fromkeys([*PACKAGES, *packages])), PROGRAMS])
            # Escaped, or a path under /tmp would be taken for the sandbox's own.
            wanted = wanted.replace("/", r"\u002f")
            finished = await backend.run(shlex.join(["python3", "-c", SCRIPT, wanted]), workspace, 60)
    finally:
        await backend.release(workspace)
        await on_disk(workspace.clear)
    last_line = finished.output.strip().rpartition("\n")[2]
    if finished.exit_code:
        raise Unavailable(f"a test command used {finished.stopped}" if finished.stopped else last_line[:300])
    found = json.loads(last_line)
    if leaks := found.pop("leaks"):
        raise Unavailable(f"a test command could {' and '.join(leaks)}")
    return Inventory(**found)
