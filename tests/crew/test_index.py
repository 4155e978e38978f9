import time

from tests.rig.postgres import new_pooled_database
from tests.rig.scripts import echo, everywhere


async def listed(crew, words):
    """Wait until `threadcrew index` says these words."""
    deadline = time.monotonic() + 30
    while words not in (out := (await crew.cli("index")).out):
        assert time.monotonic() < deadline, out
    return out


@everywhere
async def test_history_and_live_chat_are_indexed_but_no_dm_and_nobody_forgotten(
    crew, chat, model, database, request
):
    if database == "postgres":
        pooled = new_pooled_database(request.getfixturevalue("postgres_server"))
        crew.env["POSTGRES_URI"] = pooled.__enter__().uri
        request.addfinalizer(lambda: pooled.__exit__(None, None, None))
    crew.constants["bot.index.indexer.START_SECONDS"] = 0
    model.script = echo
    now = time.time()
    await chat.say("too old", at=now - 400 * 86400)
    old = await chat.say("we chose Frankfurt", by="bob", at=now - 9 * 86400)
    await chat.say("agreed", thread=old.thread, at=now - 8 * 86400)
    await crew.start()
    await crew.ask("in private", dm=True)
    await crew.ask("in the open")
    assert "#general" in await listed(crew, "4 messages in 1 channel, complete")

    forgotten = await crew.cli("forget", "--person", chat.user_id("bob"), "--yes")
    assert forgotten.code == 0, forgotten.err
    await listed(crew, "3 messages")
    chat.change_channel("general", joined=False)
    await listed(crew, "empty")
