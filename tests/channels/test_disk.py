"""A full disk, from real errors: /dev/full, and SQLite with a limit on its pages."""

import asyncio
from pathlib import Path
from types import SimpleNamespace

import pytest

from bot.database import disk
from bot.database.sqlite import open_sqlite
from bot.doctor.disk import check_disk
from bot.posting.disk_notice import DiskNotice
from tests.rig.deployment import eventually


class Thread(list):
    def render(self, markdown):
        return [markdown]

    async def post(self, place, part):
        self.append(part.text)


def test_the_cause_is_found_behind_other_errors():
    with pytest.raises(OSError, match="No space") as raised:
        Path("/dev/full").write_text("x")
    wrapped = RuntimeError("saving failed")
    wrapped.__cause__ = raised.value

    assert disk.disk_fault(ExceptionGroup("tasks", [ValueError(), wrapped])) == "the disk is full"
    assert disk.disk_fault(PermissionError(13, "Permission denied")) is None


async def test_a_write_waits_for_room_and_the_log_and_the_thread_are_told_once(tmp_path, caplog):
    thread, attempts = Thread(), []
    turn = SimpleNamespace(awaited=True, key="turn", round=0, message=SimpleNamespace(place=None))
    async with open_sqlite(tmp_path / "small.db") as database:
        await database.run_once(("CREATE TABLE notes (text)",))
        await database.run_once(("PRAGMA max_page_count = 2",))
        alarm = database.disk_alarm
        with DiskNotice(alarm, thread).during(turn), alarm.listening(attempts.append):
            writing = asyncio.create_task(database.rows("INSERT INTO notes VALUES (?)", "x" * 50_000))
            await eventually(lambda: len(attempts) > 1)
            await database.run_once(("PRAGMA max_page_count = 1000",))
            await writing
        assert len(await database.rows("SELECT 1 FROM notes")) == 1

    [told], [logged] = thread, caplog.messages
    assert "the disk is full" in told
    assert logged.startswith(f"{tmp_path} cannot be written to: the disk is full")


async def test_doctor_fails_a_disk_with_no_room(tmp_path, monkeypatch):
    assert (await check_disk(tmp_path / "home"))[0].ok
    monkeypatch.setattr(disk, "NO_ROOM_BYTES", 10**20)
    [check] = await check_disk(tmp_path / "home")
    assert (check.ok, "the disk is full" in check.detail) == (False, True)
