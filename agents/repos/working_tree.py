"""A checkout's files in a local workspace. The host reads them as data, and never runs git among them."""

import hashlib
import re
import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from agents.forges.interface import Forge
from agents.repos.checkout import FILE, SUBMODULE, Change, Checkout, Entry
from agents.repos.config import FOLDER, RepositoryError
from agents.repos.export import ALTERNATES, export, initial_git_files
from agents.repos.ignore import find_ignored
from agents.repos.mirror import Mirror
from agents.repos.scanner import Scanner
from agents.repos.trees import list_tree, tree_id
from agents.sandbox.backends.environment import CommandEnvironment
from agents.sandbox.backends.interface import Backend
from agents.sandbox.config import MAX_FILES
from agents.sandbox.folders import remove
from agents.sandbox.threads import in_thread
from agents.sandbox.usage import Usage, WorkspaceFull, measure
from agents.sandbox.workspace import Workspace
from agents.seam import Files

HISTORY = "/opt/git-history"
"""Where commands see the mirror's objects."""
NO_SYSTEM_FILES = {"GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1"}
"""Under Landlock git would find the host's, fail to read them, and stop."""
OWN_WORK = re.compile(
    r"HEAD|packed-refs|(?:refs|logs)/.+(?<!\.lock)|objects/(?:\w\w/\w{38}|pack/pack-[\w.]+)"
)
"""The files in `.git` that hold the coder's commits, branches and stashes."""
GIT_FOLDER = re.compile(r"(?i)(?:^|[/\\])(?:\.git|git~1)[. ]*(?:[/\\:]|$)")
"""Git stores no path that has such a part."""
REST_BETWEEN_MEASURES = 10
"""While a command runs, the tree's size is measured at intervals this many times as long as a walk takes."""


