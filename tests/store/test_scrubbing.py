"""Deleted text leaves a SQLite file, and all else stays as it was."""

import asyncio
import random
import re
import sqlite3
import subprocess
from contextlib import closing

import pytest

from bot.database.connect import open_database

pytestmark = pytest.mark.parametrize("settings", ["sqlite"], indirect=True)

THREADS = 100
ERASED = set(range(0, THREADS, 2))
TABLE = [
    ("CREATE TABLE said (key TEXT PRIMARY KEY, thread INTEGER, text TEXT)",),
    ("CREATE INDEX said_text ON said (thread, substr(text, 1, 20))",),
]


def talk(dice, threads, rows):
    """Rows of many sizes, some of which grow later. That makes SQLite move rows about within their pages."""
    for number in range(rows):
        thread = dice.choice(threads)
        text = f"<T{thread:03}>" * dice.choice([3, 10, 30, 100, 700])
        yield "INSERT INTO said VALUES (?, ?, ?)", str(dice.random()), thread, text
        if number % 3 == 0:
            yield (
                "UPDATE said SET text = text || substr(text, 1, 42) WHERE rowid = ?",
                dice.randint(0, number),
            )


def erasing():
    return [("DELETE FROM said WHERE thread = ?", thread) for thread in ERASED]


def threads_on_disk(settings):
    """Another process reads the files, because closing one here would drop SQLite's locks on it."""
    content = subprocess.check_output(["cat", *settings.home.glob("threadcrew.db*")])
    return {int(number) for number in re.findall(rb"<T(\d{3})>", content)}


async def said(database):
    return [tuple(row) for row in await database.rows("SELECT key, text FROM said ORDER BY key")]


async def test_what_secure_delete_leaves_behind_is_cleared_while_others_write(settings, database):
    dice, kept = random.Random(1), sorted(set(range(THREADS)) - ERASED)
    await database.run(*TABLE, *talk(dice, range(THREADS), 4000), *erasing())
    await database.rows("CREATE TABLE filler AS SELECT zeroblob(9000000)")
    await database.rows("PRAGMA wal_checkpoint(TRUNCATE)")
    assert threads_on_disk(settings) & ERASED

    scrubbing = asyncio.create_task(database.scrub())
    while not scrubbing.done():
        await database.run(*talk(dice, kept, 3))
        await asyncio.sleep(0.005)
    await scrubbing
    # A page that a connection had cached before the scrub must not come back.
    await database.rows("UPDATE said SET text = text || ''")

    assert [tuple(row) for row in await database.rows("PRAGMA integrity_check")] == [("ok",)]
    assert threads_on_disk(settings) == set(kept)


async def test_a_file_of_an_earlier_release_is_cleared_and_shrinks_with_its_rows_intact(settings):
    path = settings.home / "threadcrew.db"
    with closing(sqlite3.connect(path)) as earlier:
        earlier.executescript("PRAGMA journal_mode = WAL; PRAGMA secure_delete = OFF")
        for sql, *values in [*TABLE, *talk(random.Random(2), range(THREADS), 4000)]:
            earlier.execute(sql, values)
        earlier.commit()

    async with open_database(settings) as database:
        await database.run(*erasing())
        rows, size = await said(database), path.stat().st_size
        await database.scrub()

        assert await said(database) == rows
        assert path.stat().st_size < size * 0.7
        assert threads_on_disk(settings) == set(range(THREADS)) - ERASED
