"""A thread's packages as the database keeps them, from which any worker can install the same versions."""

import json
from dataclasses import asdict, dataclass, field

from agents.packages.names import Request
from agents.packages.npm_lock import NodeModule
from agents.packages.virtualenv import Project
from agents.seam import Notes

NOTE = "packages"


@dataclass(frozen=True)
class ThreadPackages:
    asked: list[Request] = field(default_factory=list)
    """What `install_packages` was given."""
    declared: list[Request] = field(default_factory=list)
    """What the open repository declares, as far as it could be installed."""
    wheels: dict[str, str] = field(default_factory=dict)
    """The version of each Python package, dependencies included."""
    modules: list[NodeModule] = field(default_factory=list)
    project: Project | None = None
    manifests: str = ""
    """A digest of the repository's declarations, once they are all installed."""


async def load_packages(notes: Notes) -> ThreadPackages:
    if not (text := await notes.get(NOTE)):
        return ThreadPackages()
    stored = json.loads(text)
    asked, declared = (
        [Request(one["name"], one["versions"], tuple(one["extras"])) for one in stored[key]]
        for key in ("asked", "declared")
    )
    modules = [NodeModule(*row) for row in stored["modules"]]
    project = Project(**stored["project"]) if stored["project"] else None
    return ThreadPackages(asked, declared, stored["wheels"], modules, project, stored["manifests"])


async def save_packages(notes: Notes, packages: ThreadPackages) -> None:
    stored = asdict(packages)
    # There can be thousands, so their field names are left out.
    stored["modules"] = [list(module.values()) for module in stored["modules"]]
    await notes.put(NOTE, json.dumps(stored, separators=(",", ":")))
