"""Runs a command on the database, with no need of a model."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bot.database.interface import Database
    from bot.settings import Settings


def on_database(work: Callable[["Database", "Settings"], Awaitable[None]]) -> None:
    import asyncio

    from bot.database.connect import open_database
    from bot.settings import load_settings

    async def opened(settings: "Settings") -> None:
        async with open_database(settings) as database:
            await work(database, settings)

    asyncio.run(opened(load_settings()))
