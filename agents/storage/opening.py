"""Opens LangGraph's checkpointer and store on the bot's database."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agents.storage.checkpoints import Patient, T, TurnCheckpoints
from agents.storage.memories import Memories


@dataclass(frozen=True)
class Storage:
    checkpoints: TurnCheckpoints
    memories: Memories


@asynccontextmanager
async def on_sqlite(path: Path, patiently: Patient) -> AsyncIterator[Storage]:
    import aiosqlite
    from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
    from langgraph.store.sqlite.aio import AsyncSqliteStore

    # With autocommit, the file's one write lock is never held while a task waits for the event loop.
    async with (
        aiosqlite.connect(path, isolation_level=None, timeout=30) as for_saver,
        aiosqlite.connect(path, isolation_level=None, timeout=30) as for_store,
    ):
        await for_saver.execute("PRAGMA synchronous = NORMAL")
        saver, store = AsyncSqliteSaver(for_saver), AsyncSqliteStore(for_store)
        await saver.setup()
        await store.setup()
        yield Storage(TurnCheckpoints(saver, patiently), Memories(store, patiently))


@asynccontextmanager
async def on_postgres(pool: Any, patiently: Patient) -> AsyncIterator[Storage]:
    from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
    from langgraph.store.postgres.aio import AsyncPostgresStore

    saver, store = AsyncPostgresSaver(pool), AsyncPostgresStore(pool)
    # The saver's lock guards a lone connection. Over a pool it would only make turns wait for each other.
    saver.lock = nullcontext()  # type: ignore[assignment]
    await saver.setup()
    await store.setup()
    yield Storage(TurnCheckpoints(saver, patiently), Memories(store, patiently))


def in_memory() -> Storage:
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.store.memory import InMemoryStore

    async def once(attempt: Callable[[], Awaitable[T]]) -> T:
        return await attempt()

    return Storage(TurnCheckpoints(InMemorySaver(), once), Memories(InMemoryStore(), once))
