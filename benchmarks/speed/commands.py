"""The rows that need no chat."""

import asyncio
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.speed.bench import Bench
from benchmarks.speed.contenders import THREADCREW
from benchmarks.speed.table import Line, ours

SANDBOX_MS = 50
HELP_SECONDS = 0.3


async def sandbox(_bench: Bench) -> list[Line]:
    from agents.sandbox import SandboxConfig
    from agents.sandbox.sandbox import open_sandbox
    from agents.seam import SetupError
    from benchmarks.sandbox import measure

    title, target = "sandbox: `true` as a whole tool call, p50", f"{SANDBOX_MS} ms"
    with tempfile.TemporaryDirectory() as home:
        try:
            sandbox = await open_sandbox(SandboxConfig(Path(home), None))
        except SetupError:
            return [ours(title, "no sandbox works here", target)]
        try:
            command, whole = await measure(sandbox, files=0)
        finally:
            await sandbox.close()
    return [ours(title, f"{whole:.0f} ms ({command:.0f} in the command)", target, whole <= SANDBOX_MS)]


async def help_text(_bench: Bench) -> list[Line]:
    def once() -> float:
        started = time.perf_counter()
        subprocess.run([THREADCREW.command[0], "--help"], check=True, capture_output=True)
        return time.perf_counter() - started

    seconds = median([await asyncio.to_thread(once) for _ in range(9)])
    return [
        ours("`threadcrew --help`, p50", f"{seconds:.2f} s", f"{HELP_SECONDS} s", seconds <= HELP_SECONDS)
    ]
