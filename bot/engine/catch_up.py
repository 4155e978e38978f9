"""Reads back what was said while no socket was open."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

from bot.database.interface import Queries
from bot.platforms.interface import Message, PermanentError, Platform
from bot.platforms.retry import retry_for
from bot.store import threads

log = logging.getLogger(__name__)

QUIET_SECONDS = 180
"""A socket may have been dead this long before anyone noticed."""
MARK_SECONDS = 15
MOST_THREADS = 200
"""Follow-ups are looked for in this many of the latest threads and DMs."""
HEAD_START_SECONDS = 3
MOST_PASSES = 5
"""A message that cannot be stored is tried in this many passes, and then left out."""


class CatchUp:
    def __init__(self, database: Queries, platform: Platform, window_hours: float) -> None:
        self._database = database
        self._platform = platform
        self._window = window_hours * 3600
        self._passes_left = 0
        self._behind = asyncio.Event()
        self._caught_up = asyncio.Event()
        self._head_start_until = time.monotonic() + HEAD_START_SECONDS

    def request(self) -> None:
        self._behind.set()
        self._caught_up.clear()
        self._head_start_until = time.monotonic() + HEAD_START_SECONDS

    def retry_later(self) -> None:
        """A message was heard but not stored. The next pass reads it back."""
        self._passes_left = self._passes_left or MOST_PASSES

    async def wait_for_socket(self, seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._behind.wait(), seconds)

    async def wait_briefly(self) -> bool:
        """Wait a moment for the catch-up, so that a new message does not overtake a missed one."""
        if self._caught_up.is_set() or (seconds := self._head_start_until - time.monotonic()) <= 0:
            return False
        with suppress(TimeoutError):
            await asyncio.wait_for(self._caught_up.wait(), seconds)
        return True

    async def run(self, hear: Callable[[Message], Awaitable[object]]) -> None:
        name, now = self._platform.name, time.time()
        sql = "INSERT INTO crew_platforms VALUES (?, ?, ?) ON CONFLICT DO NOTHING RETURNING name"
        very_first_start = await self._database.rows(sql, name, now, now)
        if not self._platform.connected:
            await self._behind.wait()
        # What was said before the very first start is not for this bot.
        if very_first_start:
            self._behind.clear()
        while True:
            if self._behind.is_set():
                self._behind.clear()
                self._passes_left = MOST_PASSES
            if self._passes_left:
                self._passes_left = 0 if await self._read_back(hear) else self._passes_left - 1
            if self._platform.connected and not self._behind.is_set() and not self._passes_left:
                self._caught_up.set()
                await self._database.rows(
                    "UPDATE crew_platforms SET heard_until = ? WHERE name = ?", time.time(), name
                )
            with suppress(TimeoutError):
                await asyncio.wait_for(self._behind.wait(), MARK_SECONDS)

    async def _read_back(self, hear: Callable[[Message], Awaitable[object]]) -> bool:
        """Return False if another pass may find more."""
        name = self._platform.name

        async def read() -> bool:
            [mark] = await self._database.rows("SELECT * FROM crew_platforms WHERE name = ?", name)
            since = max(
                mark["heard_until"] - QUIET_SECONDS, mark["first_heard"] - 1, time.time() - self._window
            )
            known = await threads.latest_places(self._database, name, MOST_THREADS)
            complete = True
            async for message in self._platform.missed(since, known):
                try:
                    await hear(message)
                except Exception:
                    log.exception("a message that was missed on %s could not be stored", name)
                    complete = False
            return complete

        try:
            return await retry_for(read, self._window)
        except PermanentError as error:
            log.warning("what was said on %s meanwhile cannot be read: %s", name, error)
            return True
        except Exception:
            log.exception("catching up on %s failed", name)
            return False
