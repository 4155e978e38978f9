"""Hourly clean-up, so that storage follows the conversations and the retention setting."""

import asyncio
import logging
import time

from bot.database.interface import Database
from bot.settings import Settings
from bot.store.chunks import remove_abandoned_chunks
from bot.store.erasing import Eraser

log = logging.getLogger(__name__)

HOUR = 3600
DAY = 24 * HOUR


async def clean_up_hourly(database: Database, settings: Settings, eraser: Eraser) -> None:
    while True:
        now = time.time()
        if settings.retention_days:
            count = await eraser.erase_idle_threads(now - settings.retention_days * DAY)
            if count:
                log.info("erased %d threads that were past their retention", count)
                await database.scrub()
        past_catching_up = now - settings.catch_up_hours * HOUR - DAY
        await database.run(
            ("DELETE FROM crew_messages WHERE thread = '' AND sent_at < ?", past_catching_up),
            ("DELETE FROM crew_totals WHERE since < ?", now - 62 * DAY),
            (
                "DELETE FROM crew_statuses WHERE turn NOT IN (SELECT key FROM crew_turns) AND since < ?",
                now - HOUR,
            ),
        )
        await remove_abandoned_chunks(database)
        await asyncio.sleep(HOUR)
