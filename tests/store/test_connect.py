"""Opening a database that is away, set up wrongly or behind a pooler, and telling which faults may pass."""

import asyncio
import os
import sqlite3

import psycopg
import pytest

from agents.seam import SetupError
from bot.database import connect, postgres
from bot.database.connect import open_database, open_storage
from bot.settings import Settings
from tests.rig.deployment import eventually
from tests.rig.postgres import free_port, new_pooled_database

on_sqlite = pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
on_postgres = pytest.mark.parametrize("settings", ["postgres"], indirect=True)


@pytest.fixture
def settings_for(tmp_path, monkeypatch):
    monkeypatch.setattr(connect, "FIRST_WAIT_SECONDS", 0.01)

    def settings_for(uri):
        monkeypatch.setattr(os, "environ", {"THREADCREW_HOME": str(tmp_path), "POSTGRES_URI": uri})
        return Settings()

    return settings_for


@pytest.fixture
def pooler(postgres_server):
    with new_pooled_database(postgres_server) as pooler:
        yield pooler


async def start_up(settings):
    async with (
        asyncio.timeout(60),
        open_database(settings, wait=True) as database,
        open_storage(database, wait=True),
    ):
        return await database.rows("SELECT * FROM checkpoints")


async def test_workers_that_start_together_behind_a_pooler_all_start_and_leave_no_lock(pooler, settings_for):
    settings = settings_for(pooler.uri)

    assert await asyncio.gather(*(start_up(settings) for _ in range(4))) == [[]] * 4

    async with open_database(settings) as database:
        here = "SELECT oid FROM pg_database WHERE datname = current_database()"
        assert not await database.rows(
            f"SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND database = ({here})"
        )
        assert not await database.rows("SELECT 1 FROM pg_index WHERE NOT indisvalid")


async def test_behind_a_pooler_one_worker_at_a_time_sets_up(pooler, settings_for):
    inside, most = 0, 0

    async def set_up(database):
        nonlocal inside, most
        async with database.setup_lock():
            inside += 1
            most = max(most, inside)
            await database.rows("SELECT pg_sleep(0.05)")
            inside -= 1

    async with open_database(settings_for(pooler.uri)) as database:
        await asyncio.gather(*(set_up(database) for _ in range(5)))

    assert most == 1


async def test_start_up_waits_for_a_server_that_is_down_but_not_for_a_wrong_password(
    cluster, settings_for, caplog
):
    cluster.crash()
    starting = asyncio.create_task(start_up(settings_for(cluster.uri)))
    await eventually(lambda: caplog.text.count("Waiting for the database") > 2)
    await asyncio.to_thread(cluster.start)
    assert await starting == []

    for login, reason in [
        ("needs_password:hunter2", "authentication failed"),
        ("needs_password", "no password"),
        ("nobody_known", "does not exist"),
    ]:
        with pytest.raises(SetupError, match=reason):
            await start_up(settings_for(cluster.uri.replace("postgres@", f"{login}@")))


@pytest.mark.parametrize("step", ["migrate", "team_storage"])
async def test_start_up_goes_on_when_the_database_goes_away_during_set_up(
    pooler, settings_for, monkeypatch, step
):
    owner = connect if step == "migrate" else postgres.Postgres
    real, calls = getattr(owner, step), []

    def interrupted(database):
        if not calls:
            pooler.crash()
            pooler.start()
        calls.append(database)
        return real(database)

    monkeypatch.setattr(owner, step, interrupted)

    assert await start_up(settings_for(pooler.uri)) == []
    assert len(calls) > 1


async def test_a_wrong_setting_is_not_waited_for(pooler, postgres_server, settings_for):
    for uri, reason in [
        (f"{postgres_server.rpartition('/')[0]}/nowhere", "does not exist"),
        (f"{pooler.uri}?sslmode=sometimes", "sslmode"),
        (f"{pooler.uri}?sslmode=require", "SSL"),
        (pooler.uri.replace("/pooled", "/nowhere"), "no such database"),
        (pooler.uri.replace(pooler.PASSWORD, "hunter2"), "authentication failed"),
    ]:
        with pytest.raises(SetupError, match=f"POSTGRES_URI.*{reason}"):
            await start_up(settings_for(uri))


@pytest.mark.parametrize("password", ["a@hunter2", "hunter2/a", "12/hunter2", "hunter2%zz"])
def test_an_unescaped_password_is_called_malformed_and_never_shown(password):
    with pytest.raises(SetupError, match="malformed") as raised:
        postgres._check_uri(f"postgresql://me:{password}@127.0.0.1/db")
    assert "hunter2" not in str(raised.value)


async def test_without_waiting_a_server_that_is_down_is_named(settings_for, monkeypatch):
    monkeypatch.setattr(postgres, "CONNECT_ATTEMPTS", 1)
    with pytest.raises(SetupError, match=r"POSTGRES_URI.*refused"):
        async with open_database(settings_for(f"postgresql://me@127.0.0.1:{free_port()}/db")):
            pass


@on_postgres
async def test_only_postgres_faults_that_may_pass_are_retried(database):
    transient = [
        "disk_full",
        "deadlock_detected",
        "read_only_sql_transaction",
        "io_error",
        "lock_not_available",
    ]
    permanent = [
        "unique_violation",
        "program_limit_exceeded",
        "object_not_in_prerequisite_state",
        "data_corrupted",
    ]
    for condition in transient + permanent:
        with pytest.raises(psycopg.Error) as raised:
            await database.run_once((f"DO $$ BEGIN RAISE {condition}; END $$",))
        assert database.is_transient(raised.value) == (condition in transient), condition


@on_sqlite
async def test_a_write_to_a_full_sqlite_file_waits_for_room(database, caplog):
    await database.rows("CREATE TABLE large (content BLOB NOT NULL)")
    await database.rows("PRAGMA max_page_count = 1")
    writing = asyncio.create_task(database.rows("INSERT INTO large VALUES (?)", bytes(100_000)))
    await eventually(lambda: "the disk is full" in caplog.text)
    await database.rows("PRAGMA max_page_count = 100000")
    await writing

    assert len(await database.rows("SELECT 1 FROM large")) == 1
    with pytest.raises(sqlite3.IntegrityError):
        await database.rows("INSERT INTO large VALUES (NULL)")


@on_sqlite
async def test_a_sqlite_file_that_cannot_be_made_is_not_waited_for(settings):
    (settings.home / "threadcrew.db").mkdir()
    with pytest.raises(SetupError, match="Let the bot write to it"):
        await start_up(settings)
