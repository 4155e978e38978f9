"""All use of DBOS: a durable queue that serves each thread on one worker at a time, and a clock.

A workflow is only a ticket that says "look at this thread". It has no steps, because progress is in the inbox,
the checkpoints and the outbox. The names and arguments of the two workflows are stored data.
"""

import asyncio
import contextvars
import time
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from typing import Any

from dbos import DBOS, DBOSConfig, SetEnqueueOptions, SetWorkflowID, WorkflowStatus, error
from sqlalchemy.exc import DBAPIError

from agents.seam import Drained
from bot.store.database import Database, T
from bot.store.opening import ENGINE_CONNECTIONS

POLL_SECONDS = 0.25
RECOVERIES = 1_000_000
"""Crashes are counted in the inbox, where a turn can be told from its neighbours."""


def _apart(work: Coroutine[Any, Any, None]) -> Awaitable[None]:
    """Outside the workflow's context, DBOS calls are not recorded as its steps."""
    return asyncio.create_task(work, context=contextvars.Context())


class Queue:
    def __init__(
        self,
        database: Database,
        worker: str,
        platforms: Sequence[str],
        serve: Callable[[str, str], Coroutine[Any, Any, None]],
        tick: Callable[[str, datetime], Coroutine[Any, Any, None]],
    ) -> None:
        self._database = database
        self._platforms = platforms
        config: DBOSConfig = {
            "name": "threadcrew",
            "system_database_url": database.url,
            "sys_db_pool_size": ENGINE_CONNECTIONS,
            "db_engine_kwargs": database.engine_options,
            "sys_db_idle_transaction_timeout_sec": 10,
            "use_listen_notify": False,
            # Workflows of another version would never run.
            "application_version": "1",
            "executor_id": worker,
            "max_executor_threads": 16,
            "scheduler_polling_interval_sec": 5,
            "log_level": "WARNING",
        }
        DBOS(config=config)

        @DBOS.workflow(name="serve", max_recovery_attempts=RECOVERIES)
        async def serving(platform: str, thread: str) -> None:
            try:
                await _apart(serve(platform, thread))
            except Drained:
                # Left unfinished, the ticket keeps its place until another worker takes it over.
                await asyncio.Future()

        @DBOS.workflow(name="tick", max_recovery_attempts=RECOVERIES)
        async def ticking(due: datetime, schedule: Any) -> None:
            await _apart(tick(schedule, due))

        self._serving, self._ticking = serving, ticking

    async def start(self) -> None:
        """Each platform has a queue, so that a worker takes only what it has the tokens for."""
        DBOS.listen_queues(self._platforms)
        DBOS.launch()
        for platform in self._platforms:
            await DBOS.register_queue_async(
                platform, partition_concurrency=1, polling_interval_sec=POLL_SECONDS
            )

    async def stop(self) -> None:
        """DBOS made its thread pool the loop's default one, and takes it along."""
        loop, pool = asyncio.get_running_loop(), ThreadPoolExecutor()
        try:
            await loop.run_in_executor(pool, partial(DBOS.destroy, destroy_registry=True))
        finally:
            loop.set_default_executor(pool)

    async def submit(self, platform: str, thread: str, ticket: str) -> None:
        async def enqueue() -> None:
            with SetWorkflowID(ticket), SetEnqueueOptions(queue_partition_key=thread):
                await DBOS.enqueue_workflow_async(platform, self._serving, platform, thread)

        await self._patiently(enqueue)
        self._wake(platform)

    def _wake(self, platform: str) -> None:
        if platform in self._platforms:
            DBOS.wake_queue(platform)

    async def holders(self) -> set[str]:
        """The workers that hold a ticket."""
        return {ticket.executor_id for ticket in await self._tickets("PENDING") if ticket.executor_id}

    async def ticketed(self) -> set[str | None]:
        """The threads that have a ticket."""
        return {ticket.queue_partition_key for ticket in await self._tickets("ENQUEUED", "PENDING")}

    async def _tickets(self, *states: str) -> list[WorkflowStatus]:
        return await self._patiently(
            lambda: DBOS.list_workflows_async(status=[*states], load_input=False, load_output=False)
        )

    async def _patiently(self, attempt: Callable[[], Awaitable[T]]) -> T:
        """DBOS waits out a lost connection in some of its calls, but not in all."""

        async def unwrapped() -> T:
            try:
                return await attempt()
            except DBAPIError as wrapped:
                raise wrapped.orig or wrapped from None

        return await self._database.patiently(unwrapped)

    async def take_over(self, worker: str) -> None:
        await self._patiently(lambda: DBOS.recover_workflows_async([worker]))
        for platform in self._platforms:
            self._wake(platform)

    async def schedules(self) -> set[str]:
        return {schedule["schedule_name"] for schedule in await self._patiently(DBOS.list_schedules_async)}

    async def schedule(self, name: str, cron: str, timezone: str, platform: str) -> None:
        create = partial(
            DBOS.create_schedule_async,
            schedule_name=name,
            workflow_fn=self._ticking,
            schedule=cron,
            context=name,
            cron_timezone=timezone,
            queue_name=platform,
            queue_partition_key=name,
        )
        try:
            await self._patiently(create)
        except error.DBOSException:
            if name not in await self.schedules():
                raise

    async def unschedule(self, name: str) -> None:
        with suppress(error.DBOSException):
            await self._patiently(lambda: DBOS.delete_schedule_async(name))

    async def prune(self, older_than: float) -> None:
        """The inbox is what deduplicates, so a finished ticket is of no use."""
        before = datetime.fromtimestamp(time.time() - older_than, UTC).isoformat()
        finished = partial(DBOS.list_workflows_async, status=["SUCCESS", "ERROR"], end_time=before, limit=500)
        while done := await self._patiently(finished):
            await self._patiently(
                partial(DBOS.delete_workflows_async, [ticket.workflow_id for ticket in done])
            )
