"""Finds what a working tree holds by looking at its files. It runs no git and follows no link.

It is used only while no command runs, so a path that it has seen to be a plain file stays one.
"""

import hashlib
import os
import stat
import time
from collections.abc import Mapping
from pathlib import Path

from agents.repos.checkout import EXECUTABLE, FILE, LINK, Entry
from agents.sandbox.usage import Usage, disk_bytes

Stamp = tuple[int, int, int, int]


class Scanner:
    def __init__(self, root: Path, owner: int | None) -> None:
        self.root = root
        self.found: dict[str, os.stat_result] = {}
        """Each file and link, those in `.git` too."""
        self.folders: set[str] = set()
        self.usage = Usage()
        self.seconds = 0.0
        """How long the last walk took."""
        self._owner = owner
        self._known: dict[str, tuple[Stamp, Entry]] = {}
        self._walked_at = 0

    def walk(self) -> None:
        """Look at every file. Pipes and sockets are removed, and what was locked is unlocked."""
        started = time.monotonic()
        self.found, self.folders, size = {}, set(), 0
        self._unlock(str(self.root), self.root.lstat())
        pending = [""]
        while pending:
            folder = pending.pop()
            for entry in list(os.scandir(f"{self.root}/{folder}")):
                status = self._unlock(entry.path, entry.stat(follow_symlinks=False))
                kind = stat.S_IFMT(status.st_mode)
                if kind in (stat.S_IFREG, stat.S_IFLNK):
                    self.found[folder + entry.name] = status
                    size += disk_bytes(status)
                elif kind == stat.S_IFDIR:
                    self.folders.add(folder + entry.name)
                    pending.append(f"{folder}{entry.name}/")
                else:
                    Path(entry.path).unlink()
        self.usage = Usage(len(self.found) + len(self.folders), size)
        self._walked_at = self._file_system_time()
        self.seconds = time.monotonic() - started

    def assume(self, entries: Mapping[str, Entry]) -> None:
        """Take it that files which the host has just written hold these, so that they need not be read."""
        for path in entries.keys() & self.found.keys():
            self._remember(path, entries[path])

    def entry(self, path: str) -> Entry:
        """Return a found file as git would store it. It is read only if it has changed."""
        status = self.found[path]
        known = self._known.get(path)
        if known and known[0] == _stamp(status):
            return known[1]
        digest = hashlib.sha1(b"blob %d\0" % status.st_size, usedforsecurity=False)
        if isinstance(content := self.content(path), bytes):
            digest.update(content)
            mode = LINK
        else:
            with content.open("rb") as file:
                hashlib.file_digest(file, lambda: digest)
            mode = EXECUTABLE if status.st_mode & stat.S_IXUSR else FILE
        entry = Entry(mode, digest.hexdigest())
        self._remember(path, entry)
        return entry

    def content(self, path: str) -> bytes | Path:
        """Return a link's target, or a plain file's place."""
        if self.is_link(path):
            return os.readlink(bytes(self.root / path))  # noqa: PTH115 - A `Path` would tidy the target.
        return self.root / path

    def is_link(self, path: str) -> bool:
        return stat.S_ISLNK(self.found[path].st_mode)

    def _remember(self, path: str, entry: Entry) -> None:
        # A file that changed in the clock's present tick can change again and keep its stamp.
        if self.found[path].st_ctime_ns < self._walked_at:
            self._known[path] = _stamp(self.found[path]), entry

    def _file_system_time(self) -> int:
        os.utime(self.root)
        return self.root.lstat().st_ctime_ns

    def _unlock(self, path: str, status: os.stat_result) -> os.stat_result:
        needed = stat.S_IRWXU if stat.S_ISDIR(status.st_mode) else stat.S_IRUSR | stat.S_IWUSR
        is_locked = status.st_mode & needed != needed and not stat.S_ISLNK(status.st_mode)
        is_foreign = self._owner is not None and status.st_uid != self._owner
        if is_locked:
            Path(path).chmod(status.st_mode & 0o777 | needed)
        if is_foreign and self._owner is not None:
            os.lchown(path, self._owner, self._owner)
        return os.lstat(path) if is_locked or is_foreign else status


def _stamp(status: os.stat_result) -> Stamp:
    """No program can set the time of the last change, which a change of mode moves too."""
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
