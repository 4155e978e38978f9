"""Gives stored messages and queries their vectors. Until the model has loaded, a search goes by words alone."""

import asyncio
from collections.abc import Mapping
from importlib.util import find_spec
from typing import TYPE_CHECKING

from bot.database.interface import Queries
from bot.index.rows import message_of, searchable_text
from bot.store.chat_erasing import write

if TYPE_CHECKING:
    from bot.index.embedder import Embedder

BATCH = 25
IDLE_SECONDS = 2
RESET_BATCH = 500
EXTRA = ("onnxruntime", "tokenizers", "huggingface_hub")


class ModelUnavailable(Exception):
    """The worker goes on without the model, and tries again."""


def extra_is_installed() -> bool:
    return all(find_spec(name) for name in EXTRA)


class Embedding:
    def __init__(self, model: str) -> None:
        self._model = model
        self._embedder: Embedder | None = None

    async def load(self) -> None:
        def load() -> "Embedder":
            from bot.index.embedder import Embedder

            return Embedder(self._model)

        try:
            self._embedder = self._embedder or await asyncio.to_thread(load)
        except Exception as error:
            raise ModelUnavailable(
                f"THREADCREW_INDEX_MODEL: {self._model} cannot be loaded ({type(error).__name__}). Give a "
                "Hugging Face model or a folder that has tokenizer.json and onnx/model_quantized.onnx."
            ) from error

    async def of_query(self, text: str) -> bytes | None:
        return await self._embedder.embed(text) if self._embedder else None

    async def closeness(self, query: bytes, vectors: Mapping[int, bytes | None]) -> dict[int, float]:
        """Return the cosine of each message that has a vector."""
        assert self._embedder
        known = {id: vector for id, vector in vectors.items() if vector and len(vector) == len(query)}
        return dict(zip(known, await self._embedder.cosines(query, list(known.values())), strict=True))

    async def run(self, database: Queries) -> None:
        await self.load()
        await self.drop_other_models_vectors(database)
        while True:
            started = asyncio.get_running_loop().time()
            worked = await self.embed_some(database)
            # It rests for as long as it worked, so it takes at most half a core.
            await asyncio.sleep(asyncio.get_running_loop().time() - started if worked else IDLE_SECONDS)

    async def drop_other_models_vectors(self, database: Queries) -> None:
        if await database.rows("SELECT 1 FROM crew_chat_model WHERE name = ?", self._model):
            return
        some = f"SELECT id FROM crew_chat WHERE id > ? AND vector IS NOT NULL ORDER BY id LIMIT {RESET_BATCH}"
        last = -1
        while rows := await database.rows(some, last):
            first, last = rows[0]["id"], rows[-1]["id"]
            await write(
                database, ("UPDATE crew_chat SET vector = NULL WHERE id BETWEEN ? AND ?", first, last)
            )
        await write(
            database,
            ("DELETE FROM crew_chat_model",),
            ("INSERT INTO crew_chat_model VALUES (?)", self._model),
        )

    async def embed_some(self, database: Queries) -> bool:
        """Embed the newest messages that have no vector, and say whether there were any."""
        assert self._embedder
        rows = await database.rows(
            f"SELECT id, message FROM crew_chat WHERE vector IS NULL ORDER BY id DESC LIMIT {BATCH}"
        )
        updates = []
        for row in rows:
            message = message_of(row)
            vector = await self._embedder.embed(f"{message.author_name}: {searchable_text(message)}")
            unless_edited = "UPDATE crew_chat SET vector = ? WHERE id = ? AND message = ?"
            updates.append((unless_edited, vector, row["id"], row["message"]))
        if updates:
            await write(database, *updates)
        return bool(updates)
