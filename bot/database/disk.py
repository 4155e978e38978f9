"""Names a full or read-only disk as the cause of an error."""

import errno
import logging
import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

log = logging.getLogger(__name__)

FULL = "the disk is full"
READ_ONLY = "the disk is read-only"
SERVER_FULL = "the database server's disk is full"
NO_ROOM_BYTES = 256 * 1024
"""With less than this, a transaction that fails for no stated reason has run out of room."""
LOG_EVERY_SECONDS = 60
_BY_ERRNO = {errno.ENOSPC: FULL, errno.EDQUOT: FULL, errno.EROFS: READ_ONLY}
_POSTGRES_DISK_FULL = "53100"
_VAGUE_CODES = (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY)


def disk_fault(error: BaseException, folder: Path | None = None) -> str | None:
    """Say what is wrong with the disk, if that caused the error. SQLite often does not say, so `folder` is asked."""
    if isinstance(error, BaseExceptionGroup):
        return next(filter(None, (disk_fault(inner, folder) for inner in error.exceptions)), None)
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if isinstance(error, OSError) and error.errno in _BY_ERRNO:
        return _BY_ERRNO[error.errno]
    if code == sqlite3.SQLITE_FULL:
        return FULL
    if folder and code in _VAGUE_CODES:
        return folder_fault(folder)
    if getattr(error, "sqlstate", None) == _POSTGRES_DISK_FULL:
        return SERVER_FULL
    return disk_fault(error.__cause__, folder) if error.__cause__ else None


def folder_fault(folder: Path) -> str | None:
    """Say why the disk that holds this folder, or would hold it, takes no writes."""
    if not (disk := _disk_of(folder)):
        return None
    if disk.f_flag & os.ST_RDONLY:
        return READ_ONLY
    out_of_inodes = disk.f_files and not disk.f_favail
    return (
        FULL if out_of_inodes or (disk.f_blocks and disk.f_bavail * disk.f_frsize < NO_ROOM_BYTES) else None
    )


def free_bytes(folder: Path) -> int | None:
    """Give None for a file system that does not tell."""
    disk = _disk_of(folder)
    return disk.f_bavail * disk.f_frsize if disk and disk.f_blocks else None


def _disk_of(folder: Path) -> os.statvfs_result | None:
    try:
        return os.statvfs(next(path for path in (folder, *folder.absolute().parents) if path.exists()))
    except OSError:
        return None


def explained(fault: str, path: object) -> str:
    """Give the operator the cause and the fix."""
    if fault == SERVER_FULL:
        return f"Nothing can be stored: {fault}. Give it more room."
    fix = "Free some space" if fault == FULL else "Mount it for writing"
    return f"{path} cannot be written to: {fault}. {fix}, or set THREADCREW_HOME to a folder on another disk."


class DiskAlarm:
    """Tells the log, and whoever listens, that the database waits for its disk."""

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder
        self._listeners: set[Callable[[str], None]] = set()
        self._quiet_until = 0.0

    def notice(self, error: Exception) -> bool:
        """Raise the alarm if the disk caused this error, and say whether it did."""
        if not (fault := disk_fault(error, self._folder)):
            return False
        if time.monotonic() >= self._quiet_until:
            self._quiet_until = time.monotonic() + LOG_EVERY_SECONDS
            log.error("%s Work goes on once it can be stored.", explained(fault, self._folder))
        for listener in list(self._listeners):
            listener(fault)
        return True

    @contextmanager
    def listening(self, listener: Callable[[str], None]) -> Iterator[None]:
        self._listeners.add(listener)
        try:
            yield
        finally:
            self._listeners.discard(listener)
