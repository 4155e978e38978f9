"""Throw-away databases of both kinds."""

import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from bot.database.connect import open_database
from bot.database.interface import Database
from bot.settings import Settings
from tests.rig.postgres import Cluster


@asynccontextmanager
async def new_database(kind: str) -> AsyncIterator[Database]:
    async with AsyncExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        uri = stack.enter_context(Cluster()).uri if kind == "postgres" else None
        yield await stack.enter_async_context(
            open_database(Settings.model_construct(home=home, postgres_uri=uri))
        )