class WorkingTree:
    def __init__(
        self, root: Path, owner: int | None, mirror: Mirror, forge: Forge, checkout: Checkout
    ) -> None:
        self.checkout = checkout
        """As it is stored."""
        self.forge = forge
        self.environment = CommandEnvironment({HISTORY: mirror.objects}, NO_SYSTEM_FILES)
        self.files: set[str] = set()
        """The workspace paths of the plain files that are not ignored."""
        self.links: set[str] = set()
        self.ignored: set[str] = set()
        """The paths in the repository of the new files that are left out of the changes."""
        self.is_checked = True
        """Nothing has written to the tree since it was last found to equal `checkout`."""
        self.has_history = True
        """Its `.git` still borrows the mirror's objects."""
        # The index is the base's, and HEAD may be a commit of the coder's, which only the sandbox may read.
        self._needs_index = bool(checkout.git_files)
        self._mirror = mirror
        self._scanner = Scanner(root, owner)
        self._base: dict[str, Entry] = {}
        self._submodules: tuple[str, ...] = ()
        self._initial: dict[str, str] = {}
        self._judged: set[str] = set()
        self._rules: dict[str, Entry] = {}
        self._exported = self._usage = Usage()
        self._measure_at = 0.0

    async def create(self, files: Files, history: str) -> None:
        """Write the checkout. `history` is the path by which commands reach `HISTORY`."""
        git_files = initial_git_files(self.checkout, await self._mirror.refs(), history)
        self._initial = {path: _blob_id(content) for path, content in git_files.items()}
        async with self._mirror.scratch() as git:
            self._base = await list_tree(git, self.checkout.base)
            staging = await export(git, self.checkout, files, git_files)
            await in_thread(remove, self._scanner.root)
            staging.rename(self._scanner.root)
        await in_thread(self._adopt)

    def _adopt(self) -> None:
        scanner, changes = self._scanner, self.checkout.changes
        scanner.walk()
        self._submodules = tuple(f"{path}/" for path, entry in self._base.items() if entry.mode == SUBMODULE)
        # Where the file system takes two names for one, the file that it left out was not deleted by anyone.
        for path in self._base.keys() - scanner.found.keys() - scanner.folders - changes.keys():
            del self._base[path]
        scanner.assume({path: entry for path, entry in self._base.items() if path not in changes})
        self._usage = scanner.usage
        # Changes count towards the workspace's limits on every worker, and the base on none.
        own = [path for path, change in changes.items() if not change.before and path in scanner.found]
        own += [f".git/{path}" for path in self.checkout.git_files]
        self._exported = scanner.usage.beyond(Usage(len(own), self._size_of(own)))
        self._list([path for path in scanner.found if not path.startswith(".git/")])

    def is_unchanged(self, path: str) -> bool:
        """Say whether a path in the repository holds what the base commit has there."""
        return path in self._base and path not in self.checkout.changes

    async def prepare(self, backend: Backend, workspace: Workspace, seconds: int) -> None:
        """Get ready for a command."""
        if self._needs_index:
            await backend.run(f"git -C {FOLDER} read-tree --reset HEAD", workspace, seconds, self.environment)
            self._needs_index = False
        self._measure_at = time.monotonic() + REST_BETWEEN_MEASURES * self._scanner.seconds

    def growth(self) -> Usage:
        """Return about how much the tree holds beyond the base. It is safe while a command runs."""
        if (started := time.monotonic()) > self._measure_at:
            self._usage = measure([self._scanner.root], most_files=self._exported.files + MAX_FILES)
            self._measure_at = time.monotonic() + REST_BETWEEN_MEASURES * (time.monotonic() - started)
        return self._usage.beyond(self._exported)

    def walk(self) -> Usage:
        """Look at the files, and return exactly how much the tree holds beyond the base."""
        if self._scanner.root.is_symlink() or not self._scanner.root.is_dir():
            raise WorkspaceFull(f"the place of the folder {FOLDER}, which has to stay")
        try:
            self._scanner.walk()
        except OSError as error:
            raise WorkspaceFull("a folder that is too deep to be measured") from error
        self._usage = self._scanner.usage
        return self._usage.beyond(self._exported)

    async def read(self, most_bytes: int) -> tuple[Checkout, dict[str, bytes | Path]]:
        """Return the checkout that the last walk found, and the content of each of its blobs."""
        try:
            new = await self._new_files()
            changes, git_files, contents = await in_thread(self._compare, new, most_bytes)
            tree = self.checkout.tree
            if changes != self.checkout.changes:
                async with self._mirror.scratch() as git:
                    tree = await tree_id(git, self.checkout.base, changes)
        except RepositoryError as error:
            raise WorkspaceFull(f"files that git cannot take ({error})") from error
        return replace(self.checkout, tree=tree, changes=changes, git_files=git_files), contents

    async def _new_files(self) -> set[str]:
        scanner = self._scanner
        new = {
            path
            for path in scanner.found.keys() - self._base.keys()
            if not GIT_FOLDER.search(path) and not path.startswith(self._submodules)
        }
        if not new:
            self.ignored, self._judged = set(), set()
            return new
        rules = await in_thread(self._ignore_files)
        if rules != self._rules or not new <= self._judged:
            async with self._mirror.scratch() as git:
                self.ignored = await find_ignored(git, {path: scanner.root / path for path in rules}, new)
            self._rules, self._judged = rules, new
        return new - self.ignored

    def _ignore_files(self) -> dict[str, Entry]:
        scanner = self._scanner
        return {
            path: scanner.entry(path)
            for path in scanner.found
            if path.endswith(".gitignore") and not scanner.is_link(path) and not GIT_FOLDER.search(path)
        }

    def _compare(
        self, new: set[str], most_bytes: int
    ) -> tuple[dict[str, Change], Mapping[str, str], dict[str, bytes | Path]]:
        scanner = self._scanner
        changes = {path: Change(None, scanner.entry(path)) for path in new}
        for path, before in self._base.items():
            after = scanner.entry(path) if path in scanner.found else None
            if after is not before and after != before and not self._is_submodule(path):
                changes[path] = Change(before, after)
        # A merge can bring a submodule's new commit, which no file shows.
        for path, change in self.checkout.changes.items():
            if change.after and change.after.mode == SUBMODULE and path in scanner.folders:
                changes[path] = change
        git_files = self._own_work()
        stored = [path for path, change in changes.items() if change.after and path in scanner.found]
        stored += [f".git/{path}" for path in git_files if self.has_history]
        if len(stored) > MAX_FILES or self._size_of(stored) > most_bytes:
            raise WorkspaceFull(f"more than {MAX_FILES} changed files or {most_bytes >> 20} MB of them")
        if changes != self.checkout.changes:
            self._list([*new, *(self._base.keys() & scanner.found.keys())])
        return changes, git_files, {scanner.entry(path).id: scanner.content(path) for path in stored}

    def _is_submodule(self, path: str) -> bool:
        return self._base[path].mode == SUBMODULE and path in self._scanner.folders

    def _own_work(self) -> Mapping[str, str]:
        scanner = self._scanner
        self.has_history = {".git/HEAD", f".git/{ALTERNATES}"} <= scanner.found.keys()
        if not self.has_history:
            return self.checkout.git_files
        inside = [path.removeprefix(".git/") for path in scanner.found if path.startswith(".git/")]
        entries = {path: scanner.entry(f".git/{path}") for path in inside if OWN_WORK.fullmatch(path)}
        return {
            path: entry.id
            for path, entry in entries.items()
            if entry.mode == FILE and entry.id != self._initial.get(path)
        }

    def _size_of(self, paths: list[str]) -> int:
        return sum(self._scanner.found[path].st_size for path in paths)

    def _list(self, paths: list[str]) -> None:
        self.links = {f"{FOLDER}/{path}" for path in paths if self._scanner.is_link(path)}
        self.files = {f"{FOLDER}/{path}" for path in paths} - self.links


def _blob_id(content: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()
