"""The `ToolContext` of a running turn."""

import asyncio
import os
import threading
import time
from collections.abc import Collection
from contextlib import suppress
from contextvars import copy_context

import threadcrew
from agents.context import current_turn, report
from agents.evidence.urls import url_key
from agents.models.text import storable
from agents.redaction import Redactor
from agents.repos.checkout import OPEN
from agents.sandbox.workspace import is_in_repo, is_storable
from agents.seam import Source, Turn

MAX_READ_BYTES = 100_000_000
PROGRESS_CHARACTERS = 200
TITLE_CHARACTERS = 300
TERMINAL = threadcrew.Place("terminal", "terminal", private=True)


class TurnContext(threadcrew.ToolContext):
    """A function may use it from any thread, while the turn's own objects belong to the event loop."""

    def __init__(self, turn: Turn, place: threadcrew.Place, paths: Collection[str]) -> None:
        asker = turn.person
        person = threadcrew.Person(
            asker.id, asker.name, asker.admin, asker.guest, asker.groups, asker.timezone
        )
        super().__init__(person=person, place=place)
        self._turn, self._stored_paths = turn, paths
        self._redact = Redactor(os.environ)
        self._loop, self._loop_thread = asyncio.get_running_loop(), threading.current_thread()
        self._variables = copy_context()
        self._ended = False

    @classmethod
    async def open(cls) -> "TurnContext":
        turn = current_turn()
        listing = await turn.files.listing()
        paths = {path for path in listing if is_storable(path) and not (OPEN in listing and is_in_repo(path))}
        return cls(turn, await _place_of(turn), paths)

    def end(self) -> None:
        """A plain function runs on after its turn is stopped, and must not reach the thread any more."""
        self._ended = True

    def progress(self, text: str) -> None:
        self.reports[:] = [text]
        if not self._ended:
            line = self._one_line(text, PROGRESS_CHARACTERS)
            self._loop.call_soon_threadsafe(report, line, context=self._variables)

    async def store(self) -> list[str]:
        """Store what the function has added, and give a line on each item for the model."""
        files = await asyncio.to_thread(self._redacted_files) if self.attachments else {}
        if files:
            await self._turn.files.save(files)
        if sources := [self._ledger_entry(source) for source in self.sources]:
            await self._turn.ledger.add(*sources)
        return [
            *(f"[/workspace/{path} will be attached to the answer.]" for path in files),
            *(f"[You may cite {source.url} ({source.title}).]" for source in sources),
        ]

    def _redacted_files(self) -> dict[str, bytes]:
        files = {}
        for name, content in self.attachments.items():
            with suppress(UnicodeDecodeError):
                content = self._redact(content.decode()).encode()
            files[f"out/{self._redact(name)}"] = content
        return files

    def _ledger_entry(self, source: threadcrew.Source) -> Source:
        url, text = self._redact(storable(source.url)), self._redact(storable(source.text))
        return Source(url_key(url), url, self._one_line(source.title, TITLE_CHARACTERS), text, time.time())

    def _one_line(self, text: str, characters: int) -> str:
        return " ".join(self._redact(storable(str(text))).split())[:characters]

    def _paths(self) -> Collection[str]:
        return self._stored_paths

    def _read(self, path: str) -> bytes:
        if threading.current_thread() is self._loop_thread:
            raise RuntimeError("In an async function, write `await context.aread_file(path)`.")
        return asyncio.run_coroutine_threadsafe(self._download(path), self._loop).result()

    async def _aread(self, path: str) -> bytes:
        # The caller may be on a loop of its own, as after `asyncio.run` in a plain function.
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(self._download(path), self._loop))

    async def _download(self, path: str) -> bytes:
        if self._ended:
            raise RuntimeError("This ToolContext belongs to a call that has ended.")
        content = bytearray()
        async for chunk in self._turn.files.stream(path):
            content += chunk
            if len(content) > MAX_READ_BYTES:
                raise ValueError(
                    f"{path} is over {MAX_READ_BYTES / 1e6:g} MB, the most that a tool may read."
                )
        return bytes(content)


async def _place_of(turn: Turn) -> threadcrew.Place:
    if not turn.place:
        return TERMINAL
    place = await turn.place.describe()
    return threadcrew.Place(place.id, place.name, place.link, turn.private, place.shared)
