"""One `threadcrew run` process, from its start to its handing over."""

import asyncio
import gc
import logging
import resource
import signal
from collections.abc import Coroutine, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from filelock import FileLock, Timeout

from agents.seam import SetupError
from bot.engine.catch_up import Ear
from bot.engine.clock import Clock, Scheduler
from bot.engine.health import serve_health
from bot.engine.lease import Lease
from bot.engine.queue import Queue
from bot.engine.upkeep import keep_tidy
from bot.platforms.interface import PermanentError, Platform
from bot.platforms.retrying import retry_for
from bot.posting.delivery import Delivery
from bot.posting.status import Statuses
from bot.settings import Settings
from bot.store.erasing import Eraser
from bot.turns.intake import Intake
from bot.turns.runner import Runner
from bot.wiring import Core, open_core

log = logging.getLogger(__name__)

DRAIN_SECONDS = 18
"""How long a step may take to finish after SIGTERM. A Procfile host kills after 30."""
SIGN_IN_SECONDS = 60


@dataclass(frozen=True)
class Desk:
    """All that serves one platform."""

    platform: Platform
    intake: Intake
    ear: Ear
    runner: Runner
    statuses: Statuses

    async def serve(self, thread: str) -> None:
        await self.runner.serve(thread, held_back=self.ear.head_start)


class Worker:
    def __init__(self, core: Core, platforms: Sequence[Platform]) -> None:
        settings, database = core.settings, core.database
        self._core = core
        self._lease = Lease(database, settings.home, settings.lease_seconds)
        self._desks = [self._desk(platform) for platform in platforms]
        self._queue = Queue(database, self._lease.worker, {d.platform.name: d.serve for d in self._desks})
        self._clock = Clock(
            database, {d.platform.name: d.intake for d in self._desks}, settings.catch_up_hours
        )

    def _desk(self, platform: Platform) -> Desk:
        core, database = self._core, self._core.database
        delivery = Delivery(database, platform)
        statuses = Statuses(platform, delivery, core.redact)
        runner = core.runner(delivery, statuses.showing, self._lease.worker, partial(Scheduler, database))
        intake = Intake(database, runner.access, lambda thread: self._queue.wake(platform.name, thread))
        ear = Ear(database, platform, intake, core.settings.catch_up_hours)
        return Desk(platform, intake, ear, runner, statuses)

    async def work(self, stopping: asyncio.Event) -> None:
        """Until `stopping` is set, or one of the standing tasks fails."""
        core, desks = self._core, self._desks
        await self._lease.take()
        taking = _started(*(d.platform.listen(d.ear) for d in desks), *(d.ear.keep_up() for d in desks))
        taking += _started(self._lease.watch(), self._queue.poll(), self._clock.run())
        eraser = Eraser(core.database, core.storage, core.settings.home)
        standing = _started(self._lease.keep(), core.gate.watch(), keep_tidy(core.settings, eraser))
        if core.settings.port:
            standing += _started(serve_health(core, [desk.platform for desk in desks], self._lease))
        log.info("worker %s serves %s", self._lease.worker, " and ".join(d.platform.name for d in desks))

        ended, _ = await asyncio.wait(
            [*taking, *standing, *_started(stopping.wait())], return_when="FIRST_COMPLETED"
        )
        core.gate.closed = True
        for task in taking:
            task.cancel()
        try:
            for task in ended:
                task.result()
            await self._drain()
        finally:
            unfinished = [*standing, *self._queue.serving.values()]
            for task in unfinished:
                task.cancel()
            await asyncio.wait(unfinished, timeout=2)
            await self._lease.leave()

    async def _drain(self) -> None:
        log.info("handing over: running steps may finish, and no new one starts")
        self._core.team.drain()
        if serving := list(self._queue.serving.values()):
            await asyncio.wait(serving, timeout=DRAIN_SECONDS)
        await asyncio.gather(*(desk.statuses.flush(1) for desk in self._desks))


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
                await retry_for(platform.open, SIGN_IN_SECONDS)
            except PermanentError as fault:
                raise SetupError(f"Cannot sign in to {platform.name}: {fault}") from fault
        stopping = asyncio.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, stopping.set)
        # Each model call in flight holds a socket, and many systems start a process with 1,024.
        with suppress(ValueError, OSError):
            most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
            resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 65536) if most > 0 else 10240, most))
        # What start-up made lives for good, so the collector need not walk it again. A turn makes
        # thousands of short-lived objects, so the collector need not look after every 700 either.
        gc.freeze()
        gc.set_threshold(20_000)
        await Worker(core, platforms).work(stopping)
