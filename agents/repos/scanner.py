"""Finds what a working tree holds by looking at its files. It runs no git and follows no link.

It is used only while no command runs, so a path that it has seen to be a plain file stays one.
"""

import hashlib
import os
import stat
from collections.abc import Iterable
from pathlib import Path

from agents.repos.checkout import EXECUTABLE, FILE, LINK, Entry
from agents.sandbox.usage import Usage, disk_bytes

READ_AND_WRITE = stat.S_IRUSR | stat.S_IWUSR


class Scanner:
    """It knows a file by a stamp: its inode with the time of its last change, which no program can set."""

    def __init__(self, root: Path, owner: int | None) -> None:
        self.root = root
        self.found: dict[str, int] = {}
        """The stamp of each file and link, those in `.git` too."""
        self.links: set[str] = set()
        self.folders: set[str] = set()
        self.touched: set[str] = set()
        """Those that were found, less the ones that are as they were when `trust` named them."""
        self.usage = Usage()
        self._owner = owner
        self._trusted: dict[str, int] = {}
        self._entries: dict[str, tuple[int, Entry]] = {}
        self._walked_at = 0

    def walk(self) -> None:
        """Look at every file. Pipes and sockets are removed, and what was locked is unlocked."""
        self.found, self.links, self.folders = {}, set(), set()
        self._unlock("", self.root.lstat())
        pending, size = [""], 0
        while pending:
            size += self._read_folder(pending.pop(), pending)
        self.touched = {path for path, stamp in self.found.items() if self._trusted.get(path) != stamp}
        self._entries = {path: known for path, known in self._entries.items() if path in self.touched}
        self.usage = Usage(len(self.found) + len(self.folders), size)
        os.utime(self.root)
        self._walked_at = self.root.lstat().st_ctime_ns

    def _read_folder(self, folder: str, pending: list[str]) -> int:
        """Return the size of its files. This runs for every file after every command, so it does little."""
        size = 0
        descriptor = os.open(f"{self.root}/{folder}", os.O_RDONLY)
        try:
            for name in os.listdir(descriptor):  # noqa: PTH208 - With a descriptor, no path is looked up again.
                path, status = folder + name, os.lstat(name, dir_fd=descriptor)
                mode = status.st_mode
                is_plain = stat.S_ISREG(mode)
                if not is_plain or ~mode & READ_AND_WRITE or self._owner not in (None, status.st_uid):
                    status = self._unlock(path, status)
                if is_plain or stat.S_ISLNK(mode):
                    self.found[path] = status.st_ctime_ns << 64 | status.st_ino
                    size += disk_bytes(status)
                    if not is_plain:
                        self.links.add(path)
                elif stat.S_ISDIR(mode):
                    self.folders.add(path)
                    pending.append(f"{path}/")
                else:
                    (self.root / path).unlink()
        finally:
            os.close(descriptor)
        return size

    def trust(self, paths: Iterable[str]) -> None:
        """Leave these files, which the host has just written, out of `touched` until they change."""
        self._trusted = {path: self.found[path] for path in paths if self._is_settled(path)}

    def entry(self, path: str) -> Entry:
        """Return a found file as git would store it. It is read only if it has changed."""
        known = self._entries.get(path)
        if known and known[0] == self.found[path]:
            return known[1]
        if isinstance(content := self.content(path), bytes):
            entry = Entry(LINK, blob_id(content))
        else:
            status = content.stat()
            digest = hashlib.sha1(b"blob %d\0" % status.st_size, usedforsecurity=False)
            with content.open("rb") as file:
                hashlib.file_digest(file, lambda: digest)
            entry = Entry(EXECUTABLE if status.st_mode & stat.S_IXUSR else FILE, digest.hexdigest())
        if self._is_settled(path):
            self._entries[path] = self.found[path], entry
        return entry

    def content(self, path: str) -> bytes | Path:
        """Return a link's target, or a plain file's place."""
        if path in self.links:
            return os.readlink(bytes(self.root / path))  # noqa: PTH115 - A `Path` would tidy the target.
        return self.root / path

    def size_of(self, paths: Iterable[str]) -> int:
        return sum((self.root / path).lstat().st_size for path in paths)

    def _is_settled(self, path: str) -> bool:
        """A file that changed in the clock's present tick can change again and keep its stamp."""
        return self.found[path] >> 64 < self._walked_at

    def _unlock(self, path: str, status: os.stat_result) -> os.stat_result:
        place = f"{self.root}/{path}"
        needed = stat.S_IRWXU if stat.S_ISDIR(status.st_mode) else READ_AND_WRITE
        if ~status.st_mode & needed and not stat.S_ISLNK(status.st_mode):
            Path(place).chmod(status.st_mode & 0o777 | needed)
        if self._owner is not None and status.st_uid != self._owner:
            os.lchown(place, self._owner, self._owner)
        return os.lstat(place)


def blob_id(content: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()
