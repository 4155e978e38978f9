"""Takes messages out of the chat index, and keeps them from being read back in.

A tombstone is the hash of a message, a thread or a person, with a time. What they cover up to that time is
never stored again, although the platform may still have it.
"""

import time
from collections.abc import Sequence

from bot.database.interface import Queries, Statement, digest, marks
from bot.store.chat_copies import erase_copies
from bot.store.chat_keys import time_of

WRITE_LOCK = 0x63686174
BATCH = 200
MERGE_PAGES = 100


def message_tombstone(channel: str, message_id: str) -> str:
    return digest("message", channel, message_id)


def thread_tombstone(channel: str, thread: str) -> str:
    return digest("thread", channel, thread)


def replies_tombstone(channel: str, thread: str) -> str:
    return digest("replies", channel, thread)


def person_tombstone(person: str) -> str:
    return digest("person", person)


async def write(database: Queries, *statements: Statement) -> int:
    """Change the index in one transaction, and return how many rows the last statement gave.

    On Postgres writers take turns, or one could miss a tombstone that another has not yet committed.
    """
    if database.dialect == "postgres":
        statements = ((f"SELECT pg_advisory_xact_lock({WRITE_LOCK})",), *statements)
    return len((await database.run(*statements))[-1])


def _bury(key: str, until: float) -> Statement:
    return (
        "INSERT INTO crew_chat_erased VALUES (?, ?) ON CONFLICT (key) DO UPDATE SET until = excluded.until "
        "WHERE excluded.until > crew_chat_erased.until",
        key,
        until,
    )


async def delete_where(database: Queries, condition: str, *values: object) -> int:
    """Delete in short transactions, so that other work goes on meanwhile. Return how many went."""
    some = f"SELECT id FROM crew_chat WHERE {condition} LIMIT {BATCH}"
    total = 0
    while count := await write(
        database, (f"DELETE FROM crew_chat WHERE id IN ({some}) RETURNING id", *values)
    ):
        total += count
    return total


async def erase_messages(database: Queries, channel: str, ids: Sequence[str]) -> None:
    # A deleted id never returns, so a day's margin covers any difference between the clocks.
    until = time.time() + 24 * 3600
    for start in range(0, len(ids), BATCH):
        some = ids[start : start + BATCH]
        condition = f"channel = ? AND message_id IN ({marks(some)})"
        await _erase_copies_of(database, condition, channel, *some)
        await write(
            database,
            *(_bury(message_tombstone(channel, id), until) for id in some),
            (f"DELETE FROM crew_chat WHERE {condition}", channel, *some),
        )


async def _erase_copies_of(database: Queries, condition: str, *values: object) -> None:
    """Call this before the rows go, since they say what to look for."""
    select = f"SELECT id, message FROM crew_chat WHERE {condition} AND id > ? ORDER BY id LIMIT {BATCH}"
    last = -1
    while rows := await database.rows(select, *values, last):
        await erase_copies(database, rows)
        last = rows[-1]["id"]


async def _erase_so_far(database: Queries, tombstone: str, condition: str, *values: object) -> None:
    """Erase what has been said until now, also by a platform's clock that is ahead of ours."""
    [newest] = await database.rows(f"SELECT max(id) AS id FROM crew_chat WHERE {condition}", *values)
    await write(database, _bury(tombstone, max(time.time(), time_of(newest["id"] or 0) + 0.001)))
    await delete_where(database, condition, *values)


async def erase_replies(database: Queries, channel: str, thread: str) -> None:
    replies = "channel = ? AND thread = ? AND message_id != thread"
    await _erase_copies_of(database, replies, channel, thread)
    await _erase_so_far(database, replies_tombstone(channel, thread), replies, channel, thread)


async def erase_thread(database: Queries, channel: str, thread: str) -> None:
    in_thread = "channel = ? AND thread = ?"
    await _erase_copies_of(database, in_thread, channel, thread)
    await _erase_so_far(database, thread_tombstone(channel, thread), in_thread, channel, thread)


async def erase_channel_so_far(database: Queries, channel: str) -> None:
    """Erase a private thread on Discord, which the index holds as a channel."""
    await _erase_copies_of(database, "channel = ?", channel)
    await _erase_so_far(database, thread_tombstone(channel, ""), "channel = ?", channel)


async def erase_person(database: Queries, person: str) -> None:
    await _erase_so_far(database, person_tombstone(person), "author = ?", person)


async def drop_deleted_terms(database: Queries) -> None:
    """Rewrite SQLite's full-text index in short steps. Until then it keeps the words of deleted messages."""
    if database.dialect != "sqlite":
        return
    merge = "INSERT INTO crew_chat_terms (crew_chat_terms, rank) VALUES ('merge', ?)"
    changes = ("SELECT total_changes() AS count",)
    # A negative size begins a merge of all segments, and a positive one carries it on.
    pages = -MERGE_PAGES
    while True:
        [before], _, [after] = await database.run(changes, (merge, pages), changes)
        if after["count"] - before["count"] < 2:
            return
        pages = MERGE_PAGES
