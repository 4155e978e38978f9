"""The row in which old threads are erased from a large SQLite file."""

import asyncio
import time
from contextlib import suppress
from pathlib import Path

from benchmarks.bounds.load import Load, answers, prepared
from benchmarks.speed.table import Line, ours

OLD_THREADS, OLD_MB = 20, 5
KEPT_THREADS, KEPT_MB = 3, 100
OLD, KEPT = "old-secret", "still-needed"
DAY = 24 * 3600
SHRINK_SECONDS = 60
AFTERWARDS_SECONDS = 6


async def retention() -> list[Line]:
    """The bot fills the file itself. It is then started with a retention that only the older threads are past."""
    async with prepared() as load:
        started = time.monotonic()
        await load.start()
        start_up_seconds = time.monotonic() - started
        await _fill(load, OLD, OLD_THREADS, OLD_MB)
        old_until = time.monotonic()
        # The cut-off moves on while the bot starts, and must still fall between the two groups.
        await asyncio.sleep(2 * start_up_seconds + 2)
        await _fill(load, KEPT, KEPT_THREADS, KEPT_MB)

        folder = load.stage.home / "data"
        database = folder / "threadcrew.db"
        size = database.stat().st_size
        await load.start(THREADCREW_RETENTION_DAYS=str((time.monotonic() - old_until) / DAY))
        in_time = database.stat().st_size >= size
        seen = await load.observe(_shrinking(database, size - OLD_THREADS * OLD_MB * 2**20 * 0.9))
        content = b"".join(path.read_bytes() for path in folder.glob("threadcrew.db*"))
    name = f"retention on a {size / 2**20:.0f} MB SQLite file"
    left, kept = content.count(OLD.encode()), content.count(KEPT.encode())
    sizes = f"{left} copies; the file has {len(content) / 2**20:.0f} MB"
    return [
        seen.others(name)
        if in_time
        else ours(f"{name}: others' slowest answer", "it began before the bot listened"),
        ours(f"{name}: erased text that is left", sizes, "none", not left and kept > 0),
    ]


async def _fill(load: Load, text: str, threads: int, megabytes: int) -> None:
    await answers([await load.run(f"yes {text} | head -c {megabytes}M > notes") for _ in range(threads)])


async def _shrinking(database: Path, size: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(SHRINK_SECONDS):
            while database.stat().st_size > size:
                await asyncio.sleep(0.1)
    await asyncio.sleep(AFTERWARDS_SECONDS)
