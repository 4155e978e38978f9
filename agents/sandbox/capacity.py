"""How many commands this host can run at once, within its container's limits if it has any."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from agents.sandbox.config import MB, SandboxConfig

COMMANDS_PER_CORE = 2
"""Commands also wait for the disk and for timers."""
BOT_MEMORY_MB = 512


def command_limit(config: SandboxConfig, root: Path = Path("/")) -> int:
    """Return the operator's limit, or one at which every command may use all of its memory."""
    if config.commands:
        return config.commands
    cores, memory = float(_usable_cores()), float(psutil.virtual_memory().total)
    for group in _control_groups(root):
        cores = min(cores, _core_limit(group))
        memory = min(memory, _memory_limit(group))
    by_cores = math.ceil(cores) * COMMANDS_PER_CORE
    by_memory = int(memory / MB - BOT_MEMORY_MB) // config.memory_mb
    return max(1, min(by_cores, by_memory))


def _usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _control_groups(root: Path) -> Iterator[Path]:
    """Yield the folder of each cgroup that this process is in, and those above it, whose limits apply too."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            # Version 2 names no controllers, and has its one tree at the top.
            _, controllers, path = line.split(":", 2)
            group = Path(path.lstrip("/"))
            for folder in (group, *group.parents):
                yield root / "sys/fs/cgroup" / controllers / folder


def _core_limit(group: Path) -> float:
    match _numbers(group / "cpu.max") or _numbers(group / "cpu.cfs_quota_us", group / "cpu.cfs_period_us"):
        case [quota, period] if quota > 0:
            return quota / period
    return math.inf


def _memory_limit(group: Path) -> float:
    return min(_numbers(group / "memory.max") or _numbers(group / "memory.limit_in_bytes") or [math.inf])


def _numbers(*files: Path) -> list[float]:
    """Return the numbers in the files, or none if one is missing or says `max`."""
    try:
        return [float(word) for file in files for word in file.read_text().split()]
    except (OSError, ValueError):
        return []
