"""Has each thread served by one worker at a time. The inbox is the queue; a worker claims a thread's row."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Mapping
from contextvars import Context

from agents.seam import Drained
from bot.database.interface import Database, marks
from bot.store.inbox import DUE

log = logging.getLogger(__name__)

POLL_SECONDS = 0.5
CLAIMS_A_POLL = 50
"""So that the threads of a worker that died spread over the others."""
PAUSE_SECONDS = 10
# A worker that froze can land a claim after the others have struck it off.
FREE = "coalesce(worker, '') NOT IN (SELECT id FROM crew_workers)"


class Queue:
    def __init__(
        self, database: Database, worker: str, servers: Mapping[str, Callable[[str], Awaitable[None]]]
    ) -> None:
        """`servers` has, for each platform that this worker has the tokens for, what serves a thread."""
        self._database = database
        self._worker = worker
        self._servers = servers
        self._again: set[str] = set()
        self.serving: dict[str, asyncio.Task[None]] = {}

    def wake(self, platform: str, thread: str) -> None:
        """The thread has new work. If another worker holds it, that one finds the work before it lets go."""
        if thread in self.serving:
            self._again.add(thread)
        else:
            self.serving[thread] = asyncio.create_task(self._serve(platform, thread), context=Context())

    async def _serve(self, platform: str, thread: str) -> None:
        claim = f"UPDATE crew_threads SET worker = ? WHERE key = ? AND (worker = ? OR {FREE}) RETURNING key"
        release = (
            "UPDATE crew_threads SET worker = NULL WHERE key = ? AND worker = ? "
            f"AND NOT EXISTS (SELECT 1 FROM crew_inbox WHERE thread = ? AND {DUE}) RETURNING key"
        )
        me = self._worker
        try:
            while await self._database.rows(claim, me, thread, me):
                try:
                    await self._servers[platform](thread)
                except Drained:
                    return
                except Exception:
                    log.exception("a thread could not be served, and is tried again")
                    await asyncio.sleep(PAUSE_SECONDS)
                self._again.discard(thread)
                if await self._database.rows(release, thread, me, thread) and thread not in self._again:
                    return
        finally:
            self._again.discard(thread)
            del self.serving[thread]

    async def poll(self) -> None:
        """Find the work that nobody was woken for: a dead worker's, or what came just as a thread was let go."""
        platforms = list(self._servers)
        unclaimed = (
            f"SELECT platform, key FROM crew_threads WHERE {FREE} "
            f"AND key IN (SELECT thread FROM crew_inbox WHERE {DUE}) AND platform IN ({marks(platforms)}) "
            f"ORDER BY active_at LIMIT {CLAIMS_A_POLL}"
        )
        while True:
            for row in await self._database.rows(unclaimed, *platforms):
                self.wake(row["platform"], row["key"])
            await asyncio.sleep(POLL_SECONDS)
