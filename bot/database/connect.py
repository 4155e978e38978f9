"""Opens the database that the settings name, in today's format."""

import logging
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from typing import TYPE_CHECKING

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type, wait_exponential

from agents.seam import SetupError
from bot.database.disk import disk_fault, explained
from bot.database.errors import DatabaseAway
from bot.database.interface import Database, StartAgain, T
from bot.database.migrations import migrate
from bot.database.sqlite import open_sqlite
from bot.settings import Settings

if TYPE_CHECKING:
    from agents.storage.backends import Storage

log = logging.getLogger(__name__)

FIRST_WAIT_SECONDS = 0.25
LONGEST_WAIT_SECONDS = 5


def open_database(settings: Settings, wait: bool = False) -> AbstractAsyncContextManager[Database]:
    """With `wait`, a fault that may pass is logged and waited out. A wrong setting always fails at once."""
    if wait:
        return _open_when_available(lambda: _open_database(settings, retry=False))
    return _open_database(settings, retry=True)


def open_storage(database: Database, wait: bool = False) -> AbstractAsyncContextManager["Storage"]:
    """Open the team's checkpoints and memories."""
    if wait:
        return _open_when_available(lambda: _open_storage(database))
    return _open_storage(database)


@asynccontextmanager
async def _open_database(settings: Settings, retry: bool) -> AsyncIterator[Database]:
    try:
        settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        if fault := disk_fault(error):
            raise SetupError(explained(fault, settings.home)) from error
        raise SetupError(f"THREADCREW_HOME: cannot make {settings.home}: {error.strerror}.") from error
    if settings.postgres_uri:
        from bot.database.postgres import open_postgres

        opening = open_postgres(settings.postgres_uri, settings.db_connections, retry=retry)
    elif settings.dyno:
        raise SetupError("This host's disk is wiped at each restart (DYNO is set). Set POSTGRES_URI.")
    else:
        opening = open_sqlite(settings.home / "threadcrew.db")
    async with opening as database:
        async with database.setup_lock():
            await migrate(database)
        yield database


@asynccontextmanager
async def _open_storage(database: Database) -> AsyncIterator["Storage"]:
    async with AsyncExitStack() as stack:
        async with database.setup_lock():
            storage = await stack.enter_async_context(database.team_storage())
        yield storage


@asynccontextmanager
async def _open_when_available(opener: Callable[[], AbstractAsyncContextManager[T]]) -> AsyncIterator[T]:
    retrying = AsyncRetrying(
        retry=retry_if_exception_type((DatabaseAway, StartAgain)),
        wait=wait_exponential(FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS),
        before_sleep=_log_wait,
    )
    async with AsyncExitStack() as stack:
        async for attempt in retrying:
            with attempt:
                opened = await stack.enter_async_context(opener())
        yield opened


def _log_wait(state: RetryCallState) -> None:
    assert state.outcome
    log.warning("Waiting for the database. %s", state.outcome.exception())
