"""Removes from the index what the settings no longer allow."""

import time

from bot.database.interface import Queries
from bot.index.scope import DAY, IndexScope
from bot.store.chat_erasing import delete_where, write
from bot.store.chat_keys import first_id_at


async def expire(database: Queries, scope: IndexScope) -> int:
    """Remove the messages that are too old, or all of them if the index is off. Return how many went."""
    if not scope.enabled:
        await write(
            database, *((f"DELETE FROM crew_chat_{each}",) for each in ("gaps", "channels", "platforms"))
        )
        return await delete_where(database, "id >= 0")
    horizon = scope.horizon
    await write(
        database,
        # So that a later, longer setting reads the older messages again.
        ("UPDATE crew_chat_channels SET since = ? WHERE since < ?", horizon, horizon),
        ("DELETE FROM crew_chat_gaps WHERE until < ?", horizon),
    )
    return await delete_where(database, "id < ?", first_id_at(horizon))


async def had_deletions_today(database: Queries) -> bool:
    sql = "SELECT 1 FROM crew_chat_erased WHERE until > ? LIMIT 1"
    return bool(await database.rows(sql, time.time() - DAY))
