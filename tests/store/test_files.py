"""A conversation's files, in rows and in chunks."""

import asyncio
import random
import sqlite3
from contextlib import closing
from hashlib import sha256

import pytest

from bot.database.connect import open_database
from bot.database.interface import Queries
from bot.database.migrations import format_1
from bot.store import chunks
from bot.store.chunks import CHUNK_BYTES, remove_abandoned_chunks
from bot.store.files import INLINE_BYTES, StoredFiles

LARGE = random.Random(0).randbytes(3 * CHUNK_BYTES + 1)


class Watched(Queries):
    """Notes the bytes that each transaction carries, and can hold one back or apply each twice."""

    def __init__(self, database, *, hold_at=None, twice=False):
        self.database, self.dialect, self.hold_at, self.twice = database, database.dialect, hold_at, twice
        self.sizes, self.held, self.released = [], asyncio.Event(), asyncio.Event()

    async def run(self, *statements):
        if len(self.sizes) == self.hold_at:
            self.held.set()
            await self.released.wait()
        self.sizes.append(sum(len(value) for one in statements for value in one if isinstance(value, bytes)))
        if self.twice:
            await self.database.run(*statements)
        return await self.database.run(*statements)


async def stored_bytes(database):
    sizes = (
        "SELECT length(content) AS size FROM crew_contents UNION ALL SELECT length(content) FROM crew_chunks"
    )
    return sum(row["size"] for row in await database.rows(sizes))


async def test_a_file_is_stored_once_by_content_and_goes_with_its_last_name(database):
    files, content = StoredFiles(database, "thread"), bytes(range(256))

    async def contents():
        return len(await database.rows("SELECT digest FROM crew_contents"))

    await files.save({"a": content, "b": content}, executable=["b"])
    listing = await files.listing()
    assert (await contents(), await files.read("b"), listing["b"]) == (1, content, listing["a"] + "+x")
    assert await StoredFiles(database, "other").listing() == {}

    await files.save({"a": None, "b": b""})
    assert (await contents(), await files.read("b")) == (1, b"")


async def test_any_series_of_saves_reads_back_and_leaves_nothing_over(database, tmp_path):
    files, dice, expected = StoredFiles(database, "thread"), random.Random(1), {}
    sizes = [0, 1, INLINE_BYTES, INLINE_BYTES + 1, CHUNK_BYTES, CHUNK_BYTES + 1, None]
    for _ in range(15):
        changes = {}
        for path in dice.sample(["out/a", "out/b's", "out/é %s?"], 2):
            size = dice.choice(sizes)
            changes[path] = expected[path] = None if size is None else LARGE[:size]
            if size is not None and dice.random() < 0.5:
                changes[path] = tmp_path / str(size)
                changes[path].write_bytes(LARGE[:size])
        await files.save(changes)

        present = {path: data for path, data in expected.items() if data is not None}
        assert {path: await files.read(path) for path in present} == present
        assert await files.listing() == {path: sha256(data).hexdigest() for path, data in present.items()}
        assert await files.unattached() == {path: len(data) for path, data in present.items()}
        assert await stored_bytes(database) == sum(map(len, set(present.values())))


async def test_no_transaction_carries_much_however_the_bytes_are_spread_over_files(database):
    watched = Watched(database)
    files = StoredFiles(watched, "thread")
    many = {f"small/{n}": LARGE[n : n + 2000] for n in range(1100)}

    await files.save({"large": LARGE, **many})

    assert max(watched.sizes) < 2 * CHUNK_BYTES
    assert max([len(piece) async for piece in files.stream("large")]) == CHUNK_BYTES
    assert (len(await files.listing()), await files.read("small/1099")) == (1101, many["small/1099"])
    await files.save(dict.fromkeys(many))
    assert await stored_bytes(database) == len(LARGE)


async def test_a_save_that_is_cut_off_changes_nothing_and_its_chunks_go_in_time(database, monkeypatch):
    files, watched = StoredFiles(database, "thread"), Watched(database, hold_at=2)
    await files.save({"a": b"old", "kept": LARGE[1:]})
    saving = asyncio.create_task(StoredFiles(watched, "thread").save({"a": LARGE, "kept": None}))
    await watched.held.wait()
    saving.cancel()

    monkeypatch.setattr(chunks, "ABANDONED_SECONDS", 0)
    await remove_abandoned_chunks(database)

    assert (await files.read("a"), await files.read("kept")) == (b"old", LARGE[1:])
    assert await stored_bytes(database) == len(b"old") + len(LARGE[1:])


async def test_an_upload_under_way_survives_other_saves_and_the_clean_up(database, monkeypatch):
    # The transaction that is held back keeps its place.
    monkeypatch.setitem(chunks.CONCURRENT_TRANSACTIONS, "sqlite", 2)
    files, watched = StoredFiles(database, "thread"), Watched(database, hold_at=2, twice=True)
    await files.save({"copy": LARGE})
    saving = asyncio.create_task(StoredFiles(watched, "thread").save({"a": LARGE}))
    await watched.held.wait()

    await files.save({"copy": None})
    await remove_abandoned_chunks(database)
    watched.released.set()
    await saving

    assert (await files.read("a"), await stored_bytes(database)) == (LARGE, len(LARGE))


async def test_a_file_that_is_replaced_while_it_is_read_is_never_cut_short(database):
    files = StoredFiles(database, "thread")
    await files.save({"a": LARGE})
    pieces = files.stream("a")
    await anext(pieces)

    await files.save({"a": b"new"})

    with pytest.raises(KeyError):
        await anext(pieces)


async def test_a_large_file_of_format_1_is_read_and_erased_like_any_other(database):
    files, other = StoredFiles(database, "thread"), StoredFiles(database, "other")
    await database.run(
        ("INSERT INTO crew_contents (conversation, digest, content) VALUES ('thread', 'd', ?)", LARGE),
        (
            "INSERT INTO crew_files (conversation, path, digest, executable) VALUES ('thread', 'out/old', 'd', 0)",
        ),
    )
    assert (await files.read("out/old"), await files.unattached()) == (LARGE, {"out/old": len(LARGE)})
    for each in (files, other):
        await each.save({"new": LARGE})

    await files.erase()

    assert (await files.listing(), await other.read("new")) == ({}, LARGE)
    assert await stored_bytes(database) == len(LARGE)


@pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
async def test_a_large_file_of_format_1_is_moved_into_chunks_on_sqlite(settings):
    with closing(sqlite3.connect(settings.home / "threadcrew.db")) as earlier, earlier:
        earlier.executescript(";".join(format_1.statements("sqlite", {})))
        earlier.executescript(
            "CREATE TABLE crew_format (version INTEGER PRIMARY KEY); INSERT INTO crew_format VALUES (1)"
        )
        for name, content in {"large": LARGE, "small": b"small"}.items():
            earlier.execute("INSERT INTO crew_contents VALUES ('thread', ?, ?)", [name, content])
            earlier.execute("INSERT INTO crew_files VALUES ('thread', ?, ?, 0, '')", [name, name])

    async with open_database(settings) as database:
        files = StoredFiles(database, "thread")
        await remove_abandoned_chunks(database)

        assert (await files.read("large"), await files.read("small")) == (LARGE, b"small")
        assert max([len(piece) async for piece in files.stream("large")]) == CHUNK_BYTES
        assert await stored_bytes(database) == len(LARGE) + len(b"small")
