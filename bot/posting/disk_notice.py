"""Tells a waiting person that the disk holds up their turn. It cannot go through the outbox, which is on that disk."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from bot.database.disk import DiskAlarm
from bot.database.interface import digest
from bot.platforms.interface import Part, PermanentError, Surface, TransientError
from bot.store.turns import TurnRecord

log = logging.getLogger(__name__)

NOTICE = "Sorry, I cannot save my work: {}. Please tell an admin. I will go on with this once that is fixed."


@dataclass
class DiskNotice:
    alarm: DiskAlarm
    surface: Surface
    _posting: set[asyncio.Task[None]] = field(default_factory=set)

    @contextmanager
    def during(self, turn: TurnRecord) -> Iterator[None]:
        """Post the notice at most once, if the alarm is raised meanwhile."""
        owed = turn.awaited

        def tell(fault: str) -> None:
            nonlocal owed
            if owed:
                owed = False
                task = asyncio.create_task(self._post(turn, fault))
                self._posting.add(task)
                task.add_done_callback(self._posting.discard)

        with self.alarm.listening(tell):
            yield

    async def _post(self, turn: TurnRecord, fault: str) -> None:
        [text] = self.surface.render(NOTICE.format(fault))
        try:
            await self.surface.post(turn.message.place, Part(digest(turn.key, turn.round, "disk"), text))
        except (PermanentError, TransientError) as error:
            log.warning("the thread could not be told about the disk: %s", error)
