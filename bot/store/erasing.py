"""Erases threads and people: messages, checkpoints, ledger, files, memories and schedules."""

import asyncio
import shutil
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from agents.sandbox import forget_workspace
from bot.store.database import Database, Statement
from bot.store.threads import Thread

if TYPE_CHECKING:
    from agents.storage.opening import Storage

BY_CONVERSATION = ("lines", "summaries", "notes", "ledger", "files", "contents")
BY_THREAD = ("outbox", "steps", "schedules")
FORGOTTEN = "(forgotten)"


def downloads(home: Path, thread: str) -> Path:
    """Where the terminal puts a thread's attached files."""
    return home / "files" / thread[:12]


async def threads_of(database: Database, person: str) -> list[Thread]:
    sql = "SELECT * FROM crew_threads WHERE key IN (SELECT thread FROM crew_inbox WHERE author = ?)"
    return [*map(Thread.of, await database.rows(sql, person))]


@dataclass(frozen=True)
class Eraser:
    database: Database
    storage: "Storage"
    home: Path

    async def thread(self, thread: Thread, *, memories: bool = True) -> None:
        """The thread's own row goes last, so that an interrupted erasure can be run again."""
        statements: list[Statement] = [
            (f"DELETE FROM crew_{t} WHERE thread = ?", thread.key) for t in BY_THREAD
        ]
        for conversation in thread.conversations:
            await self.storage.checkpoints.adelete_thread(conversation)
            await asyncio.to_thread(forget_workspace, self.home, conversation)
            if memories:
                await self.storage.memories.erase("thread", conversation)
            statements += [
                (f"DELETE FROM crew_{t} WHERE conversation = ?", conversation) for t in BY_CONVERSATION
            ]
        shutil.rmtree(downloads(self.home, thread.key), ignore_errors=True)
        await self.database.run(
            *statements,
            _blanking("thread", thread.key),
            ("DELETE FROM crew_threads WHERE key = ?", thread.key),
        )

    async def person(self, person: str, halt: Callable[[Thread], Awaitable[None]]) -> None:
        """Their words are woven into answers, summaries and files, so each thread they spoke in goes whole."""
        for thread in await threads_of(self.database, person):
            await halt(thread)
            await self.thread(thread, memories=False)
        await self.storage.memories.erase("by", person)
        await self.database.run(
            _blanking("author", person),
            ("UPDATE crew_usage SET person = ? WHERE person = ?", FORGOTTEN, person),
        )

    async def expired(self, before: float) -> int:
        """Threads idle since then, unless they have a schedule or work in hand. Memories stay."""
        rows = await self.database.rows(
            "SELECT * FROM crew_threads WHERE active_at < ? AND key NOT IN (SELECT thread FROM crew_schedules) "
            "AND key NOT IN (SELECT thread FROM crew_inbox WHERE state IN ('pending', 'running', 'sending'))",
            before,
        )
        for row in rows:
            await self.thread(Thread.of(row), memories=False)
        return len(rows)


def _blanking(column: str, value: str) -> Statement:
    """A message's key, which is a hash, stays for a while, so that catching up does not answer it again."""
    return (
        "UPDATE crew_inbox SET thread = '', author = '', message = '', state = 'erased', question = NULL, "
        f"reply = NULL, worker = NULL WHERE {column} = ?",
        value,
    )
