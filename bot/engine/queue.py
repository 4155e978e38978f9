"""Has each thread served by one worker at a time. A worker claims a thread's row, works, and lets go."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress
from contextvars import Context

from agents.seam import Drained
from bot.database.interface import Database, marks
from bot.engine.admission import Admission
from bot.store.claim import UNCLAIMED, ClaimLost, ThreadClaim
from bot.turns.limits import Slots
from bot.turns.runner import Due

log = logging.getLogger(__name__)

POLL_SECONDS = 0.4
CLAIMS_A_POLL = 50
"""So that the threads of a worker that died spread over the others."""
FIRST_PAUSE_SECONDS = 1.0
LONGEST_PAUSE_SECONDS = 600


class Queue:
    def __init__(self, database: Database, worker: str, slots: Slots) -> None:
        self._database = database
        self._worker = worker
        self._slots = slots
        self._admission = Admission()
        self._claims: dict[str, ThreadClaim] = {}
        self.servers: dict[str, Callable[[ThreadClaim], Awaitable[Due]]] = {}
        """What serves a thread, for each platform that this worker has the tokens for."""
        self.tasks: set[asyncio.Task[None]] = set()
        self.draining = False

    def wake(self, platform: str, thread: str) -> None:
        """The thread has new work. If another worker holds it, that one finds the work before it lets go."""
        if claim := self._claims.get(thread):
            claim.news.set()
            return
        if self.draining:
            return
        self._claims[thread] = claim = ThreadClaim(self._database, thread, self._worker)
        task = asyncio.create_task(self._serve(platform, claim), context=Context())
        self.tasks.add(task)
        task.add_done_callback(self.tasks.discard)

    async def _serve(self, platform: str, claim: ThreadClaim) -> None:
        pause = FIRST_PAUSE_SECONDS
        try:
            claim.under_way = (await self._admission.enter()).cancel
            while True:
                try:
                    if not await claim.take():
                        return
                    due = await self.servers[platform](claim)
                    claim.news.clear()
                    if await claim.release(due.at, due.person) and not claim.news.is_set():
                        return
                except Drained:
                    return
                except ClaimLost:
                    log.warning("a thread was taken over or erased while this worker served it")
                    return
                except Exception:
                    log.exception(
                        "thread %s could not be served, and is tried again in %d s", claim.key, pause
                    )
                    await asyncio.sleep(pause)
                    pause = min(pause * 2, LONGEST_PAUSE_SECONDS)
        finally:
            claim.under_way()
            del self._claims[claim.key]

    async def poll(self) -> None:
        """Find the work that nobody was woken for, and the events that other workers stored in our threads."""
        while True:
            self._slots.freed.clear()
            await self._look()
            with suppress(TimeoutError):
                async with asyncio.timeout(POLL_SECONDS):
                    await self._slots.freed.wait()

    async def _look(self) -> None:
        platforms = list(self.servers)
        full = [person for person in self._slots.used if not self._slots.has_room(person)]
        wanted = f"due_for NOT IN ({marks(full)})" if full else "TRUE"
        if not self._slots.has_room(""):
            wanted, full = "due_for = ''", []
        ours, unclaimed = await self._database.run(
            ("SELECT key, arrivals FROM crew_threads WHERE due_at IS NOT NULL AND worker = ?", self._worker),
            (
                f"SELECT platform, key, due_for FROM crew_threads WHERE due_at <= ? AND {UNCLAIMED} "
                f"AND platform IN ({marks(platforms)}) AND {wanted} ORDER BY due_at LIMIT {CLAIMS_A_POLL}",
                time.time(),
                *platforms,
                *full,
            ),
        )
        for row in ours:
            if (claim := self._claims.get(row["key"])) and claim.arrivals_seen != row["arrivals"]:
                claim.news.set()
        promised = Counter[str]()
        for row in unclaimed:
            if person := row["due_for"]:
                if not self._slots.has_room(person, promised):
                    continue
                promised[person] += 1
            self.wake(row["platform"], row["key"])
