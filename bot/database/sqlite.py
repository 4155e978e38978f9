"""SQLite: one file under the data folder."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import AsyncFileLock

from agents.seam import SetupError
from bot.database.interface import Database, Row, T

if TYPE_CHECKING:
    from agents.storage.opening import Storage


class Sqlite(Database):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self.dialect = "sqlite"
        self._path = path
        # A whole transaction is one job on this thread, so the write lock never waits for the event loop.
        self._thread = ThreadPoolExecutor(1, "sqlite")
        self._connection = sqlite3.connect(path, timeout=30, isolation_level=None, check_same_thread=False)
        self._connection.row_factory = sqlite3.Row

    async def _on_thread(self, job: Callable[[], T]) -> T:
        return await asyncio.wrap_future(self._thread.submit(job))

    async def _execute(self, statements: Sequence[tuple[str, Sequence[object]]]) -> list[list[Row]]:
        def transact() -> list[list[Row]]:
            with self._connection as connection:
                if len(statements) > 1:
                    reads = all(sql.lstrip().startswith("SELECT") for sql, _ in statements)
                    connection.execute("BEGIN" if reads else "BEGIN IMMEDIATE")
                return [connection.execute(sql, values).fetchall() for sql, values in statements]

        return await self._on_thread(transact)

    def is_transient(self, error: Exception) -> bool:
        passing = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_FULL)
        refused = isinstance(error, sqlite3.OperationalError) and error.sqlite_errorcode & 0xFF in passing
        return refused or isinstance(error, TimeoutError)

    @asynccontextmanager
    async def setting_up(self) -> AsyncIterator[None]:
        async with AsyncFileLock(self._path.with_name("setup.lock")):
            await self.rows("PRAGMA journal_mode = WAL")
            yield

    def team_storage(self) -> AbstractAsyncContextManager["Storage"]:
        from agents.storage.opening import on_sqlite

        return on_sqlite(self._path, self._thread, self.with_retries)

    async def scrub(self) -> None:
        await self.rows("VACUUM")
        while (await self.rows("PRAGMA wal_checkpoint(TRUNCATE)"))[0]["busy"]:
            await asyncio.sleep(0.1)

    async def close(self) -> None:
        await self._on_thread(self._connection.close)
        self._thread.shutdown()


@asynccontextmanager
async def open_sqlite(path: Path) -> AsyncIterator[Database]:
    try:
        database = Sqlite(path)
        await database.rows("SELECT count(*) FROM sqlite_master")
    except sqlite3.DatabaseError as error:
        fix = "Restore it from a backup, or set THREADCREW_HOME to another folder."
        raise SetupError(f"{path} cannot be opened: {error}. {fix}") from error
    try:
        yield database
    finally:
        await database.close()
