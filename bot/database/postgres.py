"""Postgres: one pool, shared with LangGraph's checkpointer and store."""

import asyncio
import logging
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from itertools import count
from typing import TYPE_CHECKING

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.rows import DictRow, dict_row
from psycopg_pool import AsyncConnectionPool

from agents.seam import SetupError
from bot.database.errors import DatabaseAway
from bot.database.interface import Database, Row, StartAgain

if TYPE_CHECKING:
    from agents.storage.backends import Storage

log = logging.getLogger(__name__)

Pool = AsyncConnectionPool[psycopg.AsyncConnection[DictRow]]
SETUP_LOCK = 0x63726577
# Without these, a connection that a firewall dropped in silence hangs a call for a quarter of an hour.
SOCKET = {"connect_timeout": 10, "keepalives_idle": 20, "keepalives_interval": 5, "tcp_user_timeout": 15_000}
CONNECT_ATTEMPTS = 8
TRANSIENT_STATES = (
    "08",  # The connection failed.
    "25006",  # The server is read-only, as during a failover.
    "25P03",  # The server ended an idle transaction.
    "28",  # A pooler's own login failed.
    "40",  # The transaction lost a deadlock or a conflict.
    "53",  # The server is out of disk, memory or connections.
    "55006",  # An object is in use.
    "55P03",  # A lock was not granted in time.
    "57",  # The server is starting or stopping, or it cancelled the query.
    "58",  # The server's own I/O failed.
)
# A failed login has no SQLSTATE in libpq, so the words of libpq, Postgres and the poolers have to tell.
WRONG_SETTINGS = re.compile(
    r"authentication failed|wrong password|no password supplied|does not exist|no such (database|user)"
    r"|user not found|pg_hba\.conf|permission denied|not permitted to log in|invalid .*value|certificate"
    r"|does not support SSL|unsupported startup parameter",
    re.IGNORECASE,
)
STARTING = re.compile("refused|system is|closed")
MALFORMED = (
    "POSTGRES_URI is malformed. Write postgresql://USER:PASSWORD@HOST/NAME, "
    "with any @, / or ? in the password as %40, %2F or %3F."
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
        if isinstance(error, psycopg.Error) and error.sqlstate:
            return error.sqlstate.startswith(TRANSIENT_STATES)
        return isinstance(error, TimeoutError | psycopg.OperationalError | psycopg.InterfaceError)

    @asynccontextmanager
    async def setup_lock(self) -> AsyncIterator[None]:
        try:
            # A transaction's lock, since behind a pooler a session is not ours from one query to the next.
            for attempt in count(1):
                async with self._pool.connection() as connection, connection.transaction():
                    if await _try_setup_lock(connection):
                        yield
                        return
                if attempt % 100 == 0:
                    log.warning("Waiting for another process to finish setting up the database.")
                await asyncio.sleep(0.1)
        except psycopg.errors.InsufficientPrivilege as error:
            reason = error.diag.message_primary
            raise SetupError(f"POSTGRES_URI: {reason}. Let that user create tables and schemas.") from error
        except psycopg.Error as error:
            if self.is_transient(error):
                raise StartAgain(
                    f"Postgres went away while this process was starting: {_first_line(error)}."
                ) from error
            raise

    def team_storage(self) -> AbstractAsyncContextManager["Storage"]:
        from agents.storage.backends import on_postgres

        return on_postgres(self._pool, self.with_retries)

    async def scrub(self) -> None:
        """Autovacuum does this in its own time."""


async def _try_setup_lock(connection: psycopg.AsyncConnection[DictRow]) -> bool:
    # LangGraph's CREATE INDEX CONCURRENTLY waits for every older snapshot. So no query may wait for the lock,
    # and its holder may keep no snapshot, as it would at a stricter level or after a query with parameters.
    await connection.execute("SET TRANSACTION ISOLATION LEVEL READ COMMITTED")
    await connection.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
    taken = await connection.execute(f"SELECT 1 WHERE pg_try_advisory_xact_lock({SETUP_LOCK})")
    return bool(taken.rowcount)


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0].rstrip(".")


def _check_uri(uri: str) -> None:
    """libpq takes the end of an unescaped password for a host, port or name, and its errors would show it."""
    try:
        parts = {key: str(value) for key, value in conninfo_to_dict(uri).items()}
    except psycopg.ProgrammingError:
        raise SetupError(MALFORMED) from None
    # A socket's address may hold an @.
    bad_host = "@" in parts.get("host", "") and not parts["host"].startswith(("/", "@"))
    ports = [port for port in parts.get("port", "").split(",") if port]
    bad_port = not all(port.isdecimal() and 0 < int(port) < 65536 for port in ports)
    bad_name = "@" in parts.get("dbname", "") and "user" not in parts
    if bad_host or bad_port or bad_name:
        raise SetupError(MALFORMED)


async def _check_connection(uri: str, attempts: int) -> None:
    """Fail with the server's own words, which the pool would only log."""
    for attempts_left in reversed(range(attempts)):
        try:
            connection = await psycopg.AsyncConnection.connect(uri, connect_timeout=5)
            await connection.close()
            return
        except psycopg.ProgrammingError as error:
            raise SetupError(MALFORMED) from error
        except psycopg.OperationalError as error:
            reason = _first_line(error)
            if WRONG_SETTINGS.search(reason):
                raise SetupError(f"POSTGRES_URI: {reason}. Correct the URI.") from error
            if not attempts_left or not STARTING.search(reason):
                raise DatabaseAway(
                    f"POSTGRES_URI: {reason}. Check the URI and that Postgres is up."
                ) from error
        await asyncio.sleep(1)


@asynccontextmanager
async def open_postgres(uri: str, connections: int, *, retry: bool = True) -> AsyncIterator[Database]:
    """With `retry`, a server that is still starting gets a few seconds."""
    _check_uri(uri)
    await _check_connection(uri, CONNECT_ATTEMPTS if retry else 1)
    # Behind a transaction pooler, a prepared statement stays on a connection that the next query may not get.
    options = {"autocommit": True, "prepare_threshold": None, "row_factory": dict_row, **SOCKET}
    # The pool doubles its wait between attempts to reconnect; a short series keeps that wait short.
    pool: Pool = AsyncConnectionPool(
        uri, kwargs=options, min_size=2, max_size=connections, timeout=5, reconnect_timeout=4, open=False
    )
    async with pool:
        yield Postgres(pool)
