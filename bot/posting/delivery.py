"""Posts what is in the outbox, each part once."""

import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from bot import metrics
from bot.database.interface import Database
from bot.platforms.interface import Part, PermanentError, Place, RateLimited, Surface, TransientError
from bot.platforms.retrying import retry_for
from bot.render.plain import literal
from bot.store import inbox, outbox
from bot.store.threads import Thread

log = logging.getLogger(__name__)

PATIENCE_SECONDS = 24 * 3600


@dataclass
class Delivery:
    database: Database
    surface: Surface
    held_until: float = 0
    """Until then an answer is waiting out a fault, and progress updates give way."""

    async def deliver(
        self, thread: Thread, turn: str, parts: Sequence[Part], tried_since: float | None
    ) -> None:
        """`tried_since` is set when an earlier process may have posted the first of these parts."""
        place = thread.place
        for number, part in enumerate(parts, 1):
            try:
                post = await self._post(place, part, tried_since if number == 1 else None)
            except PermanentError as fault:
                log.error("an answer cannot be posted: %s", fault)
                metrics.UNDELIVERED.labels(self.surface.name).inc()
                if not part.file_name:
                    await self.database.run(*map(outbox.removing, parts), inbox.sent(turn))
                    return
                post = await self._excuse(place, part, fault)
            await self.database.run(
                outbox.delivered(part, post), *[inbox.sent(turn)] * (number == len(parts))
            )
        if not parts:
            await self.database.run(inbox.sent(turn))

    async def _post(self, place: Place, part: Part, tried_since: float | None) -> str:
        async def attempt() -> str:
            nonlocal tried_since
            started = time.time()
            try:
                if tried_since and (post := await self._find(place, part, tried_since)):
                    return post
                await self.database.fence()
                return await self.surface.post(place, part)
            except TransientError as fault:
                self.held_until = max(self.held_until, time.monotonic() + (fault.retry_after or 0) + 5)
                if not isinstance(fault, RateLimited):
                    tried_since = tried_since or started
                raise

        return await retry_for(attempt, PATIENCE_SECONDS)

    async def _find(self, place: Place, part: Part, since: float) -> str | None:
        try:
            return await self.surface.find(place, part, since)
        except PermanentError as fault:
            log.warning("cannot tell whether a post landed, so it is sent: %s", fault)
            return None

    async def _excuse(self, place: Place, part: Part, fault: PermanentError) -> str:
        text = self.surface.render(f"I could not attach {literal(part.file_name)}: {literal(str(fault))}")[0]
        with suppress(PermanentError):
            return await self._post(place, Part(part.key, text), time.time())
        return ""

    async def settle(self, thread: Thread, turn: str, note: str) -> None:
        """Take the buttons off a turn's question, and say what became of it."""
        for post, part in await outbox.with_buttons(self.database, thread.key, turn):
            # A post may already be at the platform's limit; the shortest limit is 2,000.
            text = f"{part.text}\n{self.surface.render(note)[0]}" if len(part.text) < 1700 else part.text
            settled = replace(part, text=text, buttons=())
            with suppress(PermanentError):
                await retry_for(partial(self.surface.edit, thread.place, post, settled), 10)
            await self.database.run(outbox.removing(part))
