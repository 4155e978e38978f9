"""The parts that every command which talks to the team needs, put together in one place."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass

from agents.assembly import open_team
from agents.redaction import Redactor
from agents.seam import Team, TeamStorage
from bot.database.connect import open_database, open_storage
from bot.database.interface import Database
from bot.index.scope import IndexScope
from bot.index.store import ChatIndex
from bot.platforms.history import ChatMessage, HasChatHistory
from bot.posting.delivery import Delivery
from bot.posting.disk_notice import DiskNotice
from bot.posting.progress import Display
from bot.settings import Settings
from bot.store.grants import StoredGrants
from bot.turns.access import Access
from bot.turns.conversation import MessageReader
from bot.turns.exit import TurnExit
from bot.turns.limits import Slots
from bot.turns.names import NameKeeper
from bot.turns.nearby import NearbyMessages
from bot.turns.runner import TurnRunner
from bot.turns.team_chat import ChatAccess
from bot.turns.team_runner import TeamRunner
from bot.turns.triage import Triage


@dataclass(frozen=True)
class Core:
    settings: Settings
    database: Database
    index: ChatIndex
    storage: TeamStorage
    team: Team
    slots: Slots
    redact: Redactor

    def runner(
        self,
        delivery: Delivery,
        display: Display,
        *,
        unattended: bool,
        unindexed: Callable[[], Sequence[ChatMessage]] = tuple,
    ) -> TurnRunner:
        surface = delivery.surface
        access = Access(self.settings, surface)
        chat, nearby = None, None
        if isinstance(surface, HasChatHistory):
            chat = ChatAccess(
                surface.chat_history,
                self.index,
                surface,
                self.redact,
                self.settings.file_mb,
                self.settings.turn_tokens,
            )
            nearby = NearbyMessages(surface.chat_history, self.index, self.database, self.redact, unindexed)
        reader = MessageReader(surface, self.redact, self.settings.file_mb, nearby)
        triage = Triage(access, reader, delivery)
        team_runner = TeamRunner(
            self.team, reader, triage, surface, self.redact, self.settings.retry_seconds, unattended, chat
        )
        return TurnRunner(
            database=self.database,
            settings=self.settings,
            team=self.team,
            slots=self.slots,
            access=access,
            team_runner=team_runner,
            triage=triage,
            exit=TurnExit(self.team, delivery.composer, delivery),
            display=display,
            disk_notice=DiskNotice(self.database.disk_alarm, surface),
            names=NameKeeper(surface),
            redact=self.redact,
            chat=chat,
        )


@asynccontextmanager
async def open_core(settings: Settings) -> AsyncIterator[Core]:
    async with open_database(settings) as database:
        index = ChatIndex(database, IndexScope.of(settings))
        async with open_core_on(database, index, settings) as core:
            yield core


@asynccontextmanager
async def open_core_on(
    database: Database, index: ChatIndex, settings: Settings, *, wait: bool = False
) -> AsyncIterator[Core]:
    """With `wait`, a database that is away is waited for."""
    config = settings.team
    async with (
        open_storage(database, wait=wait) as storage,
        open_team(config, storage, grants=StoredGrants(database)) as team,
    ):
        yield Core(settings, database, index, storage, team, Slots(settings.max_turns), config.redact)
