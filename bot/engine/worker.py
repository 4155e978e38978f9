"""One `threadcrew run` process, from its start to its handing over."""

import asyncio
import gc
import logging
import resource
import signal
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, suppress
from functools import partial

from filelock import FileLock, Timeout

from agents.seam import SetupError
from bot.engine.catch_up import CatchUp
from bot.engine.clock import Clock
from bot.engine.health import serve_health
from bot.engine.intake import Intake
from bot.engine.lease import Lease
from bot.engine.queue import Queue
from bot.engine.upkeep import clean_index_hourly, clean_up_hourly
from bot.engine.wiring import Core, open_core
from bot.index.embedding import extra_is_installed
from bot.index.indexer import Indexer
from bot.index.scope import IndexScope
from bot.index.status import NO_EXTRA
from bot.index.store import ChatIndex
from bot.platforms.history import HasChatHistory
from bot.platforms.interface import PermanentError, Platform
from bot.platforms.retry import retry_for
from bot.posting.delivery import Delivery
from bot.posting.status import StatusDisplay
from bot.settings import Settings
from bot.store.eraser import Eraser
from bot.turns.runner import TurnRunner

log = logging.getLogger(__name__)

DRAIN_SECONDS = 18
"""How long a step may take to finish after SIGTERM. A Procfile host kills after 30."""
SIGN_IN_SECONDS = 60
FIRST_PAUSE_SECONDS = 1.0
LONGEST_PAUSE_SECONDS = 60

Loop = Callable[[], Awaitable[None]]


class Worker:
    def __init__(self, core: Core, platforms: Sequence[Platform]) -> None:
        settings, database = core.settings, core.database
        self._team = core.team
        self._names = " and ".join(platform.name for platform in platforms)
        self._lease = Lease(database, settings.home, settings.lease_seconds)
        self._queue = Queue(database, self._lease.worker, core.slots)
        self._runners: list[TurnRunner] = []
        self._displays: list[StatusDisplay] = []
        self._finding_work: list[Loop] = [self._lease.watch]
        """The loops that end as soon as the worker starts to hand over."""
        self._standing: list[Loop] = [self._lease.keep, self._queue.poll]

        self._index = ChatIndex(database, IndexScope.of(settings))
        self._finding_work.append(partial(clean_index_hourly, database, self._index.scope))
        if self._index.scope.enabled and self._index.embedding:
            if not extra_is_installed():
                raise SetupError(NO_EXTRA)
            self._finding_work.append(partial(self._index.embedding.run, database))

        intakes = {platform.name: self._add(core, platform) for platform in platforms}
        self._finding_work.append(Clock(database, intakes, settings.catch_up_hours).run)
        eraser = Eraser(database, core.storage, settings.home)
        self._standing.append(partial(clean_up_hourly, database, settings, eraser))
        if settings.port:
            self._standing.append(partial(serve_health, core, platforms, self._lease))

    def _add(self, core: Core, platform: Platform) -> Intake:
        delivery = Delivery(platform, core.redact)
        display = StatusDisplay(core.database, self._lease.worker, platform, delivery.composer, delivery)
        indexer = self._add_indexer(core, platform)
        runner = core.runner(
            delivery, display, unattended=True, unindexed=indexer.unstored if indexer else tuple
        )
        catch_up = CatchUp(core.database, platform, core.settings.catch_up_hours)

        def reconnected() -> None:
            catch_up.request()
            if indexer:
                indexer.reconnected()

        intake = Intake(
            core.database,
            runner.access,
            partial(self._queue.wake, platform.name),
            reconnected,
            catch_up.retry_later,
            core.team.channel_rules,
        )
        self._queue.servers[platform.name] = partial(runner.serve, hold_back=catch_up.wait_briefly)
        self._runners.append(runner)
        self._displays.append(display)
        self._finding_work += [
            partial(platform.listen, intake),
            partial(catch_up.run, intake.hear),
            display.sweep,
        ]
        return intake

    def _add_indexer(self, core: Core, platform: Platform) -> Indexer | None:
        if not self._index.scope.enabled or not isinstance(platform, HasChatHistory):
            return None
        history = platform.chat_history()
        indexer = Indexer(
            core.database,
            self._index,
            platform.name,
            history,
            connected=lambda: platform.connected,
            answering=lambda: bool(self._queue.tasks),
        )
        history.subscribe(indexer.observe)
        self._finding_work += [indexer.keep_planning, indexer.backfill.run]
        self._standing.append(indexer.store_events)
        return indexer

    async def work(self, stopping: asyncio.Event) -> None:
        """Work until `stopping` is set, or a loop meets something that only the operator can put right."""
        await self._lease.take()
        finding_work = [asyncio.create_task(_supervise(loop)) for loop in self._finding_work]
        standing = [asyncio.create_task(_supervise(loop)) for loop in self._standing]
        log.info("worker %s serves %s", self._lease.worker, self._names)

        warming_up = asyncio.create_task(self._team.warm_up())
        stopped = asyncio.create_task(stopping.wait())
        ended, _ = await asyncio.wait([*finding_work, *standing, stopped], return_when="FIRST_COMPLETED")
        self._queue.draining = True
        for runner in self._runners:
            runner.draining = True
        for task in finding_work:
            task.cancel()
        try:
            for done in ended:
                done.result()
            await self._drain()
        finally:
            unfinished = [warming_up, *standing, *self._queue.tasks]
            for task in unfinished:
                task.cancel()
            await asyncio.wait(unfinished, timeout=2)
            await self._lease.leave()

    async def _drain(self) -> None:
        log.info("handing over: running steps may finish, and no new one starts")
        self._team.drain()
        if self._queue.tasks:
            await asyncio.wait(self._queue.tasks, timeout=DRAIN_SECONDS)
        await asyncio.gather(*(display.flush(1) for display in self._displays))


async def _supervise(loop: Loop) -> None:
    """Start a loop again after any fault, unless it is one for the operator."""
    pause = FIRST_PAUSE_SECONDS
    while True:
        try:
            return await loop()
        except SetupError:
            raise
        except Exception:
            log.exception("a background task failed, and starts again in %d s", pause)
        await asyncio.sleep(pause)
        pause = min(pause * 2, LONGEST_PAUSE_SECONDS)


async def run_worker(settings: Settings, platforms: Sequence[Platform]) -> None:
    async with AsyncExitStack() as stack:
        core = await stack.enter_async_context(open_core(settings, wait=True))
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
            except PermanentError as error:
                raise SetupError(f"Cannot sign in to {platform.name}: {error}") from error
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
