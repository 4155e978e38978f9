"""Lends each tool call its thread's workspace: one call at a time, in the model's order, and up to date."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from agents.sandbox.backends.interface import Backend
from agents.sandbox.config import SandboxConfig
from agents.sandbox.folders import WorkerFolder
from agents.sandbox.threads import in_thread
from agents.sandbox.workspace import Workspace
from agents.seam import Turn

if TYPE_CHECKING:
    from agents.repos.sync import CheckoutSync

IDLE_SECONDS = 3600
MAX_IDLE = 32
ORDER_WAIT_SECONDS = 0.5
"""How long a call waits for an earlier one of its step, which never comes if its arguments were refused."""


@dataclass
class WorkspaceSlot:
    """One thread's workspace, with the calls that use it or wait for it."""

    workspace: Workspace
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    arrived: deque[str] = field(default_factory=lambda: deque(maxlen=256))
    users: int = 0
    last_used: float = 0


class WorkspacePool:
    def __init__(self, config: SandboxConfig, folder: WorkerFolder, backend: Backend | None) -> None:
        self._config, self._folder, self._backend = config, folder, backend
        self.checkouts: CheckoutSync | None = None
        """It is set where the operator lists repositories."""
        self._slots: dict[str, WorkspaceSlot] = {}

    @asynccontextmanager
    async def use(self, turn: Turn, call: str = "", after: Sequence[str] = ()) -> AsyncIterator[Workspace]:
        async with self.hold(turn.thread_id, call, after) as workspace:
            await self.refresh(workspace, turn)
            yield workspace

    async def refresh(self, workspace: Workspace, turn: Turn) -> None:
        """Make a workspace that is held equal to the stored one."""
        await workspace.pull(turn.files)
        if workspace.has_checkout and self.checkouts:
            await self.checkouts.restore(workspace, turn)
        elif workspace.has_checkout:
            workspace.repo_refusal = "The operator no longer lists any repository."

    async def forget(self, thread_id: str) -> None:
        if thread_id not in self._slots:
            return
        async with self.hold(thread_id) as workspace:
            if self._backend:
                await self._backend.release(workspace)
            await in_thread(workspace.clear)
        if not self._slots[thread_id].users:
            del self._slots[thread_id]

    async def clean_up(self) -> None:
        """Drop the local folders of idle threads and of dead processes. The stored copies stay."""
        idle = [(slot.last_used, thread_id) for thread_id, slot in self._slots.items() if not slot.users]
        for rank, (last_used, thread_id) in enumerate(sorted(idle, reverse=True)):
            if rank >= MAX_IDLE or time.monotonic() - last_used > IDLE_SECONDS:
                await self.forget(thread_id)
        await in_thread(self._folder.remove_abandoned)

    @asynccontextmanager
    async def hold(
        self, thread_id: str, call: str = "", after: Sequence[str] = ()
    ) -> AsyncIterator[Workspace]:
        if thread_id not in self._slots:
            owner = self._backend.new_owner() if self._backend else None
            workspace = Workspace(self._folder.thread(thread_id), self._config.disk_mb, owner)
            self._slots[thread_id] = WorkspaceSlot(workspace)
        slot = self._slots[thread_id]
        slot.users += 1
        try:
            for position, earlier in enumerate(after):
                # The wait grows with the position, so that calls which wait for a refused one keep their order.
                deadline = time.monotonic() + ORDER_WAIT_SECONDS * (1 + position)
                while earlier not in slot.arrived and time.monotonic() < deadline:
                    await asyncio.sleep(0.005)
                if earlier not in slot.arrived:
                    slot.arrived.append(earlier)
            slot.arrived.append(call)
            async with slot.lock:
                try:
                    yield slot.workspace
                except BaseException:
                    # The call may have written to the repository, and not saved.
                    if slot.workspace.repo:
                        slot.workspace.repo.is_checked = False
                    raise
        finally:
            slot.users -= 1
            slot.last_used = time.monotonic()
