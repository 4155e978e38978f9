"""Opens LangGraph's checkpointer and store on the bot's database."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import Executor
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agents.storage.checkpoints import Retrier, T, TurnCheckpoints
from agents.storage.memories import Memories


@dataclass(frozen=True)
class Storage:
    checkpoints: TurnCheckpoints
    memories: Memories

    async def erase_thread(self, thread_id: str, *, memories: bool) -> None:
        await self.checkpoints.adelete_thread(thread_id)
        if memories:
            await self.memories.erase("thread", thread_id)

    async def erase_person(self, person: str) -> None:
        await self.memories.erase("by", person)


@asynccontextmanager
async def on_sqlite(path: Path, thread: Executor, with_retries: Retrier) -> AsyncIterator[Storage]:
    """`thread` does all of the process's work on the file, so that no two connections wait for each other."""
    from agents.storage.sqlite import ThreadedSaver, ThreadedStore

    connection = sqlite3.connect(path, 30, isolation_level=None, check_same_thread=False)
    try:
        connection.execute("PRAGMA synchronous = NORMAL")
        connection.execute("PRAGMA secure_delete = ON")
        saver, store = ThreadedSaver(connection, thread), ThreadedStore(connection, thread)
        for part in (saver, store):
            await asyncio.wrap_future(thread.submit(part.setup))
        checkpoints = TurnCheckpoints(saver, with_retries, saver.delete_namespaces)
        yield Storage(checkpoints, Memories(store, with_retries))
    finally:
        await asyncio.wrap_future(thread.submit(connection.close))


@asynccontextmanager
async def on_postgres(pool: Any, with_retries: Retrier) -> AsyncIterator[Storage]:
    from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
    from langgraph.store.postgres.aio import AsyncPostgresStore

    saver, store = AsyncPostgresSaver(pool), AsyncPostgresStore(pool)
    # The saver's lock guards a lone connection. Over a pool it would only make turns wait for each other.
    saver.lock = nullcontext()  # type: ignore[assignment]
    await saver.setup()
    await store.setup()

    async def delete_namespaces(thread_id: str, prefix: str) -> None:
        where = "WHERE thread_id = %(thread)s AND starts_with(checkpoint_ns, %(prefix)s)"
        async with pool.connection() as connection:
            await connection.execute(
                f"WITH blobs AS (DELETE FROM checkpoint_blobs {where}), "
                f"writes AS (DELETE FROM checkpoint_writes {where}) DELETE FROM checkpoints {where}",
                {"thread": thread_id, "prefix": prefix},
            )

    yield Storage(TurnCheckpoints(saver, with_retries, delete_namespaces), Memories(store, with_retries))


def in_memory() -> Storage:
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.store.memory import InMemoryStore

    async def once(attempt: Callable[[], Awaitable[T]]) -> T:
        return await attempt()

    async def keep(_thread_id: str, _prefix: str) -> None:
        """Checkpoints in memory go with their process."""

    return Storage(TurnCheckpoints(InMemorySaver(), once, keep), Memories(InMemoryStore(), once))
