"""Hourly clean-up, so that storage follows the conversations and the retention setting."""

import asyncio
import itertools
import logging
import time

from agents.seam import SetupError
from bot.database.interface import Database
from bot.index.expiry import expire, had_deletions_today
from bot.index.scope import IndexScope
from bot.settings import Settings
from bot.store.chat_erasing import drop_deleted_terms
from bot.store.chunks import remove_abandoned_chunks
from bot.store.eraser import Eraser
from bot.store.feedback import remove_stray_votes

log = logging.getLogger(__name__)

HOUR = 3600
DAY = 24 * HOUR


async def clean_up_hourly(database: Database, settings: Settings, eraser: Eraser) -> None:
    needs_scrub = False
    while True:
        now = time.time()
        if settings.retention_days:
            count = await eraser.erase_idle_threads(now - settings.retention_days * DAY)
            if count:
                log.info("erased %d threads that were past their retention", count)
            needs_scrub = (needs_scrub or count > 0) and not await _scrub(database)
        past_catching_up = now - settings.catch_up_hours * HOUR - DAY
        await database.run(
            ("DELETE FROM crew_messages WHERE thread = '' AND sent_at < ?", past_catching_up),
            remove_stray_votes(now - DAY),
            ("DELETE FROM crew_totals WHERE since < ?", now - 62 * DAY),
            (
                "DELETE FROM crew_statuses WHERE turn NOT IN (SELECT key FROM crew_turns) AND since < ?",
                now - HOUR,
            ),
        )
        await remove_abandoned_chunks(database)
        await asyncio.sleep(HOUR)


async def _scrub(database: Database) -> bool:
    """Say whether it worked. A disk that is too full for it is no reason to stop answering."""
    try:
        await database.scrub()
    except SetupError as error:
        log.error("%s It is tried again later.", error)
        return False
    return True


async def clean_index_hourly(database: Database, scope: IndexScope) -> None:
    """Clearing deleted text out of SQLite's file rewrites much of it, so that is done once a day."""
    expired = 0
    for hour in itertools.count():
        expired += await expire(database, scope)
        # The first comes an hour after the start, so that a bot which restarts daily has one too.
        if (hour == 0 and expired) or (hour % 24 == 1 and (expired or await had_deletions_today(database))):
            await drop_deleted_terms(database)
            expired = 0 if await _scrub(database) else 1
        await asyncio.sleep(HOUR)
