"""SQLite: one file under the data folder."""

import asyncio
import logging
import sqlite3
import sys
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import AsyncFileLock

from agents.seam import SetupError
from bot.database.disk import FULL, DiskAlarm, disk_fault, explained
from bot.database.errors import DatabaseAway
from bot.database.interface import Database, Row, T, only_reads
from bot.database.migrations.file_chunks import split_large_contents
from bot.database.sqlite_reader import QuickReader

if TYPE_CHECKING:
    from agents.storage.backends import Storage

log = logging.getLogger(__name__)

SCRUBBER = Path(__file__).with_name("sqlite_scrubber.py")
INCREMENTAL = 2
TRANSIENT_CODES = (
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_LOCKED,
    sqlite3.SQLITE_PROTOCOL,
    sqlite3.SQLITE_FULL,
    # A spent quota shows as an I/O error, and a lack of file descriptors as a file that cannot be opened.
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_CANTOPEN,
)


class Sqlite(Database):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self.dialect = "sqlite"
        self._path = path
        self.disk_alarm = DiskAlarm(path.parent)
        # A whole transaction is one job on this thread, so the write lock never waits for the event loop.
        self._thread = ThreadPoolExecutor(1, "sqlite")
        self._connection = sqlite3.connect(path, timeout=30, isolation_level=None, check_same_thread=False)
        self._connection.row_factory = sqlite3.Row
        self._reader: QuickReader | None = None

    async def _on_thread(self, job: Callable[[], T]) -> T:
        return await asyncio.wrap_future(self._thread.submit(job))

    async def _execute(self, statements: Sequence[tuple[str, Sequence[object]]]) -> list[list[Row]]:
        reads = only_reads(statements)
        if reads:
            # A loop of reads must still let other tasks run.
            await asyncio.sleep(0)
            if self._reader and (results := self._reader.read(statements)) is not None:
                return results

        def transact() -> list[list[Row]]:
            with self._connection as connection:
                if len(statements) > 1:
                    connection.execute("BEGIN" if reads else "BEGIN IMMEDIATE")
                return [connection.execute(sql, values).fetchall() for sql, values in statements]

        return await self._on_thread(transact)

    def is_transient(self, error: Exception) -> bool:
        return isinstance(error, TimeoutError) or _result_code(error) in TRANSIENT_CODES

    @asynccontextmanager
    async def setup_lock(self) -> AsyncIterator[None]:
        try:
            async with AsyncFileLock(self._path.with_name("setup.lock")):
                rewritten = await self._enable_incremental_vacuum()
                await self.run_once(("PRAGMA journal_mode = WAL",))
                yield
                if rewritten:
                    await self._on_thread(lambda: split_large_contents(self._connection))
                    await self.run_once(("PRAGMA wal_checkpoint(TRUNCATE)",))
                self._reader = self._reader or QuickReader(self._path)
        except sqlite3.OperationalError as error:
            if self.is_transient(error) or _result_code(error) == sqlite3.SQLITE_READONLY:
                raise _opening_error(self._path, error) from error
            raise

    async def _can_scrub_in_steps(self) -> bool:
        [[mode]] = await self.run_once(("PRAGMA auto_vacuum",))
        return bool(mode["auto_vacuum"] == INCREMENTAL)

    async def _enable_incremental_vacuum(self) -> bool:
        """Rewrite a file that is new or from an earlier release, and tell whether that was done now."""
        if await self._can_scrub_in_steps():
            return False
        try:
            await self.run_once((f"PRAGMA auto_vacuum = {INCREMENTAL}",))
            await self.run_once(("VACUUM",))
            await self.run_once(("PRAGMA wal_checkpoint(TRUNCATE)",))
        except sqlite3.OperationalError as error:
            if not self.is_transient(error):
                raise
            log.warning("%s was not compacted: %s. The next start tries again.", self._path, error)
            return False
        return True

    def team_storage(self) -> AbstractAsyncContextManager["Storage"]:
        from agents.storage.backends import on_sqlite

        return on_sqlite(self._path, self._thread, self.with_retries)

    async def scrub(self) -> None:
        await self._enable_incremental_vacuum()
        if not await self._can_scrub_in_steps():
            raise SetupError(
                f"Deleted text is still in {self._path}. Free as much disk space as it takes up."
            )
        command = (sys.executable, "-I", "-S", SCRUBBER, self._path)
        scrubber = await asyncio.create_subprocess_exec(*command, stderr=asyncio.subprocess.PIPE)
        try:
            _, errors = await scrubber.communicate()
        finally:
            with suppress(ProcessLookupError):
                scrubber.kill()
            await scrubber.wait()
        if scrubber.returncode:
            reason = errors.decode(errors="replace").strip().rpartition("\n")[2] or "it was interrupted"
            raise SetupError(f"Deleted text may still be in {self._path}: {reason}.")

    async def close(self) -> None:
        if reader := self._reader:
            self._reader = None
            reader.close()
        await self._on_thread(self._connection.close)
        self._thread.shutdown()


def _result_code(error: Exception) -> int:
    """Return SQLite's primary result code, or 0 for an error that has none."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _opening_error(path: Path, error: sqlite3.Error) -> SetupError:
    if fault := disk_fault(error, path.parent):
        return (DatabaseAway if fault == FULL else SetupError)(explained(fault, path))
    problem, code = f"{path} cannot be opened: {error}.", _result_code(error)
    if code in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY):
        return SetupError(f"{problem} Let the bot write to it, or set THREADCREW_HOME to another folder.")
    if code in TRANSIENT_CODES:
        return DatabaseAway(
            f"{problem} Check that the disk has room and that no other program holds the file."
        )
    return SetupError(f"{problem} Restore it from a backup, or set THREADCREW_HOME to another folder.")


@asynccontextmanager
async def open_sqlite(path: Path) -> AsyncIterator[Database]:
    async with AsyncExitStack() as stack:
        try:
            database = Sqlite(path)
            stack.push_async_callback(database.close)
            await database.run_once(("PRAGMA secure_delete = ON",))
            await database.run_once(("SELECT count(*) FROM sqlite_master",))
        except sqlite3.DatabaseError as error:
            raise _opening_error(path, error) from error
        yield database
