"""Runs pip, npm or the unpacker on the host, within limits. They end when the bot does."""

import asyncio
import marshal
import os
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from agents.packages.errors import PackageError
from agents.sandbox.backends.local import SUPERVISOR
from agents.sandbox.backends.system import loader_environment
from agents.sandbox.config import MB, SandboxConfig
from agents.sandbox.threads import in_thread, run_shielded

WATCH_SECONDS = 0.5
MEMORY_MB = 2048
OUTPUT_BYTES = 2 * MB
PASSED_ON = (
    *("PATH", "HOME", "XDG_CONFIG_", "NETRC", "LD_LIBRARY", "SSL_", "REQUESTS_CA", "CURL_CA"),
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"),
)


def host_variables(*prefixes: str) -> dict[str, str]:
    """Pick what a package manager needs of the bot's environment, which leaves out the bot's own keys."""
    wanted = (*PASSED_ON, *prefixes)
    return {name: value for name, value in os.environ.items() if name.upper().startswith(wanted)}


def pip_variables() -> dict[str, str]:
    return host_variables("PIP_", "KEYRING_")


def too_large(config: SandboxConfig) -> PackageError:
    return PackageError(f"The packages are larger than the limit of {config.install_mb} MB.")


async def run_limited(
    argv: Sequence[str], variables: Mapping[str, str], folder: Path, config: SandboxConfig
) -> tuple[int, str]:
    """Run a program in `folder`, where it does all its writing, and give its exit code and output."""
    limit = f'ulimit -d {MEMORY_MB * 1024} 2>/dev/null; exec "$@"'
    plan = {
        "argv": ["/bin/sh", "-c", limit, "sh", *argv],
        "environment": {**variables, "TMPDIR": str(folder)},
        "seconds": config.install_seconds + 1,
    }
    with (folder / "output").open("w+b") as output:
        supervisor = await asyncio.create_subprocess_exec(
            *(sys.executable, "-I", "-S", SUPERVISOR),
            stdin=asyncio.subprocess.PIPE,
            stdout=output,
            stderr=output,
            cwd=folder,
            env=loader_environment(),
            start_new_session=True,
        )
        assert supervisor.stdin
        try:
            supervisor.stdin.write(marshal.dumps(plan))
            await _watch(supervisor, folder, config)
        finally:
            supervisor.stdin.close()
            exit_code = await run_shielded(supervisor.wait())
        output.seek(max(0, os.fstat(output.fileno()).st_size - OUTPUT_BYTES))
        return exit_code, output.read().decode(errors="replace")


async def _watch(supervisor: asyncio.subprocess.Process, folder: Path, config: SandboxConfig) -> None:
    while True:
        with suppress(TimeoutError):
            await asyncio.wait_for(supervisor.wait(), WATCH_SECONDS)
            return
        # A download exists twice, in the manager's cache and outside it, and then a third time unpacked.
        if await in_thread(_size, folder) > 3 * config.install_mb * MB:
            raise too_large(config)


def _size(folder: Path) -> int:
    size = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):
                status = os.lstat(f"{parent}/{name}")
                if status.st_nlink == 1:  # The others are the cache's.
                    size += status.st_size
    return size
