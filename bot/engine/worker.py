"""The loops of one `threadcrew run` process, until it hands over."""

import asyncio
import logging
from collections.abc import Sequence
from functools import partial

from agents.seam import SetupError
from bot.engine.clock import Clock
from bot.engine.health import serve_health
from bot.engine.lease import Lease
from bot.engine.queue import Queue
from bot.engine.receiver import Receiver
from bot.engine.supervision import Loop, supervise
from bot.engine.upkeep import clean_index_hourly, clean_up_hourly
from bot.engine.wiring import Core
from bot.index.embedding import extra_is_installed
from bot.index.status import NO_EXTRA
from bot.posting.delivery import Delivery
from bot.posting.status import StatusDisplay
from bot.store.eraser import Eraser

log = logging.getLogger(__name__)

DRAIN_SECONDS = 18
"""How long a step may take to finish after SIGTERM. A Procfile host kills after 30."""


class Worker:
    def __init__(self, core: Core, receivers: Sequence[Receiver]) -> None:
        settings, database, index = core.settings, core.database, core.index
        platforms = [receiver.platform for receiver in receivers]
        self._receivers = receivers
        self._team = core.team
        self._names = " and ".join(platform.name for platform in platforms)
        self._lease = Lease(database, settings.home, settings.lease_seconds)
        self._queue = Queue(database, self._lease.worker, core.slots)
        self._displays: list[StatusDisplay] = []
        self._finding_work: list[Loop] = [self._lease.watch]
        """The loops that end as soon as the worker starts to hand over."""
        self._standing: list[Loop] = [self._lease.keep, self._queue.poll]

        self._finding_work.append(partial(clean_index_hourly, database, index.scope))
        if index.scope.enabled and index.embedding:
            if not extra_is_installed():
                raise SetupError(NO_EXTRA)
            self._finding_work.append(partial(index.embedding.run, database))

        for receiver in receivers:
            self._add(core, receiver)
        intakes = {receiver.platform.name: receiver.intake for receiver in receivers}
        self._finding_work.append(Clock(database, intakes, settings.catch_up_hours).run)
        eraser = Eraser(database, core.storage, settings.home)
        self._standing.append(partial(clean_up_hourly, database, settings, eraser))
        if settings.port:
            self._standing.append(partial(serve_health, core, platforms, self._lease))

    def _add(self, core: Core, receiver: Receiver) -> None:
        platform = receiver.platform
        delivery = Delivery(platform, core.redact)
        display = StatusDisplay(core.database, self._lease.worker, platform, delivery.composer, delivery)
        runner = core.runner(delivery, display, unattended=True, unindexed=receiver.unindexed)
        self._queue.servers[platform.name] = partial(
            runner.serve, hold_back=receiver.catch_up.wait_briefly, draining=lambda: self._queue.draining
        )
        self._displays.append(display)
        self._finding_work.append(display.sweep)
        if indexer := receiver.indexer:
            self._finding_work += [indexer.keep_planning, indexer.backfill.run]
            self._standing.append(indexer.store_events)

    def _attach(self, receiver: Receiver) -> None:
        receiver.channel_rules = self._team.channel_rules
        receiver.wake = partial(self._queue.wake, receiver.platform.name)
        receiver.answering = lambda: bool(self._queue.tasks)
        receiver.listen()

    async def work(self, stopping: asyncio.Event) -> None:
        """Work until `stopping` is set, or a loop meets something that only the operator can put right."""
        await self._lease.take()
        finding_work = [asyncio.create_task(supervise(loop)) for loop in self._finding_work]
        for receiver in self._receivers:
            self._attach(receiver)
            finding_work += receiver.tasks
        standing = [asyncio.create_task(supervise(loop)) for loop in self._standing]
        log.info("worker %s serves %s", self._lease.worker, self._names)

        warming_up = asyncio.create_task(self._team.warm_up())
        stopped = asyncio.create_task(stopping.wait())
        ended, _ = await asyncio.wait([*finding_work, *standing, stopped], return_when="FIRST_COMPLETED")
        self._queue.draining = True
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
