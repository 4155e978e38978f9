"""Gives each tool call its thread's workspace: alone, in the model's order, and up to date."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from agents.sandbox.backends.interface import Backend
from agents.sandbox.config import SandboxConfig
from agents.sandbox.folders import WorkerFolder
from agents.sandbox.waiting import on_disk
from agents.sandbox.workspace import Workspace
from agents.seam import Turn

IDLE_SECONDS = 3600
MAX_IDLE = 32
PATIENCE_SECONDS = 0.5
"""How long a call waits for an earlier one of its step, which never comes if its arguments were refused."""


@dataclass
class Bench:
    workspace: Workspace
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    arrived: deque[str] = field(default_factory=lambda: deque(maxlen=256))
    users: int = 0
    last_used: float = 0


class Benches:
    def __init__(self, config: SandboxConfig, folder: WorkerFolder, backend: Backend | None) -> None:
        self._config, self._folder, self._backend = config, folder, backend
        self._benches: dict[str, Bench] = {}

    @asynccontextmanager
    async def use(self, turn: Turn, call: str = "", after: Sequence[str] = ()) -> AsyncIterator[Workspace]:
        async with self._hold(turn.thread_id, call, after) as workspace:
            await workspace.pull(turn.files)
            yield workspace

    async def forget(self, thread_id: str) -> None:
        if thread_id not in self._benches:
            return
        async with self._hold(thread_id) as workspace:
            if self._backend:
                await self._backend.release(workspace)
            await on_disk(workspace.clear)
        if not self._benches[thread_id].users:
            del self._benches[thread_id]

    async def tidy(self) -> None:
        """Drop the local folders of idle threads and of dead processes. The lasting copies stay."""
        idle = [(bench.last_used, thread_id) for thread_id, bench in self._benches.items() if not bench.users]
        for rank, (last_used, thread_id) in enumerate(sorted(idle, reverse=True)):
            if rank >= MAX_IDLE or time.monotonic() - last_used > IDLE_SECONDS:
                await self.forget(thread_id)
        await on_disk(self._folder.remove_abandoned)

    @asynccontextmanager
    async def _hold(
        self, thread_id: str, call: str = "", after: Sequence[str] = ()
    ) -> AsyncIterator[Workspace]:
        if thread_id not in self._benches:
            owner = self._backend.new_owner() if self._backend else None
            workspace = Workspace(self._folder.thread(thread_id), self._config.disk_mb, owner)
            self._benches[thread_id] = Bench(workspace)
        bench = self._benches[thread_id]
        bench.users += 1
        try:
            for place, earlier in enumerate(after):
                # Patience grows with the place, so that those who wait for a refused call keep their order.
                deadline = time.monotonic() + PATIENCE_SECONDS * (1 + place)
                while earlier not in bench.arrived and time.monotonic() < deadline:
                    await asyncio.sleep(0.005)
                if earlier not in bench.arrived:
                    bench.arrived.append(earlier)
            bench.arrived.append(call)
            async with bench.lock:
                yield bench.workspace
        finally:
            bench.users -= 1
            bench.last_used = time.monotonic()
