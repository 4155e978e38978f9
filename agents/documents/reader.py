"""Has documents extracted, each once, and keeps the latest of them."""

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

    async def read(self, body: bytes, digest: str, kind: Kind) -> Document:
        """Raises `Unreadable`. Calls for the same content share one extraction."""
        key = digest, kind
        task = self._extractions.pop(key, None) or asyncio.create_task(self._extract(body, kind))
        self._extractions[key] = task
        for old in [old for old, one in self._extractions.items() if one.done()][:-KEPT]:
            del self._extractions[old]
        try:
            result = await asyncio.shield(task)
        except OSError as error:
            # A timeout or a failed start may be the fault of a busy host, so it is not remembered.
            self._extractions.pop(key, None)
            if not isinstance(error, TimeoutError):
                raise
            raise Unreadable(
                f"it was not read within {MAX_SECONDS:g} seconds. Ask for a part of it."
            ) from None
        if isinstance(result, str):
            raise Unreadable(result)
        return result

    async def close(self) -> None:
        for task in self._extractions.values():
            task.cancel()
        await asyncio.gather(*self._extractions.values(), return_exceptions=True)
        self._extractions.clear()

    async def _extract(self, body: bytes, kind: Kind) -> Document | str:
        """A refusal is kept as text, since an exception would keep the file's bytes alive."""
        try:
            result = await self._pool.run(body, {"kind": kind}, MAX_SECONDS)
        except Unreadable as error:
            return str(error)
        except WorkerCrashed:
            return extract.TOO_COMPLEX
        return Document(result["format"], [Page(**page) for page in result["pages"]], result["notes"])
