"""Makes `/workspace`, `/tmp` and shared folders work in a command on backends that cannot mount them."""

import re
import shlex
from collections.abc import Mapping
from pathlib import Path

from agents.sandbox.backends.environment import CommandEnvironment
from agents.sandbox.workspace import Workspace

PATH_START = r"(?:(?<![\w./~$})*-])|(?<=\s-[ILo]))"
PATH_END = r"(?![\w.-])"
HERE_DOCUMENT = re.compile(r"(?<!<)<<-?\s?['\"\\]?(\w+)")
WRITES_A_FILE = re.compile(r"\b(?:cat|tee)\b")


def to_host(command: str, workspace: Workspace, folders: Mapping[str, Path]) -> str:
    """Text that a here-document puts in a file is left alone: the file outlasts this folder."""
    # A path that needs quoting cannot be put into text whose quoting is unknown.
    places = {
        mount: path if shlex.quote(path) == path else f"..{mount}"
        for mount, path in _host_paths(workspace, folders).items()
    }
    lines, end = [], None
    for line in command.split("\n"):
        if end is not None:
            end = None if line.strip() == end else end
            lines.append(line)
            continue
        if WRITES_A_FILE.search(line) and (document := HERE_DOCUMENT.search(line)):
            end = document[1]
        lines.append(_translate(line, places))
    return "\n".join(lines)


def variables_to_host(environment: CommandEnvironment, workspace: Workspace) -> dict[str, str]:
    places = _host_paths(workspace, environment.folders)
    return {name: _translate(value, places) for name, value in environment.variables.items()}


def from_host(output: str, workspace: Workspace, folders: Mapping[str, Path]) -> str:
    for mount, path in _host_paths(workspace, folders).items():
        output = output.replace(path, mount)
    return output


def link_beside_workspace(workspace: Workspace, folders: Mapping[str, Path]) -> None:
    """Make each shared folder reachable from the workspace's parent, which stands for `/`.

    Node looks for `node_modules` there. No command can write to that parent.
    """
    for mount, folder in folders.items():
        link = workspace.folder / mount.lstrip("/")
        # A link inside another link would be written to the shared folder.
        if not any(str(parent) in folders for parent in Path(mount).parents):
            link.parent.mkdir(parents=True, exist_ok=True)
            link.unlink(missing_ok=True)
            link.symlink_to(folder)


def _host_paths(workspace: Workspace, folders: Mapping[str, Path]) -> dict[str, str]:
    places = {"/workspace": workspace.root, "/tmp": workspace.tmp, **folders}
    return {mount: str(path) for mount, path in places.items()}


def _translate(text: str, places: Mapping[str, str]) -> str:
    mounts = "|".join(map(re.escape, sorted(places, key=len, reverse=True)))
    return re.sub(f"{PATH_START}(?:{mounts}){PATH_END}", lambda mount: places[mount[0]], text)
