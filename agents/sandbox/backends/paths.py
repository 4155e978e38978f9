"""Makes `/workspace` and `/tmp` work in a command on backends that cannot mount them."""

import re
import shlex

from agents.sandbox.workspace import Workspace

MOUNT = re.compile(r"(?:(?<![\w./~$})*-])|(?<=\s-[ILo]))/(workspace|tmp)(?![\w.-])")
HERE_DOCUMENT = re.compile(r"(?<!<)<<-?\s?['\"\\]?(\w+)")
WRITES_A_FILE = re.compile(r"\b(?:cat|tee)\b")


def to_host(command: str, workspace: Workspace) -> str:
    """Text that a here-document puts in a file is left alone: the file outlasts this folder."""
    folder = str(workspace.folder)
    # A path that needs quoting cannot be put into text whose quoting is unknown.
    prefix = folder if shlex.quote(folder) == folder else ".."
    lines, end = [], None
    for line in command.split("\n"):
        if end is not None:
            end = None if line.strip() == end else end
            lines.append(line)
            continue
        if WRITES_A_FILE.search(line) and (document := HERE_DOCUMENT.search(line)):
            end = document[1]
        lines.append(MOUNT.sub(lambda mount: prefix + mount[0], line))
    return "\n".join(lines)


def from_host(output: str, workspace: Workspace) -> str:
    return output.replace(str(workspace.root), "/workspace").replace(str(workspace.tmp), "/tmp")
