"""Moves large contents in and out of the database in chunks, so that no transaction is long.

An upload's chunks mean nothing until a row of crew_contents names it. That is how a save of any size
takes effect at once or not at all.
"""

import asyncio
import hashlib
import time
from collections.abc import AsyncIterator, Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from uuid import uuid4

from bot.database.interface import Dialect, Queries, Row, Statement

CHUNK_BYTES = 512 * 1024
BATCH_STATEMENTS = 100
CONCURRENT_TRANSACTIONS = {"sqlite": 1, "postgres": 2}
"""However many files are on the move, other queries wait behind no more chunks than this."""
SQLITE_REST = 0.5
"""SQLite runs one query at a time. It rests for this share of a chunk's time, so that others get several in."""
LONGEST_REST_SECONDS = 0.05
ABANDONED_SECONDS = 24 * 3600
UNUSED = (
    "SELECT conversation, upload, number, length(content) AS size FROM crew_chunks AS chunks "
    "WHERE NOT EXISTS (SELECT 1 FROM crew_contents WHERE upload = chunks.upload)"
)

_THREADS = ThreadPoolExecutor(2, "chunks")


@lru_cache(maxsize=2)
def _limiter(_loop: asyncio.AbstractEventLoop, dialect: Dialect) -> asyncio.Semaphore:
    return asyncio.Semaphore(CONCURRENT_TRANSACTIONS[dialect])


async def _run_limited(database: Queries, *statements: Statement) -> list[list[Row]]:
    async with _limiter(asyncio.get_running_loop(), database.dialect):
        started = time.monotonic()
        results = await database.run(*statements)
        if database.dialect == "sqlite":
            await asyncio.sleep(min((time.monotonic() - started) * SQLITE_REST, LONGEST_REST_SECONDS))
        return results


class Batches:
    """Gathers statements into transactions that each write or delete about one chunk's worth of bytes."""

    def __init__(self, database: Queries) -> None:
        self._database = database
        self._statements: list[Statement] = []
        self._size = 0

    async def add(self, statement: Statement, size: int) -> None:
        self._statements.append(statement)
        self._size += size
        if self._size >= CHUNK_BYTES or len(self._statements) >= BATCH_STATEMENTS:
            await self.flush()

    async def flush(self) -> None:
        statements, self._statements, self._size = self._statements, [], 0
        if statements:
            await _run_limited(self._database, *statements)


@dataclass(frozen=True)
class Content:
    """A row of crew_contents. Its bytes are `inline`, or in the chunks of `upload`."""

    digest: str
    size: int
    inline: bytes = b""
    upload: str | None = None


class Uploader:
    """Writes the chunks of one save."""

    def __init__(self, database: Queries, conversation: str) -> None:
        self._conversation = conversation
        self._batches = Batches(database)
        self.uploads: set[str] = set()

    async def add(self, source: bytes | Path) -> Content:
        upload, digest, size, number = uuid4().hex, hashlib.sha256(), 0, 0
        self.uploads.add(upload)

        def read_and_hash(offset: int) -> bytes:
            chunk = _read_chunk(source, offset)
            digest.update(chunk)
            return chunk

        insert = "INSERT INTO crew_chunks VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING"
        while chunk := await asyncio.wrap_future(_THREADS.submit(read_and_hash, size)):
            statement = (insert, self._conversation, upload, number, time.time(), chunk)
            await self._batches.add(statement, len(chunk))
            size += len(chunk)
            number += 1
        return Content(digest.hexdigest(), size, upload=upload)

    async def flush(self) -> None:
        await self._batches.flush()


def _read_chunk(source: bytes | Path, offset: int) -> bytes:
    if isinstance(source, bytes):
        return source[offset : offset + CHUNK_BYTES]
    with source.open("rb") as file:
        file.seek(offset)
        return file.read(CHUNK_BYTES)


async def download(database: Queries, conversation: str, upload: str, size: int) -> AsyncIterator[bytes]:
    """Yield an upload's chunks. Raise `KeyError` if it is deleted meanwhile."""
    select = "SELECT content FROM crew_chunks WHERE conversation = ? AND upload = ? AND number = ?"
    received = number = 0
    while received < size:
        [rows] = await _run_limited(database, (select, conversation, upload, number))
        if not rows:
            raise KeyError(upload)
        chunk = bytes(rows[0]["content"])
        yield chunk
        received += len(chunk)
        number += 1


async def remove_unused_chunks(
    database: Queries, conversation: str, uploads: Collection[str] | None = None
) -> None:
    """Delete the conversation's chunks that no file uses. Name `uploads` to spare those still under way."""
    rows = await database.rows(f"{UNUSED} AND conversation = ?", conversation)
    await _delete(database, [row for row in rows if uploads is None or row["upload"] in uploads])


async def remove_abandoned_chunks(database: Queries) -> None:
    """Delete the chunks that a stop or a kill left behind, in every conversation."""
    await _delete(
        database, await database.rows(f"{UNUSED} AND stored_at < ?", time.time() - ABANDONED_SECONDS)
    )


async def _delete(database: Queries, chunks: list[Row]) -> None:
    delete = "DELETE FROM crew_chunks WHERE conversation = ? AND upload = ? AND number = ?"
    batches = Batches(database)
    for chunk in chunks:
        await batches.add((delete, chunk["conversation"], chunk["upload"], chunk["number"]), chunk["size"])
    await batches.flush()
