"""Erases threads and people: messages, checkpoints, ledger, files, memories and schedules."""

import asyncio
import shutil
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from agents.sandbox import forget_workspace
from bot.database.interface import Database, Statement
from bot.store.inbox import DUE
from bot.store.threads import Thread

if TYPE_CHECKING:
    from agents.storage.opening import Storage

BY_CONVERSATION = ("lines", "summaries", "notes", "ledger", "files", "contents")
BY_THREAD = ("outbox", "steps", "schedules")
JUST_ASKED = "state IN ('pending', 'running') AND stopped = 0"
"""A message that came during the erasure is not part of it."""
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
        still_asked = "SELECT 1 FROM crew_inbox WHERE thread = ?"
        shutil.rmtree(downloads(self.home, thread.key), ignore_errors=True)
        await self.database.run(
            *statements,
            _blanking("thread", thread.key),
            (
                f"DELETE FROM crew_threads WHERE key = ? AND NOT EXISTS ({still_asked})",
                thread.key,
                thread.key,
            ),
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
        idle = (
            "SELECT * FROM crew_threads WHERE active_at < ? AND key NOT IN (SELECT thread FROM crew_schedules) "
            f"AND key NOT IN (SELECT thread FROM crew_inbox WHERE {DUE}) LIMIT 1"
        )
        count = 0
        # One at a time, since someone may write in a thread while the ones before it are erased.
        while rows := await self.database.rows(idle, before):
            await self.thread(Thread.of(rows[0]), memories=False)
            count += 1
        return count


def _blanking(column: str, value: str) -> Statement:
    """A message's key, which is a hash, stays for a while, so that catching up does not answer it again."""
    return (
        "UPDATE crew_inbox SET thread = '', author = '', message = '', state = 'erased', question = NULL, "
        f"reply = NULL, worker = NULL WHERE {column} = ? AND NOT ({JUST_ASKED})",
        value,
    )
