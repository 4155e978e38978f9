"""All that hears one platform. It needs only the database, so it can begin while the team still loads."""

import asyncio
from collections.abc import Callable, Sequence
from functools import partial

from agents.seam import ChannelRules
from bot.database.interface import Queries
from bot.engine.catch_up import CatchUp
from bot.engine.intake import Intake
from bot.engine.supervision import supervise
from bot.index.indexer import Indexer
from bot.index.store import ChatIndex
from bot.platforms.history import ChatMessage, HasChatHistory
from bot.platforms.interface import Platform
from bot.settings import Settings
from bot.turns.access import Access


class Receiver:
    def __init__(
        self,
        settings: Settings,
        database: Queries,
        platform: Platform,
        index: ChatIndex,
        channel_rules: Callable[[str], ChannelRules],
    ) -> None:
        self.platform = platform
        # The worker replaces these three. Its first poll finds what was stored before that.
        self.channel_rules = channel_rules
        self.wake: Callable[[str], None] = lambda _thread: None
        self.answering: Callable[[], bool] = lambda: False

        self.catch_up = CatchUp(database, platform, settings.catch_up_hours)
        self.intake = Intake(
            database,
            Access(settings, platform),
            wake=lambda thread: self.wake(thread),
            reconnected=self._reconnected,
            store_failed=self.catch_up.retry_later,
            channel_rules=lambda channel: self.channel_rules(channel),
        )
        self.indexer: Indexer | None = None
        if index.scope.enabled and isinstance(platform, HasChatHistory):
            history = platform.chat_history()
            self.indexer = Indexer(
                database,
                index,
                platform.name,
                history,
                connected=lambda: platform.connected,
                answering=lambda: self.answering(),
            )
            history.subscribe(self.indexer.observe)
        self.tasks: list[asyncio.Task[None]] = []

    def listen(self) -> None:
        """Open the socket and read back what was missed, unless that has begun."""
        if not self.tasks:
            loops = partial(self.platform.listen, self.intake), partial(self.catch_up.run, self.intake.hear)
            self.tasks = [asyncio.create_task(supervise(loop)) for loop in loops]

    def stop(self) -> None:
        for task in self.tasks:
            task.cancel()

    def unindexed(self) -> Sequence[ChatMessage]:
        return self.indexer.unstored() if self.indexer else ()

    def _reconnected(self) -> None:
        self.catch_up.request()
        if self.indexer:
            self.indexer.reconnected()
