"""Follows a repository's links as a command would, and never looks at anything outside the workspace."""

from pathlib import Path

from langchain_core.tools import ToolException

MOST_LINKS = 40
MOST_CHARACTERS = 1024
LEADS_OUTSIDE = (
    "Error: that path has a link that leads out of /workspace, which the file tools do not follow."
)


def resolve(root: Path, path: str) -> str:
    """Return the path under `root`, with no link in it, to which a path under `root` leads.

    `os.path.realpath` would read the host's own links, and stops following them in a path that is too long.
    """
    resolved: list[str] = []
    pending, followed = path.split("/"), 0
    while pending:
        name = pending.pop(0)
        if name == "..":
            if not resolved:
                raise ToolException(LEADS_OUTSIDE)
            resolved.pop()
        elif name not in ("", "."):
            resolved.append(name)
            if len(name.encode(errors="replace")) > 255 or len("/".join(resolved)) > MOST_CHARACTERS:
                raise ToolException("Error: that path has a link to a path that is too long.")
            if (here := root.joinpath(*resolved)).is_symlink():
                followed += 1
                if followed > MOST_LINKS:
                    raise ToolException("Error: that path has a link that leads in a circle.")
                resolved.pop()
                target = here.readlink()
                if target.is_absolute():
                    if not target.is_relative_to("/workspace"):
                        raise ToolException(LEADS_OUTSIDE)
                    resolved, target = [], target.relative_to("/workspace")
                pending[:0] = target.parts
    return "/".join(resolved)
