"""The operator's choices for the sandbox, and the limits that are fixed."""

from dataclasses import dataclass
from pathlib import Path

TOOL_NAMES = ("ls", "read_file", "write_file", "edit_file", "glob", "grep", "execute")
MB = 1024 * 1024
MAX_FILES = 10_000
MAX_OUTPUT_BYTES = MB
RESULT_CHARACTERS = 6000
MAX_COMMAND_BYTES = 100_000
"""Linux refuses an argument over 128 KiB."""


@dataclass(frozen=True)
class SandboxConfig:
    home: Path
    backend: str | None = None
    """THREADCREW_SANDBOX. Unset, the first backend that passes its probe."""
    packages: tuple[str, ...] = ()
    """THREADCREW_SANDBOX_PACKAGES: requirements such as `scipy` or `sympy>=1.13`."""
    seconds: int = 120
    memory_mb: int = 2048
    processes: int = 128
    disk_mb: int = 256
    commands: int = 0
    """How many may run at once. With 0, the host's cores and memory decide."""
    install: tuple[str, ...] | None = None
    """THREADCREW_INSTALL: the packages that a thread may ask for. None allows all, and an empty list none."""
    install_mb: int = 1024
    """What a thread's Python packages may take on disk, and likewise its npm packages."""
    install_seconds: int = 240
