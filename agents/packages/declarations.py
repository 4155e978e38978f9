"""What a repository declares, and the reading of its manifests. They are data: nothing in them is run."""

import json
from collections.abc import Awaitable, Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from agents.packages.errors import PackageError
from agents.packages.names import Request, parse_request
from agents.packages.npm_lock import NodeModule
from agents.packages.virtualenv import Project

MAX_MANIFEST_MB = 1
MAX_LOCK_MB = 8
MAX_REQUESTS = 500

Read = Callable[[str], Awaitable[bytes]]


@dataclass
class Declarations:
    requests: list[Request] = field(default_factory=list)
    """What the project needs to run comes before what its tests need."""
    locked: dict[str, str] = field(default_factory=dict)
    """The version that a lock file or a constraint gives a package, by its `Request.name`."""
    modules: list[NodeModule] = field(default_factory=list)
    """The tree of `package-lock.json`, if it can be used as it is."""
    project: Project | None = None
    skipped: list[str] = field(default_factory=list)
    """A sentence on each thing that was left out."""
    lines: int = 0
    """How many requirements were read, whatever became of them."""

    def add(self, text: str) -> None:
        self.lines += 1
        if self.lines > MAX_REQUESTS:
            raise PackageError(f"Only the first {MAX_REQUESTS} packages are read.")
        try:
            request = parse_request(text)
        except PackageError as error:
            self.skipped.append(str(error))
            return
        if request and request not in self.requests:
            self.requests.append(request)

    @contextmanager
    def reading(self, path: str) -> Iterator[None]:
        """Skip the rest of a manifest that is malformed, or that has a value of the wrong type."""
        try:
            yield
        except PackageError as error:
            self.skipped.append(f"{path}: {error}")
        except Exception as error:  # noqa: BLE001  # Each parser has errors of its own, which can quote a secret.
            self.skipped.append(f"{path} could not be read ({type(error).__name__}).")


@dataclass(frozen=True)
class Manifests:
    paths: Collection[str]
    read: Read

    async def text(self, path: str, max_mb: int = MAX_MANIFEST_MB) -> str:
        data = await self.read(path)
        if len(data) > max_mb * 1_000_000:
            raise PackageError(f"It is larger than {max_mb} MB.")
        # PowerShell writes `pip freeze` as UTF-16.
        return data.decode(json.detect_encoding(data), errors="replace")
