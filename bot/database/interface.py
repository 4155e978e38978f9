"""One way to run SQL on either database. Statements use `?` and the dialect that both share."""

import asyncio
import json
import logging
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from hashlib import sha256
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from agents.seam import SetupError
from bot.database.disk import DiskAlarm

if TYPE_CHECKING:
    from agents.storage.backends import Storage

log = logging.getLogger(__name__)

T = TypeVar("T")
Row = Mapping[str, Any]
Statement = tuple[Any, ...]
"""SQL, then its parameters."""
Dialect = Literal["sqlite", "postgres"]
COLUMN_TYPES: Mapping[Dialect, Mapping[str, str]] = {
    "sqlite": {"serial": "INTEGER PRIMARY KEY", "bytes": "BLOB"},
    "postgres": {"serial": "BIGSERIAL PRIMARY KEY", "bytes": "BYTEA"},
}


def digest(*parts: object) -> str:
    """A key that is the same on every worker and says nothing of what it stands for."""
    return sha256(json.dumps(parts).encode()).hexdigest()[:24]


def marks(values: Sequence[object]) -> str:
    return ", ".join("?" * len(values))


def only_reads(statements: Sequence[Statement]) -> bool:
    return all(sql.lstrip().startswith("SELECT") for sql, *_ in statements)


class Conflict(Exception):
    """An `expect` found no row, so its whole transaction was undone."""


def expect(query: str, *values: object) -> Statement:
    """Return a statement that fails its transaction with `Conflict` unless this query finds a row."""
    return f"INSERT INTO crew_expectations SELECT 0 WHERE NOT EXISTS ({query})", *values


def _storable(value: object) -> object:
    """Postgres takes no NUL in text, and neither database takes half a surrogate pair."""
    if isinstance(value, str) and ("\0" in value or not value.isascii()):
        return value.replace("\0", "").encode(errors="replace").decode()
    return value


class StartAgain(SetupError):
    """This process cannot go on with the database as it stands, and a new one can. The text says why."""


async def _always() -> None:
    return


class Queries(ABC):
    """What the stores need of a database."""

    dialect: Dialect

    @abstractmethod
    async def run(self, *statements: Statement) -> list[list[Row]]:
        """Run statements in one transaction and return the rows of each. It may be applied twice."""

    async def rows(self, sql: str, *values: object) -> list[Row]:
        return (await self.run((sql, *values)))[0]


class Database(Queries):
    def __init__(self) -> None:
        self.fence: Callable[[], Awaitable[None]] = _always
        """Awaited before each call. A worker that may have been replaced waits here."""
        self.disk_alarm = DiskAlarm()

    async def run(self, *statements: Statement) -> list[list[Row]]:
        return await self.with_retries(lambda: self.run_once(*statements)) if statements else []

    async def run_once(self, *statements: Statement) -> list[list[Row]]:
        try:
            return await self._execute([(sql, [*map(_storable, values)]) for sql, *values in statements])
        except Exception as error:
            if "crew_expectation_failed" in str(error):
                raise Conflict from None
            raise

    async def with_retries(self, attempt: Callable[[], Awaitable[T]]) -> T:
        delay = 0.02
        while True:
            await self.fence()
            try:
                return await attempt()
            except Exception as error:
                if not self.is_transient(error):
                    raise
                if not self.disk_alarm.notice(error):
                    log.warning("the database did not answer (%s); trying again", type(error).__name__)
            await asyncio.sleep(delay)
            delay = min(delay * 2, 2)

    @abstractmethod
    async def _execute(self, statements: Sequence[tuple[str, Sequence[object]]]) -> list[list[Row]]: ...

    @abstractmethod
    def is_transient(self, error: Exception) -> bool: ...

    @abstractmethod
    def setup_lock(self) -> AbstractAsyncContextManager[None]:
        """Lets one process at a time create or migrate tables."""

    @abstractmethod
    def team_storage(self) -> AbstractAsyncContextManager["Storage"]: ...

    @abstractmethod
    async def scrub(self) -> None:
        """Clear deleted rows out of the database's files, as far as it can."""
