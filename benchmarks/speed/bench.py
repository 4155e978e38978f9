"""What every row gets: the contenders, the scale, and a watch on memory and on where the time goes."""

import asyncio
import shutil
import signal
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from benchmarks.speed.contenders import FLOOR, THREADCREW, Contender
from benchmarks.speed.stage import NoAnswer, Stage, megabytes

T = TypeVar("T")

WARM_UP_TURNS = 5
SAMPLE_SECONDS = 0.2


def py_spy() -> str | None:
    return shutil.which("py-spy", path=Path(sys.executable).parent) or shutil.which("py-spy")


@dataclass
class Peak:
    megabytes: float = 0


@dataclass(frozen=True)
class Bench:
    peers: Sequence[Contender]
    scale: float
    profile: Path | None

    def sized(self, number: int, least: int) -> int:
        return max(least, round(number * self.scale))

    async def each(self, measure: Callable[[Contender], Awaitable[T]]) -> dict[str, T]:
        """One contender at a time. Another bot that fails is left out."""
        found = {THREADCREW.name: await measure(THREADCREW)}
        for other in (FLOOR, *self.peers):
            try:
                found[other.name] = await measure(other)
            except NoAnswer as failure:
                print(failure, file=sys.stderr)
        return found

    @asynccontextmanager
    async def watching(self, stage: Stage, label: str) -> AsyncIterator[Peak]:
        """Goes around the timed part of a row."""
        peak, family = Peak(), stage.family()

        async def sample() -> None:
            while True:
                peak.megabytes = max(peak.megabytes, megabytes(family))
                await asyncio.sleep(SAMPLE_SECONDS)

        spy = await self._spy_on(stage, label)
        sampling = asyncio.create_task(sample())
        try:
            yield peak
        finally:
            sampling.cancel()
            peak.megabytes = max(peak.megabytes, megabytes(family))
            if spy and spy.returncode is None:
                spy.send_signal(signal.SIGINT)
                await spy.wait()

    async def _spy_on(self, stage: Stage, label: str) -> asyncio.subprocess.Process | None:
        if not self.profile or stage.contender is not THREADCREW or not (program := py_spy()):
            return None
        output = self.profile.with_stem(f"{self.profile.stem}-{label}")
        form = {".svg": "flamegraph", ".json": "speedscope"}.get(output.suffix, "raw")
        options = ["--nonblocking", "--threads", "--format", form, "--output", str(output)]
        return await asyncio.create_subprocess_exec(
            program,
            "record",
            "--pid",
            str(stage.processes[0].pid),
            *options,
            stdout=asyncio.subprocess.DEVNULL,
        )
