"""Watches totals over all of a command's processes, which the kernel does not limit without cgroups."""

import os
import stat
import sys
from contextlib import suppress
from pathlib import Path

import psutil

from agents.sandbox.backends.supervisor import NICENESS
from agents.sandbox.config import MB, SandboxConfig
from agents.sandbox.workspace import Workspace, WorkspaceFull


def exceeded_limit(supervisor: int, workspace: Workspace, config: SandboxConfig) -> str:
    """Name the limit that the command is over now, or return an empty text."""
    try:
        processes = psutil.Process(supervisor).children(recursive=True)
    except psutil.Error:
        return ""
    threads = resident = 0
    for process in processes:
        with suppress(psutil.Error):
            threads += process.num_threads()
            resident += process.memory_info().rss
    if threads > config.processes:
        return f"more than {config.processes} processes and threads"
    # Resident sizes count shared pages once for each process. The exact figure is slow, so it comes second.
    if resident > config.memory_mb * MB and sum(map(_own_memory, processes)) > config.memory_mb * MB:
        return f"more than {config.memory_mb} MB of memory"
    try:
        workspace.check_size(_unlinked_bytes(processes))
    except WorkspaceFull as full:
        return str(full)
    return ""


def lower_priority(supervisor: int) -> bool:
    """Lower the CPU share of the supervisor's session. Return False if that has to be tried again.

    Linux with autogroups shares the CPU equally between sessions, whatever their processes' niceness.
    """
    try:
        Path(f"/proc/{supervisor}/autogroup").write_text(str(NICENESS))
    except BlockingIOError:
        return False  # The kernel allows a normal user one such change in 0.1 s.
    except OSError:
        pass  # This system has no autogroups.
    return True


def _own_memory(process: psutil.Process) -> int:
    with suppress(psutil.AccessDenied, psutil.NoSuchProcess):
        memory = process.memory_full_info()
        return int(getattr(memory, "pss", memory.rss))
    with suppress(psutil.Error):
        return process.memory_info().rss
    return 0


def _unlinked_bytes(processes: list[psutil.Process]) -> int:
    """Sum the files that are open and have no name: removed ones, and those held in memory."""
    sizes: dict[tuple[int, int], int] = {}
    for process in processes if sys.platform == "linux" else ():
        with suppress(OSError), os.scandir(f"/proc/{process.pid}/fd") as descriptors:
            for descriptor in descriptors:
                status = descriptor.stat()
                if stat.S_ISREG(status.st_mode) and not status.st_nlink:
                    sizes[status.st_dev, status.st_ino] = status.st_blocks * 512
    return sum(sizes.values())
