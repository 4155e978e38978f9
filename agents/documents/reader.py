"""Has documents extracted, each once, and keeps the latest of them for a short while."""

import asyncio
from dataclasses import dataclass

from agents.documents import extract
from agents.documents.kinds import Kind
from agents.documents.pages import Page
from agents.extraction.pool import WorkerCrashed, WorkerPool
from agents.extraction.worker import Unreadable

MAX_SECONDS = 45.0
MAX_WORKERS = 2
KEPT = 16
KEPT_SECONDS = 120.0
"""How long a text stays after its last use. `forget` runs in another process, and cannot reach it."""


@dataclass(frozen=True)
class Document:
    format: str
    pages: list[Page]
    notes: list[str]
    """What its pages lack, or leave unclear."""


class DocumentReader:
    def __init__(self) -> None:
        # Each document gets a new process, so none can see another thread's, and its memory is given back.
        self._pool = WorkerPool(extract.__file__, MAX_WORKERS, 2 * extract.MAX_CHARACTERS, reuse=False)
        self._extractions: dict[tuple[str, Kind], asyncio.Task[Document | str]] = {}
        self._expiries: dict[tuple[str, Kind], asyncio.TimerHandle] = {}

    async def read(self, body: bytes, digest: str, kind: Kind) -> Document:
        """Raises `Unreadable`. Calls for the same content share one extraction."""
        key = digest, kind
        task = self._extractions.pop(key, None) or asyncio.create_task(self._extract(body, kind))
        self._extractions[key] = task
        for old in [old for old, one in self._extractions.items() if one.done()][:-KEPT]:
            self._drop(old)
        self._keep_for(key, MAX_SECONDS + KEPT_SECONDS)
        try:
            result = await asyncio.shield(task)
        except OSError as error:
            # A timeout or a failed start may be the fault of a busy host, so it is not remembered.
            self._drop(key)
            if not isinstance(error, TimeoutError):
                raise
            raise Unreadable(
                f"it was not read within {MAX_SECONDS:g} seconds. Ask for a part of it."
            ) from None
        self._keep_for(key, KEPT_SECONDS)
        if isinstance(result, str):
            raise Unreadable(result)
        return result

    async def close(self) -> None:
        for task in self._extractions.values():
            task.cancel()
        await asyncio.gather(*self._extractions.values(), return_exceptions=True)
        for key in [*self._expiries]:
            self._drop(key)

    def _keep_for(self, key: tuple[str, Kind], seconds: float) -> None:
        if earlier := self._expiries.get(key):
            earlier.cancel()
        self._expiries[key] = asyncio.get_running_loop().call_later(seconds, self._drop, key)

    def _drop(self, key: tuple[str, Kind]) -> None:
        self._extractions.pop(key, None)
        if expiry := self._expiries.pop(key, None):
            expiry.cancel()

    async def _extract(self, body: bytes, kind: Kind) -> Document | str:
        """A refusal is kept as text, since an exception would keep the file's bytes alive."""
        try:
            result = await self._pool.run(body, {"kind": kind}, MAX_SECONDS)
        except Unreadable as error:
            return str(error)
        except WorkerCrashed:
            return extract.TOO_COMPLEX
        return Document(result["format"], [Page(**page) for page in result["pages"]], result["notes"])
