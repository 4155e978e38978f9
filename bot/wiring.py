"""The parts that every command which talks to the team needs, put together in one place."""

from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from agents.assembly import open_team
from agents.redaction import Redactor
from agents.seam import Schedules
from agents.storage.opening import Storage
from agents.team import Team
from bot.database.interface import Database
from bot.database.opening import open_database, open_storage
from bot.platforms.interface import Message
from bot.posting.closing import Closing
from bot.posting.delivery import Delivery
from bot.posting.progress import Display
from bot.settings import Settings
from bot.store.inbox import Inbox
from bot.turns.access import Access
from bot.turns.gate import Gate
from bot.turns.runner import Runner
from bot.turns.sitting import Sittings


@dataclass(frozen=True)
class Core:
    settings: Settings
    database: Database
    storage: Storage
    team: Team
    gate: Gate
    redact: Redactor

    def runner(
        self,
        delivery: Delivery,
        display: Display,
        worker: str,
        schedules: Callable[[Message], Schedules] | None = None,
    ) -> Runner:
        database, closing = self.database, Closing(self.database, delivery, self.redact)
        sittings = Sittings(
            database, self.settings, self.team, self.gate, closing, display, worker, schedules
        )
        return Runner(database, Access(self.settings, delivery.surface), closing, sittings)


@asynccontextmanager
async def open_core(settings: Settings) -> AsyncIterator[Core]:
    config = settings.team
    async with AsyncExitStack() as stack:
        database = await stack.enter_async_context(open_database(settings))
        storage = await stack.enter_async_context(open_storage(database))
        team = await stack.enter_async_context(open_team(config, storage))
        yield Core(
            settings, database, storage, team, Gate(Inbox(database), settings.max_turns), config.redact
        )
