"""A document's text does not stay in the bot's memory."""

import asyncio
import weakref
from unittest.mock import AsyncMock

from agents.documents import reader


async def test_a_text_is_let_go_soon_after_its_last_use(monkeypatch):
    run = AsyncMock(return_value={"format": "CSV", "pages": [{"text": "a"}], "notes": []})
    monkeypatch.setattr(reader.WorkerPool, "run", run)
    documents = reader.DocumentReader()
    text = weakref.ref(await documents.read(b"a", "digest", "csv"))
    monkeypatch.setattr(reader, "KEPT_SECONDS", 0)
    assert await documents.read(b"a", "digest", "csv") is text()

    await asyncio.sleep(0.001)
    assert text() is None
