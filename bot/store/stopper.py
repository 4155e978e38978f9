"""Stops a thread's turns from another process, so that none is at work there when it is erased."""

import asyncio
import time
from dataclasses import dataclass, field

from filelock import FileLock, Timeout

from agents.seam import SetupError
from bot.database.interface import Database
from bot.settings import Settings
from bot.store import threads
from bot.store.threads import Thread
from bot.store.turns import ACTIVE

PATIENCE_SECONDS = 60


@dataclass
class ThreadStopper:
    database: Database
    settings: Settings
    _beats: set[tuple[str, int]] = field(default_factory=set)
    _last_beat: float = 0

    async def stop(self, thread: Thread) -> None:
        """Return when no turn is at work, or no process is there to work on one."""
        deadline = time.monotonic() + PATIENCE_SECONDS + self.settings.lease_seconds
        while await self._request_stop(thread.key) and await self._is_served(thread):
            if time.monotonic() > deadline:
                raise SetupError(
                    f"A turn in {thread.place.key} has not stopped, so that thread was not erased. "
                    "Try again, or stop the bot first."
                )
            await asyncio.sleep(0.1)

    async def _request_stop(self, key: str) -> bool:
        """Say whether a turn is still active. One that waits for a reply, or is being posted, stores no more."""
        *_, active = await self.database.run(
            threads.note_arrival(key),
            ("UPDATE crew_messages SET state = 'handled' WHERE thread = ? AND state = 'new'", key),
            (f"UPDATE crew_turns SET stop = 'quietly' WHERE thread = ? AND {ACTIVE} RETURNING key", key),
        )
        return bool(active)

    async def _is_served(self, thread: Thread) -> bool:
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
