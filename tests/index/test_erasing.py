import time
from unittest.mock import AsyncMock

from bot.platforms.interface import Place
from bot.store import chat_erasing
from bot.store.eraser import Eraser
from bot.store.threads import Thread
from tests.index.chat import START, found, said


async def test_a_forgotten_person_and_thread_stay_out_but_what_is_said_later_comes_in(
    index, index_database, tmp_path
):
    root = said("plan zyxwthread", at=START)
    said_before = [
        root,
        said("plan zyxwreply", thread=root.id, at=START + 1),
        said("plan zyxwperson", author="zyxwbob"),
        said("plan kept"),
    ]
    await index.put(said_before)
    eraser = Eraser(index_database, AsyncMock(), tmp_path)
    await eraser.erase_thread(Thread("key", Place("slack", "T1", "C1", root.id)))
    await eraser.erase_person("slack:U-zyxwbob", AsyncMock())
    await index.put(said_before)
    assert await found(index, "plan") == ["plan kept"]
    assert await index.without_erased(said_before) == said_before[-1:]

    await index.put([said("news", author="zyxwbob", thread=root.id, at=time.time() + 1)])
    assert await found(index, "news") == ["news"]


async def test_erased_words_leave_the_sqlite_file(sqlite_index, tmp_path, monkeypatch):
    index, database = sqlite_index
    monkeypatch.setattr(chat_erasing, "MERGE_PAGES", 1)
    await index.put([said(f"w{n}a w{n}b {n}qqqsecret", author=("ann", "bob")[n % 2]) for n in range(600)])
    await index.put([said("zzzkept", author="eve")])
    for person in ("ann", "bob"):
        await Eraser(database, AsyncMock(), tmp_path).erase_person(f"slack:U-{person}", AsyncMock())
    await database.scrub()
    stored = b"".join(file.read_bytes() for file in tmp_path.glob("threadcrew.db*"))
    assert b"zzzkept" in stored and b"qqqsecret" not in stored
