"""Measures how many files a workspace holds, and how much disk."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

FILES_A_STEP = 2000


class WorkspaceFull(Exception):
    """The text names the limit."""


@dataclass(frozen=True)
class Usage:
    files: int = 0
    """Folders count too."""
    size: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(self.files + other.files, self.size + other.size)

    def beyond(self, other: "Usage") -> "Usage":
        return Usage(max(self.files - other.files, 0), max(self.size - other.size, 0))


def disk_bytes(status: os.stat_result) -> int:
    return max(status.st_size, status.st_blocks * 512 - 4096)


def measure(roots: Iterable[Path], most_files: int, without: Path | None = None) -> Usage:
    """It stops one past `most_files`. It opens no file, so it is safe while a command runs."""
    return _total(islice(_statuses(roots, str(without)), most_files + 1))


class GradualMeasure:
    """Measures a large folder a part at a time, over and over, so that no call takes long."""

    def __init__(self, root: Path, last: Usage) -> None:
        self._root, self._last = root, last
        self._so_far = Usage()
        self._remaining = _statuses([root], "")

    def advance(self) -> Usage:
        """Return the last whole measure, or the one under way where that is larger."""
        part = _total(islice(self._remaining, FILES_A_STEP))
        self._so_far += part
        if part.files < FILES_A_STEP:
            self._last, self._so_far = self._so_far, Usage()
            self._remaining = _statuses([self._root], "")
        return self._last + self._so_far.beyond(self._last)


def _total(statuses: Iterable[os.stat_result]) -> Usage:
    files = size = 0
    try:
        for status in statuses:
            files += 1
            if not stat.S_ISDIR(status.st_mode):
                size += disk_bytes(status)
    except OSError as error:
        raise WorkspaceFull("a folder that is locked or too deep to be measured") from error
    return Usage(files, size)


def _statuses(roots: Iterable[Path], without: str) -> Iterator[os.stat_result]:
    folders = [str(root) for root in roots]
    while folders:
        with suppress(FileNotFoundError, NotADirectoryError), os.scandir(folders.pop()) as entries:
            for entry in entries:
                with suppress(FileNotFoundError):
                    yield entry.stat(follow_symlinks=False)
                    if entry.is_dir(follow_symlinks=False) and entry.path != without:
                        folders.append(entry.path)
