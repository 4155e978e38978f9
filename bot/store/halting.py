"""Stops a thread's turns from another process, so that none writes to it after it is erased."""

import asyncio
import time
from dataclasses import dataclass, field

from filelock import FileLock, Timeout

from agents.seam import SetupError
from bot.database.interface import Database
from bot.settings import Settings
from bot.store.inbox import Inbox
from bot.store.threads import Thread

PATIENCE_SECONDS = 60


@dataclass
class Halter:
    database: Database
    settings: Settings
    _beats: set[tuple[str, int]] = field(default_factory=set)
    _last_beat: float = 0

    async def halt(self, thread: Thread) -> None:
        """Returns when no turn is at work, or no process is there to work on one."""
        inbox, deadline = (
            Inbox(self.database),
            time.monotonic() + PATIENCE_SECONDS + self.settings.lease_seconds,
        )
        while True:
            _, work = await inbox.open_work(thread.key)
            # A turn that waits for a reply, or is being posted, stores nothing more.
            busy = [entry for entry in work if entry.state in ("pending", "running")]
            for entry in busy:
                if not entry.stopped:
                    await inbox.withdraw(entry.key)
            if not busy or not await self._served(thread):
                return
            if time.monotonic() > deadline:
                raise SetupError(
                    f"A turn in {thread.place.key} has not stopped, so that thread was not erased. "
                    "Try again, or stop the bot first."
                )
            await asyncio.sleep(0.1)

    async def _served(self, thread: Thread) -> bool:
        if thread.place.platform == "terminal":
            try:
                with FileLock(self.settings.home / "chats" / thread.key, blocking=False):
                    return False
            except Timeout:
                return True
        rows = await self.database.rows("SELECT id, beats FROM crew_workers WHERE state = 'alive'")
        if (beats := {(row["id"], row["beats"]) for row in rows}) != self._beats:
            self._beats, self._last_beat = beats, time.monotonic()
        # A worker that has been silent for half its lease no longer writes.
        return bool(beats) and time.monotonic() - self._last_beat < self.settings.lease_seconds / 2
