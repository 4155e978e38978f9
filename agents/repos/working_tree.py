"""A checkout's files in a local workspace. The host reads them as data, and never runs git among them."""

from pathlib import Path

from agents.forges.interface import Forge
from agents.repos.changes import Base, ChangeFinder
from agents.repos.checkout import EXECUTABLE, FILE, LINK, Checkout
from agents.repos.config import FOLDER, RepositoryError
from agents.repos.mirror import Mirror
from agents.repos.scanner import Scanner
from agents.sandbox.backends.environment import CommandEnvironment
from agents.sandbox.backends.interface import Backend
from agents.sandbox.usage import GradualMeasure, Usage, WorkspaceFull
from agents.sandbox.workspace import Workspace

HISTORY = "/opt/git-history"
"""Where commands see the mirror's objects."""
NO_SYSTEM_FILES = {"GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1"}
"""Under Landlock git would find the host's, fail to read them, and stop."""


class WorkingTree:
    def __init__(
        self, workspace: Workspace, mirror: Mirror, forge: Forge, checkout: Checkout, base: Base
    ) -> None:
        """Take over the files that were just exported. This blocks."""
        self.checkout = checkout
        """As it is stored."""
        self.forge = forge
        self._objects = mirror.objects
        self.environment = CommandEnvironment({HISTORY: mirror.objects}, NO_SYSTEM_FILES)
        self.is_checked = True
        """Nothing has written to the tree since it was last found to equal `checkout`."""
        # The index is the base's, and HEAD may be a commit of the coder's, which only the sandbox may read.
        self._needs_index = bool(checkout.git_files)

        scanner = self._scanner = Scanner(workspace.root / FOLDER, workspace.owner)
        scanner.walk()
        self._finder = ChangeFinder(scanner, mirror, base, checkout)
        # Where the file system takes two names for one, a file of the commit may not be there, or be a link.
        plain = (scanner.found.keys() - scanner.links) | checkout.changes.keys()
        entries = base.files.items()
        self._base_links = {f"{FOLDER}/{path}" for path, entry in entries if entry.mode == LINK}
        self._base_files = {
            f"{FOLDER}/{path}"
            for path, entry in entries
            if entry.mode in (FILE, EXECUTABLE) and path in plain
        }

        # Changes count towards the workspace's limits on every worker, and the base on none.
        own = [path for path, change in checkout.changes.items() if not change.before]
        own += [f".git/{path}" for path in checkout.git_files]
        self._exported = scanner.usage.beyond(Usage(len(own), scanner.size_of(own)))
        self._measure = GradualMeasure(scanner.root, scanner.usage)

    @property
    def has_history(self) -> bool:
        return self._finder.has_history and self._objects.exists()

    def files(self) -> set[str]:
        """Return the workspace paths of the plain files that are not ignored."""
        return self._with_changes(self._base_files, FILE, EXECUTABLE)

    def links(self) -> set[str]:
        return self._with_changes(self._base_links, LINK)

    def _with_changes(self, paths: set[str], *modes: str) -> set[str]:
        now = {f"{FOLDER}/{path}": change.after for path, change in self.checkout.changes.items()}
        paths = paths.difference(now)
        paths.update(path for path, entry in now.items() if entry and entry.mode in modes)
        return paths

    def is_unchanged(self, path: str) -> bool:
        """Say whether a path in the repository is a plain file that holds what the base commit has there."""
        return f"{FOLDER}/{path}" in self._base_files and path not in self.checkout.changes

    async def prepare(self, backend: Backend, workspace: Workspace, seconds: int) -> None:
        """Get ready for a command."""
        self._measure = GradualMeasure(self._scanner.root, self._scanner.usage)
        if self._needs_index:
            await backend.run(f"git -C {FOLDER} read-tree --reset HEAD", workspace, seconds, self.environment)
            self._needs_index = False

    def growth(self) -> Usage:
        """Return about how much the tree holds beyond the base. It is safe while a command runs."""
        return self._measure.advance().beyond(self._exported)

    def walk(self) -> Usage:
        """Look at the files, and return exactly how much the tree holds beyond the base. This blocks."""
        if self._scanner.root.is_symlink() or not self._scanner.root.is_dir():
            raise WorkspaceFull(f"the name `{FOLDER}` for something other than the repository")
        try:
            self._scanner.walk()
        except OSError as error:
            raise WorkspaceFull("a folder that is too deep to be measured") from error
        return self._scanner.usage.beyond(self._exported)

    async def read(self, most_mb: int) -> tuple[Checkout, dict[str, bytes | Path]]:
        """Return the checkout that the last walk found, and the content of each of its blobs."""
        try:
            return await self._finder.find(self.checkout, most_mb)
        except (RepositoryError, OSError) as error:
            reason = error.strerror if isinstance(error, OSError) else error
            raise WorkspaceFull(f"files that git cannot take ({reason})") from error
