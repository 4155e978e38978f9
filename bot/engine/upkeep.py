"""Hourly clean-up, so that storage follows the conversations and the retention setting."""

import asyncio
import logging
import time

from bot.settings import Settings
from bot.store.erasing import Eraser

log = logging.getLogger(__name__)

HOUR = 3600
DAY = 24 * HOUR


async def keep_tidy(settings: Settings, eraser: Eraser) -> None:
    while True:
        now = time.time()
        if settings.retention_days and (count := await eraser.expired(now - settings.retention_days * DAY)):
            log.info("erased %d threads that were past their retention", count)
            await eraser.database.scrub()
        unheard = now - settings.catch_up_hours * HOUR - DAY
        await eraser.database.run(
            ("DELETE FROM crew_inbox WHERE thread = '' AND sent_at < ?", unheard),
            ("DELETE FROM crew_totals WHERE since < ?", now - 62 * DAY),
        )
        await asyncio.sleep(HOUR)
