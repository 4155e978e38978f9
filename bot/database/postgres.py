"""Postgres: one pool, shared with LangGraph's checkpointer and store."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import TYPE_CHECKING

import psycopg
from psycopg.rows import DictRow, dict_row
from psycopg_pool import AsyncConnectionPool

from agents.seam import SetupError
from bot.database.interface import Database, Row, StartAgain

if TYPE_CHECKING:
    from agents.storage.opening import Storage

Pool = AsyncConnectionPool[psycopg.AsyncConnection[DictRow]]
SETUP_LOCK = 0x63726577
# Without these, a connection that a firewall dropped in silence hangs a call for a quarter of an hour.
SOCKET = {"connect_timeout": 10, "keepalives_idle": 20, "keepalives_interval": 5, "tcp_user_timeout": 15_000}
CONNECT_ATTEMPTS = 8
PASSING = (
    TimeoutError,
    psycopg.OperationalError,
    psycopg.InterfaceError,
    psycopg.errors.ReadOnlySqlTransaction,
)


class Postgres(Database):
    def __init__(self, pool: Pool) -> None:
        super().__init__()
        self.dialect = "postgres"
        self._pool = pool

    async def _execute(self, statements: Sequence[tuple[str, Sequence[object]]]) -> list[list[Row]]:
        sql = ";\n".join(sql for sql, _ in statements).replace("%", "%%").replace("?", "%s")
        # Sent as one query, they are one transaction and one round trip, and a frozen worker holds no lock.
        async with self._pool.connection() as connection, psycopg.AsyncClientCursor(connection) as cursor:
            await cursor.execute(sql, [value for _, values in statements for value in values])
            return [
                list(await each.fetchall() if each.rownumber is not None else ())
                async for each in cursor.results()
            ]

    def is_transient(self, error: Exception) -> bool:
        too_big = (getattr(error, "sqlstate", None) or "").startswith("54")
        return isinstance(error, PASSING) and not too_big

    @asynccontextmanager
    async def setting_up(self) -> AsyncIterator[None]:
        try:
            async with self._pool.connection() as connection:
                # A query that waited for the lock would block the holder's CREATE INDEX CONCURRENTLY.
                take = "SELECT 1 WHERE pg_try_advisory_lock(%s)"
                while not await (await connection.execute(take, [SETUP_LOCK])).fetchone():
                    await asyncio.sleep(0.1)
                try:
                    yield
                finally:
                    await connection.execute("SELECT pg_advisory_unlock(%s)", [SETUP_LOCK])
        except psycopg.errors.InsufficientPrivilege as error:
            reason = error.diag.message_primary
            raise SetupError(f"POSTGRES_URI: {reason}. Let that user create tables and schemas.") from error
        except psycopg.OperationalError as error:
            raise StartAgain("Postgres went away while this process was starting.") from error

    def team_storage(self) -> AbstractAsyncContextManager["Storage"]:
        from agents.storage.opening import on_postgres

        return on_postgres(self._pool, self.with_retries)

    async def scrub(self) -> None:
        """Autovacuum does this in its own time."""


async def _reach(uri: str) -> None:
    """Fail with the server's own words. A server that is still starting gets a few seconds."""
    for attempts_left in reversed(range(CONNECT_ATTEMPTS)):
        try:
            return await (await psycopg.AsyncConnection.connect(uri, connect_timeout=5)).close()
        except psycopg.ProgrammingError as error:
            raise SetupError(
                "POSTGRES_URI is malformed. Write postgresql://USER:PASSWORD@HOST/NAME."
            ) from error
        except psycopg.OperationalError as error:
            reason = str(error).splitlines()[0]
            if not attempts_left or not any(sign in reason for sign in ("refused", "system is", "closed")):
                raise SetupError(f"POSTGRES_URI: {reason}. Check the URI and that Postgres is up.") from error
        await asyncio.sleep(1)
    return None


@asynccontextmanager
async def open_postgres(uri: str, connections: int) -> AsyncIterator[Database]:
    await _reach(uri)
    options = {"autocommit": True, "row_factory": dict_row, **SOCKET}
    # The pool doubles its wait between attempts to reconnect; a short series keeps that wait short.
    pool: Pool = AsyncConnectionPool(
        uri, kwargs=options, min_size=2, max_size=connections, timeout=5, reconnect_timeout=4, open=False
    )
    async with pool:
        yield Postgres(pool)
