"""Hears what was said while no socket was open."""

import asyncio
import logging
import time
from contextlib import suppress

from bot.database.interface import Database
from bot.platforms.interface import Message, PermanentError, Platform
from bot.platforms.retrying import retry_for
from bot.store import threads
from bot.turns.intake import Intake

log = logging.getLogger(__name__)

QUIET_SECONDS = 180
"""A socket may have been dead this long before anyone noticed."""
MARK_SECONDS = 15
MOST_THREADS = 200
"""Follow-ups are looked for in this many of the latest threads and DMs."""
HEAD_START_SECONDS = 3


class Ear:
    """A platform's listener."""

    def __init__(self, database: Database, platform: Platform, intake: Intake, window_hours: float) -> None:
        self._database = database
        self._platform = platform
        self._intake = intake
        self._window = window_hours * 3600
        self._behind = asyncio.Event()
        self._caught_up = asyncio.Event()
        self._head_start_until = time.monotonic() + HEAD_START_SECONDS

    async def hear(self, message: Message) -> str | None:
        return await self._intake.hear(message)

    async def deleted(self, platform: str, channel: str, message_id: str) -> None:
        await self._intake.deleted(platform, channel, message_id)

    def reconnected(self) -> None:
        self._behind.set()
        self._caught_up.clear()
        self._head_start_until = time.monotonic() + HEAD_START_SECONDS

    async def head_start(self) -> bool:
        """Wait a moment for the catch-up, so that a new message does not overtake a missed one."""
        if self._caught_up.is_set() or (seconds := self._head_start_until - time.monotonic()) <= 0:
            return False
        with suppress(TimeoutError):
            await asyncio.wait_for(self._caught_up.wait(), seconds)
        return True

    async def keep_up(self) -> None:
        name, now = self._platform.name, time.time()
        first = await self._database.rows(
            "INSERT INTO crew_platforms VALUES (?, ?, ?) ON CONFLICT DO NOTHING RETURNING name",
            name,
            now,
            now,
        )
        await self._behind.wait()
        # On the very first start nothing was missed: what was said before is not for this bot.
        if first:
            self._behind.clear()
        while True:
            if self._behind.is_set():
                self._behind.clear()
                try:
                    await retry_for(self._catch_up, self._window)
                except PermanentError as fault:
                    log.warning("what was said on %s meanwhile cannot be read: %s", name, fault)
            if self._platform.connected and not self._behind.is_set():
                self._caught_up.set()
                await self._database.rows(
                    "UPDATE crew_platforms SET heard_until = ? WHERE name = ?", time.time(), name
                )
            with suppress(TimeoutError):
                await asyncio.wait_for(self._behind.wait(), MARK_SECONDS)

    async def _catch_up(self) -> None:
        name, now = self._platform.name, time.time()
        [mark] = await self._database.rows("SELECT * FROM crew_platforms WHERE name = ?", name)
        since = max(mark["heard_until"] - QUIET_SECONDS, mark["first_heard"] - 1, now - self._window)
        known = await threads.latest(self._database, name, MOST_THREADS)
        async for message in self._platform.missed(since, known):
            await self._intake.hear(message)
