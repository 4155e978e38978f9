"""A worker's right to work, and the taking over of workers that lost theirs.

Workers count heartbeats instead of comparing clocks. One whose count stands still for a whole lease, while the
watcher itself could reach the database, is dead. On the same disk a file lock tells it at once.
"""

import asyncio
import logging
import time
import uuid
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from bot.database.interface import Database, Row, StartAgain
from bot.store import turns
from bot.store.claim import free_threads

log = logging.getLogger(__name__)

LEAVE_SECONDS = 3


class Lease:
    def __init__(self, database: Database, home: Path, seconds: float) -> None:
        self.worker = uuid.uuid4().hex[:12]
        self._database = database
        self._seconds = seconds
        self._folder = home / "workers"
        self._lock = FileLock(self._folder / self.worker, thread_local=False)
        self._renewed = (0.0, 0.0)
        self._beat = asyncio.Event()
        self._seen: dict[str, tuple[int, float]] = {}
        self._workers: list[Row] = []

    @property
    def held(self) -> bool:
        """Both clocks are asked, since the monotonic one stands still while a machine is suspended."""
        return max(time.monotonic() - self._renewed[0], time.time() - self._renewed[1]) < self._seconds / 2

    async def wait_until_held(self) -> None:
        while not self.held:
            self._beat.clear()
            await self._beat.wait()

    async def take(self) -> None:
        self._lock.acquire()
        await self._database.rows(
            "INSERT INTO crew_workers VALUES (?, 0, 'alive') ON CONFLICT DO NOTHING", self.worker
        )
        await self._database.with_retries(self._renew)
        self._database.fence = self.wait_until_held

    async def keep(self) -> None:
        while True:
            await asyncio.sleep(min(self._seconds / 10, 1))
            try:
                await self._renew()
            except StartAgain:
                raise
            except Exception as error:
                if not (self._database.disk_alarm.notice(error) or self._database.is_transient(error)):
                    log.exception("the heartbeat could not be stored")
                self._seen.clear()

    async def _renew(self) -> None:
        started = time.monotonic(), time.time()
        renewed, workers = await self._database.run_once(
            (
                "UPDATE crew_workers SET beats = beats + 1 WHERE id = ? AND state = 'alive' RETURNING id",
                self.worker,
            ),
            ("SELECT * FROM crew_workers WHERE id != ?", self.worker),
        )
        if not renewed:
            raise StartAgain("This worker was taken for dead, and others have its work.")
        if not self.held:
            self._seen.clear()
        now, earlier = time.monotonic(), self._seen
        self._seen = {
            w["id"]: earlier[w["id"]] if earlier.get(w["id"], [None])[0] == w["beats"] else (w["beats"], now)
            for w in workers
        }
        self._renewed, self._workers = started, workers
        self._beat.set()

    async def leave(self) -> None:
        """Say that this was no crash, so that the others take over at once and blame no turn."""
        leaving = "UPDATE crew_workers SET state = 'left' WHERE id = ? AND state = 'alive'", self.worker
        try:
            await asyncio.wait_for(self._database.run_once(leaving), LEAVE_SECONDS)
        except Exception as error:
            log.warning("cannot sign off, so the others take over when the lease ends", exc_info=error)

    async def watch(self) -> None:
        """Free the work of each worker that is gone."""
        while True:
            for worker in self._workers:
                if state := await self._how_it_ended(worker):
                    log.warning("taking over the work of worker %s, which %s", worker["id"], state)
                    await self._take_over(worker["id"], crashed=state == "died")
                    (self._folder / worker["id"]).unlink(missing_ok=True)
            self._beat.clear()
            await self._beat.wait()

    async def _take_over(self, worker: str, *, crashed: bool) -> None:
        changes = turns.count_crash(worker) if crashed else [turns.hand_over(worker)]
        await self._database.run(
            free_threads(worker), *changes, ("DELETE FROM crew_workers WHERE id = ?", worker)
        )

    async def _how_it_ended(self, worker: Row) -> str | None:
        beats, since = self._seen.get(worker["id"], (-1, time.monotonic()))
        silent = self._renewed[0] - since > self._seconds
        if worker["state"] == "alive" and not silent and not self._process_is_gone(worker["id"]):
            return None
        rows = await self._database.rows(
            "UPDATE crew_workers SET state = CASE WHEN state = 'alive' THEN 'died' ELSE state END "
            "WHERE id = ? AND beats = ? RETURNING state",
            worker["id"],
            beats,
        )
        return rows[0]["state"] if rows else None

    def _process_is_gone(self, worker: str) -> bool:
        path = self._folder / worker
        if path.exists():
            with suppress(Timeout), FileLock(path, blocking=False):
                return True
        return False
