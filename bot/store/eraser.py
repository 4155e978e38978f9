"""Erases threads and people: messages, checkpoints, ledger, files, traces, votes, memories, schedules and the index."""

import asyncio
import json
import logging
import shutil
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path

from agents.sandbox import forget_workspace
from agents.seam import TeamStorage
from bot.database.interface import Database, Statement
from bot.platforms.history import channel_id
from bot.platforms.interface import Place
from bot.store import chat_erasing, feedback, names
from bot.store.chat_keys import channel_key
from bot.store.files import StoredFiles
from bot.store.reports import FORGOTTEN
from bot.store.threads import Thread
from bot.store.turns import ACTIVE

log = logging.getLogger(__name__)

BY_CONVERSATION = ("lines", "summaries", "notes", "ledger", "files", "contents", "chunks")
BY_THREAD = ("outbox", "questions", "steps", "schedules")


def downloads(home: Path, thread: str) -> Path:
    """Return the folder where the terminal puts a thread's attached files."""
    return home / "files" / thread[:12]


async def threads_of(database: Database, person: str) -> list[Thread]:
    sql = "SELECT * FROM crew_threads WHERE key IN (SELECT thread FROM crew_messages WHERE author = ?)"
    return [Thread.from_row(row) for row in await database.rows(sql, person)]


@dataclass(frozen=True)
class Eraser:
    database: Database
    storage: TeamStorage
    home: Path

    async def erase_thread(self, thread: Thread, *, memories: bool = True) -> None:
        await self._erase_thread(thread, memories=memories)
        await self.database.run(names.erase_unused())
        await chat_erasing.drop_deleted_terms(self.database)

    async def _erase_from_index(self, place: Place) -> None:
        channel = channel_key(place.platform, channel_id(place))
        if place.closed:
            await chat_erasing.erase_channel_so_far(self.database, channel)
        elif place.thread and not place.direct:
            await chat_erasing.erase_thread(self.database, channel, place.thread)

    async def _erase_thread(self, thread: Thread, *, memories: bool) -> None:
        """The thread's own row goes last, so that an interrupted erasure can be run again."""
        await self._erase_from_index(thread.place)
        key = thread.key
        statements: list[Statement] = [(f"DELETE FROM crew_{t} WHERE thread = ?", key) for t in BY_THREAD]
        for conversation in thread.conversations:
            await self.storage.erase_thread(conversation, memories=memories)
            await asyncio.to_thread(forget_workspace, self.home, conversation)
            await StoredFiles(self.database, conversation).erase()
            statements += [
                (f"DELETE FROM crew_{t} WHERE conversation = ?", conversation) for t in BY_CONVERSATION
            ]
        shutil.rmtree(downloads(self.home, key), ignore_errors=True)
        just_asked = "SELECT 1 FROM crew_messages WHERE thread = ?"
        await self.database.run(
            *statements,
            *feedback.erase_thread(key),
            *_erase_messages("thread", key),
            (f"DELETE FROM crew_threads WHERE key = ? AND NOT EXISTS ({just_asked})", key, key),
        )

    async def erase_person(self, person: str, stop: Callable[[Thread], Awaitable[None]]) -> None:
        """Their words are woven into answers, summaries and files, so each thread they spoke in goes whole."""
        for thread in await threads_of(self.database, person):
            await stop(thread)
            await self._erase_thread(thread, memories=False)
        await self.storage.erase_person(person)
        await self.database.run(
            *_erase_messages("author", person),
            *_erase_quotations(person),
            feedback.erase_person(person),
            names.erase(person),
            ("UPDATE crew_usage SET person = ? WHERE person = ?", FORGOTTEN, person),
        )
        await chat_erasing.erase_person(self.database, person)
        await chat_erasing.drop_deleted_terms(self.database)

    async def erase_idle_threads(self, before: float) -> int:
        """Erase the threads idle since then, unless they have a schedule or work in hand. Memories stay."""
        # Being due is no sign of work: at start-up, catching up makes a thread due for messages that it already has.
        in_hand = (
            "SELECT 1 FROM crew_messages WHERE thread = t.key AND state = 'new' UNION ALL "
            f"SELECT 1 FROM crew_turns WHERE thread = t.key AND ({ACTIVE} OR state = 'sending')"
        )
        idle = (
            "SELECT * FROM crew_threads t WHERE active_at < ? AND coalesce(due_at, 0) = 0 AND key > ? "
            f"AND NOT EXISTS ({in_hand}) "
            "AND key NOT IN (SELECT thread FROM crew_schedules WHERE paused IS NULL) ORDER BY key LIMIT 1"
        )
        count, last_key = 0, ""
        # One at a time, since someone may write in a thread while the ones before it are erased.
        while rows := await self.database.rows(idle, before, last_key):
            last_key = rows[0]["key"]
            try:
                await self._erase_thread(Thread.from_row(rows[0]), memories=False)
                count += 1
            except Exception:
                log.exception("thread %s is past its retention, but could not be erased", last_key)
        if count:
            await self.database.run(names.erase_unused())
            await chat_erasing.drop_deleted_terms(self.database)
        return count


def _erase_quotations(person: str) -> list[Statement]:
    """Erase the copies of a person's messages that searches and mentions left in other people's threads."""
    cites_them = "kind = 'Source' AND entry LIKE ?"
    pattern = f'%"author": {json.dumps(person)}%'
    drew_on_them = f"conversation IN (SELECT conversation FROM crew_ledger WHERE {cites_them})"
    return [
        (
            f"DELETE FROM crew_notes WHERE (key = 'passages' OR key LIKE 'results:%') AND {drew_on_them}",
            pattern,
        ),
        # A task may pass their words on, and an answer's list of sources names them.
        (
            "UPDATE crew_steps SET subject = '', arguments = '', result = '' "
            f"WHERE turn IN (SELECT key FROM crew_turns WHERE {drew_on_them})",
            pattern,
        ),
        (f"UPDATE crew_turns SET answer = '' WHERE {drew_on_them}", pattern),
        (f"DELETE FROM crew_ledger WHERE {cites_them}", pattern),
        ("DELETE FROM crew_lines WHERE author = ?", person),
    ]


def _erase_messages(column: str, value: str) -> list[Statement]:
    """Erase messages and their turns, but not a message that came during the erasure.

    A message's key, which is a hash, stays for a while, so that catching up does not answer it again.
    """
    return [
        (f"DELETE FROM crew_turns WHERE {column} = ? AND NOT ({ACTIVE} AND stop IS NULL)", value),
        (
            "UPDATE crew_messages SET thread = '', author = '', message = '', state = 'erased' "
            f"WHERE {column} = ? AND state != 'new' "
            f"AND key NOT IN (SELECT request FROM crew_turns WHERE {column} = ?) "
            f"AND coalesce(turn, '') NOT IN (SELECT key FROM crew_turns WHERE {column} = ?)",
            value,
            value,
            value,
        ),
    ]
