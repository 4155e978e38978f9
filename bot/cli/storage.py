"""Runs a command on the database, with no need of a model."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bot.settings import Settings
    from bot.store.database import Database


def on_database(work: Callable[["Database", "Settings"], Awaitable[None]]) -> None:
    import asyncio

    from bot.settings import load_settings
    from bot.store.opening import open_database

    async def opened(settings: "Settings") -> None:
        async with open_database(settings) as database:
            await work(database, settings)

    asyncio.run(opened(load_settings()))
