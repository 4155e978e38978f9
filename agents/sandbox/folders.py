"""Where the local copies of workspaces lie: `HOME/sandbox/workers/WORKER/THREAD`.

Each process has a folder of its own, so a worker that froze never holds up the one that takes over.
"""

import shutil
import subprocess
from hashlib import sha256
from pathlib import Path
from uuid import uuid4

from filelock import FileLock, Timeout


def forget_workspace(home: Path, thread_id: str) -> None:
    """Remove the thread's local folders, whichever process made them. This blocks."""
    for folder in _workers(home).glob(f"*/{_name(thread_id)}"):
        remove(folder)


def remove(path: Path) -> None:
    """Remove whatever a command left at this path, following no link."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    try:
        shutil.rmtree(path)
    except (OSError, RecursionError):
        # rmtree gives up on folders that are locked or nested very deep.
        for command in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
            subprocess.run([*command, path.absolute()], check=False, capture_output=True)


class WorkerFolder:
    """This process's folder. Its lock tells the others that the process lives."""

    def __init__(self, home: Path) -> None:
        workers = _workers(home.resolve())
        workers.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.path = workers / uuid4().hex[:12]
        self._lock = _lock(self.path)
        self._lock.acquire()
        self.path.mkdir()

    def thread(self, thread_id: str) -> Path:
        return self.path / _name(thread_id)

    def remove_abandoned(self) -> None:
        for folder in self.path.parent.glob("*/"):
            try:
                with _lock(folder).acquire(blocking=False):
                    _discard(folder)
            except Timeout:
                continue

    def close(self) -> None:
        _discard(self.path)
        self._lock.release()


def _workers(home: Path) -> Path:
    return home / "sandbox" / "workers"


def _name(thread_id: str) -> str:
    return sha256(thread_id.encode()).hexdigest()[:24]


def _lock(folder: Path) -> FileLock:
    return FileLock(folder.with_suffix(".lock"), thread_local=False)


def _discard(folder: Path) -> None:
    remove(folder)
    folder.with_suffix(".lock").unlink(missing_ok=True)
