"""Opens the database that the settings name, in today's format."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import TYPE_CHECKING

from agents.seam import SetupError
from bot.database.interface import Database
from bot.database.migrations import migrate
from bot.database.sqlite import open_sqlite
from bot.settings import Settings

if TYPE_CHECKING:
    from agents.storage.opening import Storage


@asynccontextmanager
async def open_database(settings: Settings) -> AsyncIterator[Database]:
    try:
        settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise SetupError(f"THREADCREW_HOME: cannot make {settings.home}: {error.strerror}.") from error
    if settings.postgres_uri:
        from bot.database.postgres import open_postgres

        opening = open_postgres(settings.postgres_uri, settings.db_connections)
    elif settings.dyno:
        raise SetupError("This host's disk is wiped at each restart (DYNO is set). Set POSTGRES_URI.")
    else:
        opening = open_sqlite(settings.home / "threadcrew.db")
    async with opening as database:
        async with database.setting_up():
            await migrate(database)
        yield database


@asynccontextmanager
async def open_storage(database: Database) -> AsyncIterator["Storage"]:
    """The team's checkpoints and memories."""
    async with AsyncExitStack() as stack:
        async with database.setting_up():
            storage = await stack.enter_async_context(database.team_storage())
        yield storage
