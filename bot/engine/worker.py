"""One `threadcrew run` process, from its start to its handing over."""

import asyncio
import gc
import logging
import resource
import signal
import time
from collections.abc import Coroutine, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any

from filelock import FileLock, Timeout

from agents.seam import Drained, SetupError
from bot.engine.catch_up import Ear
from bot.engine.clock import Clock, Scheduler
from bot.engine.health import serve_health
from bot.engine.lease import Lease
from bot.engine.queue import Queue
from bot.engine.upkeep import keep_tidy
from bot.platforms.interface import Lasting, Platform
from bot.settings import Settings
from bot.store.erasing import Eraser
from bot.store.inbox import Inbox
from bot.turns.delivery import Delivery
from bot.turns.intake import Intake
from bot.turns.retrying import persist
from bot.turns.runner import Runner
from bot.turns.status import Statuses
from bot.wiring import Core, open_core

log = logging.getLogger(__name__)

DRAIN_SECONDS = 18
"""How long a step may take to finish after SIGTERM. A Procfile host kills after 30."""
SIGN_IN_SECONDS = 60


@dataclass(frozen=True)
class Desk:
    """All that serves one platform."""

    platform: Platform
    ear: Ear
    runner: Runner
    statuses: Statuses


class Worker:
    def __init__(self, core: Core, platforms: Sequence[Platform]) -> None:
        settings, database = core.settings, core.database
        self._core = core
        self._lease = Lease(database, settings.home, settings.lease_seconds)
        self._queue = Queue(
            database, self._lease.worker, [p.name for p in platforms], self._serve, self._tick
        )
        self._serving: set[asyncio.Task[Any] | None] = set()
        self._desks: dict[str, Desk] = {}
        intakes: dict[str, Intake] = {}
        self._clock = Clock(database, self._queue, intakes, settings.catch_up_hours)
        for platform in platforms:
            delivery = Delivery(database, platform)
            statuses = Statuses(platform, delivery, core.redact)
            runner = core.runner(
                delivery, statuses.showing, self._lease.worker, partial(Scheduler, self._clock)
            )
            intakes[platform.name] = Intake(
                database, runner.access, partial(self._queue.submit, platform.name)
            )
            ear = Ear(database, platform, intakes[platform.name], settings.catch_up_hours)
            self._desks[platform.name] = Desk(platform, ear, runner, statuses)

    async def _serve(self, platform: str, thread: str) -> None:
        self._serving.add(asyncio.current_task())
        try:
            await self._desks[platform].ear.head_start()
            await self._desks[platform].runner.serve(thread)
        except asyncio.CancelledError:
            raise Drained from None
        finally:
            self._serving.discard(asyncio.current_task())

    async def _tick(self, schedule: str, due: datetime) -> None:
        await self._clock.tick(schedule, due)

    async def _take_over(self, worker: str, crashed: bool) -> None:
        inbox = Inbox(self._core.database)
        await inbox.release(worker, crashed=crashed)
        await self._queue.take_over(worker)
        # It may have died between storing a message and queueing its ticket.
        unfinished, ticketed = await inbox.unfinished_threads(), await self._queue.ticketed()
        for platform, thread in unfinished:
            if thread not in ticketed:
                await self._queue.submit(platform, thread, f"{thread}-after-{worker}")

    async def _rescue_strays(self) -> None:
        """A worker that wakes after it was replaced can claim a ticket before it finds that out."""
        while True:
            await asyncio.sleep(self._core.settings.lease_seconds / 3)
            for worker in await self._queue.holders() - await self._lease.registered():
                await self._queue.take_over(worker)

    async def work(self, stopping: asyncio.Event) -> None:
        """Until `stopping` is set, or one of the standing tasks fails."""
        core, desks = self._core, self._desks.values()
        async with core.database.setting_up():
            await self._lease.take()
            await self._queue.start()
        ears = _started(*(d.platform.listen(d.ear) for d in desks), *(d.ear.keep_up() for d in desks))
        ears += _started(self._lease.watch(self._take_over), self._rescue_strays())
        eraser = Eraser(core.database, core.storage, core.settings.home)
        standing = _started(
            self._lease.keep(), core.gate.watch(), keep_tidy(core.settings, self._queue, eraser)
        )
        if core.settings.port:
            standing += _started(serve_health(core, [desk.platform for desk in desks], self._lease))
        await self._clock.wind()
        log.info("worker %s serves %s", self._lease.worker, " and ".join(self._desks))

        ended, _ = await asyncio.wait(
            [*ears, *standing, *_started(stopping.wait())], return_when="FIRST_COMPLETED"
        )
        for task in ears:
            task.cancel()
        try:
            for task in ended:
                task.result()
            await self._drain()
        finally:
            core.gate.closed = True
            for task in [*standing, *filter(None, self._serving)]:
                task.cancel()
            await self._hand_over()

    async def _drain(self) -> None:
        log.info("handing over: running steps may finish, and no new one starts")
        self._core.gate.closed = True
        self._core.team.drain()
        deadline = time.monotonic() + DRAIN_SECONDS
        while self._serving and time.monotonic() < deadline:
            await asyncio.sleep(0.05)
        await asyncio.gather(*(desk.statuses.flush(1) for desk in self._desks.values()))

    async def _hand_over(self) -> None:
        """The queue stops first, or it might claim a ticket after the others have taken over."""
        try:
            async with asyncio.timeout(5):
                await self._queue.stop()
                await self._lease.leave()
        except Exception as error:
            if not isinstance(error, TimeoutError) and not self._core.database.will_pass(error):
                raise
            log.warning("the database is away, so the others take over when the lease ends")


def _started(*jobs: Coroutine[Any, Any, Any]) -> list[asyncio.Task[Any]]:
    return [asyncio.create_task(job) for job in jobs]


async def run_worker(settings: Settings, platforms: Sequence[Platform]) -> None:
    async with AsyncExitStack() as stack:
        core = await stack.enter_async_context(open_core(settings))
        if not settings.postgres_uri:
            try:
                stack.enter_context(FileLock(settings.home / "run.lock", timeout=2))
            except Timeout:
                other = f"Another `threadcrew run` is using the SQLite database in {settings.home}."
                raise SetupError(f"{other} Stop it, or set POSTGRES_URI to run several.") from None
        for platform in platforms:
            stack.push_async_callback(platform.close)
            try:
                await persist(platform.open, SIGN_IN_SECONDS)
            except Lasting as fault:
                raise SetupError(f"Cannot sign in to {platform.name}: {fault}") from fault
        stopping = asyncio.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, stopping.set)
        # Each model call in flight holds a socket, and many systems start a process with 1,024.
        with suppress(ValueError, OSError):
            most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
            resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 65536) if most > 0 else 10240, most))
        # What start-up made lives for good, so the collector need not walk it again.
        gc.freeze()
        await Worker(core, platforms).work(stopping)
