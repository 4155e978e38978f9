"""LangGraph's SQLite checkpointer and store, with each call as one job on a thread.

Its own async versions go to a thread and back for every cursor, statement and commit.
"""

import asyncio
import sqlite3
from collections.abc import AsyncIterator, Callable, Iterable
from concurrent.futures import Executor
from typing import Any

from langgraph.checkpoint.base import CheckpointTuple
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.store.base import Op, Result
from langgraph.store.sqlite import SqliteStore


def _on_thread(method: Callable[..., Any]) -> Any:
    async def call(self: "ThreadedSaver", *arguments: Any) -> Any:
        return await asyncio.wrap_future(self.thread.submit(method, self, *arguments))

    return call


class ThreadedSaver(SqliteSaver):
    def __init__(self, connection: sqlite3.Connection, thread: Executor) -> None:
        super().__init__(connection)
        self.thread = thread

    aget_tuple = _on_thread(SqliteSaver.get_tuple)
    aput = _on_thread(SqliteSaver.put)
    aput_writes = _on_thread(SqliteSaver.put_writes)
    adelete_thread = _on_thread(SqliteSaver.delete_thread)

    async def delete_namespaces(self, thread_id: str, prefix: str) -> None:
        def delete() -> None:
            with self.cursor() as cursor:
                for table in ("writes", "checkpoints"):
                    sql = f"DELETE FROM {table} WHERE thread_id = ? AND substr(checkpoint_ns, 1, ?) = ?"
                    cursor.execute(sql, (thread_id, len(prefix), prefix))

        await asyncio.wrap_future(self.thread.submit(delete))

    async def alist(self, *arguments: Any, **options: Any) -> AsyncIterator[CheckpointTuple]:
        for saved in await asyncio.wrap_future(self.thread.submit(list, self.list(*arguments, **options))):
            yield saved


class ThreadedStore(SqliteStore):
    def __init__(self, connection: sqlite3.Connection, thread: Executor) -> None:
        super().__init__(connection)
        self._thread = thread

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await asyncio.wrap_future(self._thread.submit(self.batch, ops))
