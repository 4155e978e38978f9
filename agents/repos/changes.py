"""Works out how a working tree differs from its base commit. Its cost follows the files that were touched."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from agents.repos.checkout import FILE, SUBMODULE, Change, Checkout, Entry
from agents.repos.export import ALTERNATES
from agents.repos.ignore import find_ignored
from agents.repos.mirror import Mirror
from agents.repos.scanner import Scanner, blob_id
from agents.repos.tree_hasher import TreeHasher
from agents.sandbox.config import MAX_FILES, MB
from agents.sandbox.threads import in_thread
from agents.sandbox.usage import WorkspaceFull

OWN_WORK = re.compile(
    r"\.git/(HEAD|packed-refs|(?:refs|logs)/.+(?<!\.lock)|objects/(?:\w\w/\w{38}|pack/pack-[\w.]+))"
)
"""The files that hold the coder's commits, branches and stashes."""
GIT_FOLDER = re.compile(r"(?i)(?:^|[/\\])(?:\.git|git~1)[. ]*(?:[/\\:]|$)")
"""Git stores no path that has such a part."""


@dataclass(frozen=True)
class Base:
    """What the host exported, before it laid the changes over it."""

    files: Mapping[str, Entry]
    folders: Mapping[str, str]
    git_files: Mapping[str, bytes]


class ChangeFinder:
    def __init__(self, scanner: Scanner, mirror: Mirror, exported: Base, stored: Checkout) -> None:
        """The scanner has just walked the exported files."""
        self._scanner, self._mirror = scanner, mirror
        self._hasher = TreeHasher(exported.files, exported.folders)
        # Where the file system takes two names for one, the file that it left out was not deleted by anyone.
        present = scanner.found.keys() | scanner.folders | stored.changes.keys()
        base = self._base = {path: entry for path, entry in exported.files.items() if path in present}
        scanner.trust((base.keys() & scanner.found.keys()) - stored.changes.keys())
        self._initial = {path: blob_id(content) for path, content in exported.git_files.items()}
        self._submodules = tuple(f"{path}/" for path, entry in base.items() if entry.mode == SUBMODULE)
        self._base_rules = {path for path in base if path.endswith(".gitignore")}
        self._rules: dict[str, Entry] = {}
        self._is_ignored: dict[str, bool] = {}

    @property
    def has_history(self) -> bool:
        """Its `.git` still borrows the mirror's objects."""
        return ".git/HEAD" in self._scanner.found and f".git/{ALTERNATES}" in self._scanner.found

    async def find(self, stored: Checkout, most_mb: int) -> tuple[Checkout, dict[str, bytes | Path]]:
        """Return the checkout that the scanner's last walk found, and the content of each of its blobs."""
        new = await self._new_files()
        return await in_thread(self._compare, stored, new, most_mb)

    async def _new_files(self) -> set[str]:
        new = {
            path
            for path in self._scanner.touched
            if path not in self._base
            and not GIT_FOLDER.search(path)
            and not path.startswith(self._submodules)
        }
        # Git stores no link of this name either.
        new -= {path for path in self._scanner.links if path.rpartition("/")[2].lower() == ".gitmodules"}
        if not new:
            return new
        rules = await in_thread(self._ignore_files, new)
        known = self._is_ignored if rules == self._rules else {}
        ignored: set[str] = set()
        if unknown := new - known.keys():
            async with self._mirror.scratch() as git:
                ignored = await find_ignored(
                    git, {path: self._scanner.root / path for path in rules}, unknown
                )
        self._rules, self._is_ignored = rules, {path: known.get(path, path in ignored) for path in new}
        return {path for path in new if not self._is_ignored[path]}

    def _ignore_files(self, new: set[str]) -> dict[str, Entry]:
        scanner = self._scanner
        paths = self._base_rules | {path for path in new if path.endswith(".gitignore")}
        return {
            path: scanner.entry(path) if path in scanner.touched else self._base[path]
            for path in paths
            if path in scanner.found and path not in scanner.links
        }

    def _compare(
        self, stored: Checkout, new: set[str], most_mb: int
    ) -> tuple[Checkout, dict[str, bytes | Path]]:
        scanner, base = self._scanner, self._base
        changed = {path for path in scanner.touched if path in base and scanner.entry(path) != base[path]}
        changes = {path: Change(base.get(path), scanner.entry(path)) for path in changed | new}
        for path in base.keys() - scanner.found.keys():
            if not (base[path].mode == SUBMODULE and path in scanner.folders):
                changes[path] = Change(base[path], None)
        # A merge can bring a submodule's new commit, which no file shows.
        for path, change in stored.changes.items():
            if change.after and change.after.mode == SUBMODULE and path in scanner.folders:
                changes[path] = change
        own_work = self._own_work() if self.has_history else {}
        kept = [*changed, *new, *(f".git/{path}" for path in own_work)]
        if len(kept) > MAX_FILES or scanner.size_of(kept) > most_mb * MB:
            raise WorkspaceFull(f"more than {MAX_FILES} changed files or {most_mb} MB of them")
        git_files = own_work if self.has_history else stored.git_files
        contents = {scanner.entry(path).id: scanner.content(path) for path in kept}
        return replace(
            stored, tree=self._hasher.tree_id(changes), changes=changes, git_files=git_files
        ), contents

    def _own_work(self) -> dict[str, str]:
        matches = filter(None, map(OWN_WORK.fullmatch, self._scanner.touched))
        entries = {match[1]: self._scanner.entry(match[0]) for match in matches}
        return {
            path: entry.id
            for path, entry in entries.items()
            if entry.mode == FILE and entry.id != self._initial.get(path)
        }
