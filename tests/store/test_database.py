import asyncio
import random
import sqlite3

import psycopg
import pytest

from agents.seam import Run, SetupError, Source
from bot.database import migrations
from bot.database.connect import open_database, open_storage
from bot.store.ledger import StoredLedger
from bot.store.lines import StoredNotes, set_note

ODD = ["'", '"', "?", "%s", "%", "\\", ";", "--", "\n", "é", "🙂", "$1", "a"]


async def test_statements_take_effect_together_or_not_at_all(database):
    notes = StoredNotes(database, "thread")

    with pytest.raises((sqlite3.IntegrityError, psycopg.IntegrityError)):
        await database.run(set_note("thread", "key", "text"), ("INSERT INTO crew_format VALUES (1)",))

    assert await notes.get("key") is None


async def test_any_text_stays_text(database):
    notes, dice = StoredNotes(database, "thread"), random.Random(1)
    for _ in range(100):
        key, text = ("".join(dice.choices(ODD, k=8)) for _ in range(2))
        await notes.put(key, text)
        assert await notes.get(key) == text

    await notes.put("broken", "a\0b\ud800c")
    assert await notes.get("broken") == "ab?c"


async def test_the_ledger_gives_back_what_it_was_given_and_to_its_thread_only(database):
    ledger = StoredLedger(database, "thread")
    page = Source("https://example.com/" + "long" * 2000, "url", "Title", "Text\0", 1.0)
    run = Run("turn", "job", "ls", 0, "a", 0.5, ["a"], {"a": "b"})

    await ledger.add(page, run, page)

    assert (await ledger.sources([page.key]), await ledger.runs()) == ([page], [run])
    assert await StoredLedger(database, "other").sources([page.key]) == []


async def test_a_migration_runs_once_and_a_failed_one_changes_nothing(settings, database, monkeypatch):
    await StoredNotes(database, "thread").put("key", "kept")
    change = "ALTER TABLE crew_notes ADD COLUMN extra TEXT"

    monkeypatch.setattr(
        migrations, "MIGRATIONS", [*migrations.MIGRATIONS, lambda *_: [change, "SELECT * FROM nowhere"]]
    )
    with pytest.raises((sqlite3.OperationalError, psycopg.ProgrammingError)):
        await migrations.migrate(database)
    migrations.MIGRATIONS[-1] = lambda *_: [change]
    for _ in range(2):
        await migrations.migrate(database)

    [row] = await database.rows("SELECT text, extra FROM crew_notes")
    assert dict(row) == {"text": "kept", "extra": None}


@pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
async def test_a_file_that_is_no_database_is_named_and_left_alone(settings):
    path = settings.home / "threadcrew.db"
    path.write_text("Some notes. " * 100)

    with pytest.raises(SetupError, match=r"threadcrew\.db cannot be opened"):
        async with open_database(settings):
            pass

    assert path.read_text() == "Some notes. " * 100


@pytest.mark.parametrize("settings", ["postgres"], indirect=True)
async def test_checkpoints_use_several_connections_at_once(settings, database):
    waiting = "SELECT 1 FROM pg_locks WHERE relation = 'checkpoints'::regclass AND NOT granted"
    async with (
        open_storage(database) as storage,
        await psycopg.AsyncConnection.connect(settings.postgres_uri) as other,
    ):
        await other.execute("LOCK TABLE checkpoints")
        reads = asyncio.gather(*(storage.checkpoints.latest(name) for name in "abc"))
        async with asyncio.timeout(60):
            while len(await database.rows(waiting)) < 3:
                await asyncio.sleep(0.02)
        await other.rollback()

        assert await reads == [None] * 3
