"""Erasing a message's copies, on both databases."""

import json

from agents.seam import Source
from bot.store import chat_erasing
from bot.store.chat_copies import ORIGINS
from bot.store.ledger import StoredLedger
from bot.store.lines import StoredNotes
from tests.index.chat import said


async def test_a_deleted_threads_replies_leave_a_ledger_under_all_their_links(index, index_database):
    root = said("kept")
    reply = said("gone", thread=root.id)
    await index.put([root, reply])
    await StoredNotes(index_database, root.id).put(ORIGINS, json.dumps(["C1"]))
    ledger = StoredLedger(index_database, root.id)
    for each in root, reply:
        for key in each.permalink, f"{each.permalink}?pasted":
            await ledger.add(Source(key, each.permalink, "title", each.text, 0))
    await chat_erasing.erase_replies(index_database, "slack:C1", root.id)
    assert [source.text for source in await ledger.latest_sources()] == ["kept", "kept"]
