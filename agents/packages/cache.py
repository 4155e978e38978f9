"""Folders that are built once, never change, and go when they were used least recently.

An entry appears by one rename and leaves by another, so a killed process leaves no half of one. Whoever uses
an entry holds a shared lock on it, which keeps every process from evicting it. The methods block.
"""

import fcntl
import json
import math
import os
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any
from uuid import uuid4

from agents.sandbox.folders import remove

ABOUT = "about.json"
STARTED = "started"


@dataclass(frozen=True)
class Entry:
    folder: Path
    about: dict[str, Any]
    """It has `bytes`, and whatever the entry's builder noted."""

    @property
    def files(self) -> Path:
        return self.folder / "files"


class PackageCache:
    def __init__(self, folder: Path, max_bytes: int) -> None:
        self._entries, self._drafts = folder / "entries", folder / "drafts"
        self._max_bytes = max_bytes

    def hold(self, key: object, stack: ExitStack) -> Entry | None:
        """Give the entry if it is cached. It stays until the stack is closed."""
        folder = self._folder(key)
        try:
            _lock(folder, fcntl.LOCK_SH, stack)
            os.utime(folder)
            return Entry(folder, json.loads((folder / ABOUT).read_bytes()))
        except FileNotFoundError:
            return None

    def draft(self, stack: ExitStack) -> Path:
        """Make a folder to work in, which is removed when the stack is closed.

        Until then no entry that is used meanwhile is evicted, so its owner needs no lock on each of thousands.
        """
        self._drafts.mkdir(mode=0o700, parents=True, exist_ok=True)
        while True:
            folder = self._drafts / uuid4().hex
            folder.mkdir()
            # Until it is locked, another process can take it for abandoned.
            with suppress(FileNotFoundError):
                _lock(folder, fcntl.LOCK_SH, stack)
                stack.callback(remove, folder)
                (folder / STARTED).touch()
                return folder

    def publish(self, key: object, built: Path, stack: ExitStack) -> Entry:
        """Make an entry of a folder that has `files` and `about.json`, and hold it."""
        self._entries.mkdir(exist_ok=True)
        while not (entry := self.hold(key, stack)):
            try:
                built.rename(self._folder(key))
            except OSError:
                if not (self._folder(key) / ABOUT).exists():
                    raise
        return entry

    def archives(self, pattern: str) -> list[Path]:
        return list(self._entries.glob(f"*/{pattern}"))

    def evict(self) -> None:
        """Remove what killed processes left, and the oldest entries beyond the limit."""
        self._remove_abandoned()
        found = []
        for folder in self._entries.glob("*"):
            with suppress(FileNotFoundError):
                size = json.loads((folder / ABOUT).read_bytes())["bytes"]
                found.append((folder.stat().st_mtime, size, folder))
        total = sum(size for _, size, _ in found)
        for _, size, folder in sorted(found):
            if total <= self._max_bytes:
                break
            with suppress(BlockingIOError, FileNotFoundError), ExitStack() as stack:
                _lock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB, stack)
                if folder.stat().st_mtime < self._oldest_draft():
                    folder.rename(self._drafts / uuid4().hex)
                    total -= size
        self._remove_abandoned()

    def _oldest_draft(self) -> float:
        return min((mark.stat().st_mtime for mark in self._drafts.glob(f"*/{STARTED}")), default=math.inf)

    def _remove_abandoned(self) -> None:
        for folder in self._drafts.glob("*"):
            with suppress(BlockingIOError, FileNotFoundError), ExitStack() as stack:
                _lock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB, stack)
                remove(folder)

    def _folder(self, key: object) -> Path:
        return self._entries / sha256(json.dumps(key, sort_keys=True).encode()).hexdigest()[:32]


def _lock(folder: Path, how: int, stack: ExitStack) -> None:
    """Raise `FileNotFoundError` if the folder went while this waited."""
    # The sandbox is shown only what lies inside, so a command cannot take this lock.
    descriptor = os.open(folder, os.O_RDONLY)
    stack.callback(os.close, descriptor)
    fcntl.flock(descriptor, how)
    if not os.path.samestat(os.fstat(descriptor), folder.stat()):
        raise FileNotFoundError(folder)
