"""Progress in a chat: a sign of life, then one message that is edited in place and collapses at the end."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from aiolimiter import AsyncLimiter

from bot.database.interface import Queries, digest
from bot.platforms.interface import Message, Part, PermanentError, Platform, RateLimited, TransientError
from bot.platforms.retry import retry_for
from bot.posting import buttons
from bot.posting.composer import Composer
from bot.posting.delivery import Delivery
from bot.posting.progress import TurnProgress, last_line
from bot.render.plain import literal
from bot.store import statuses
from bot.store.claim import ClaimLost
from bot.store.statuses import StatusRecord
from bot.store.turns import TurnRecord

log = logging.getLogger(__name__)

SIGN_SECONDS = 0.3
MESSAGE_SECONDS = 1.0
"""A turn that ends sooner gets no status message."""
UPDATE_SECONDS = 1.5
"""Slack allows a post a second in a channel, and about 50 edits a minute in a whole workspace."""
EDIT_BURST = 5
POST_BURST = 2
SWEEP_SECONDS = 1
OWED_SECONDS = 900
"""For how long a call that must be made, such as the edit that takes Stop away, is retried."""
WAITING = "⏳ The model is not answering, so I am waiting for it. I will reply here when it is back."


@dataclass(eq=False)
class _Status:
    """The sign and the message of one turn."""

    platform: Platform
    record: StatusRecord
    request: Message
    unsure: bool
    """A message may have landed whose id is not known."""
    text: str = ""

    def _part(self, text: str) -> Part:
        key = digest(self.record.turn, self.record.round, "status")
        return Part(key, text, (buttons.stop(self.record.turn),), before_send=self.record.confirm)

    async def set_sign(self, *, on: bool) -> None:
        await self.record.confirm()
        with suppress(PermanentError):
            await self.platform.busy(self.request.place, self.request, on)

    async def _find(self) -> None:
        if self.unsure and not self.record.post:
            with suppress(PermanentError):
                if post := await self.platform.find(self.request.place, self._part(""), self.record.since):
                    await self.record.set_post(post)
        self.unsure = False

    async def write(self, text: str) -> None:
        await self._find()
        if self.record.post:
            await self.record.confirm()
            await self.platform.edit(self.request.place, self.record.post, self._part(text))
        else:
            try:
                await self.record.set_post(await self.platform.post(self.request.place, self._part(text)))
            except TransientError as error:
                self.unsure = not isinstance(error, RateLimited)
                raise
        self.text = text

    async def collapse(self, text: str) -> None:
        await self._find()
        if self.record.post:
            await self.record.confirm()
            await self.platform.edit(self.request.place, self.record.post, Part(self._part("").key, text))


@dataclass
class StatusDisplay:
    """Each status has a task of its own, so that a slow platform never holds up an answer."""

    database: Queries
    worker: str
    platform: Platform
    composer: Composer
    delivery: Delivery
    _edits: AsyncLimiter = field(
        default_factory=lambda: AsyncLimiter(EDIT_BURST, EDIT_BURST * UPDATE_SECONDS)
    )
    _posts: defaultdict[str, AsyncLimiter] = field(
        default_factory=lambda: defaultdict(lambda: AsyncLimiter(POST_BURST, POST_BURST))
    )
    _collapsing: int = 0
    _unsigned: set[_Status] = field(default_factory=set)
    """The statuses whose sign the platform has put off."""
    _tasks: dict[tuple[str, int], asyncio.Task[None]] = field(default_factory=dict)

    @contextmanager
    def show(self, turn: TurnRecord, progress: TurnProgress) -> Iterator[None]:
        over = asyncio.Event()
        if turn.awaited:
            self._start((turn.key, turn.round), self._follow(turn, progress, over))
        try:
            yield
        finally:
            over.set()

    def show_queued(self, turn: TurnRecord) -> None:
        async def sign() -> None:
            # There is one attempt, since the turn's own status waits for this task.
            if await statuses.add_queued(self.database, turn):
                with suppress(PermanentError, TransientError):
                    await self.platform.busy(turn.message.place, turn.message, True)

        if turn.awaited:
            self._start((turn.key, turn.round), sign())

    async def sweep(self) -> None:
        """Collapse the statuses that a crash, or a turn that ended while it was delayed, left on show."""
        while True:
            for record, turn in await statuses.claim_abandoned(
                self.database, self.worker, self.platform.name
            ):
                status = _Status(self.platform, record, turn.message, unsure=record.since > 0)
                seconds = max((turn.finished_at or 0) - record.since, 0)
                line = last_line(turn.ending, f"{seconds:.0f} s")
                self._start((turn.key, record.round), self._close(status, line))
            await asyncio.sleep(SWEEP_SECONDS)

    async def flush(self, seconds: float) -> None:
        if self._tasks:
            await asyncio.wait(self._tasks.values(), timeout=seconds)

    def _start(self, key: tuple[str, int], work: Coroutine[Any, Any, None]) -> None:
        earlier = self._tasks.get(key)

        async def run() -> None:
            try:
                if earlier:
                    await earlier
                await work
            except ClaimLost:
                log.info("another worker shows the status now")
            except Exception:
                log.exception("a status could not be shown")
            finally:
                work.close()
                if self._tasks[key] is asyncio.current_task():
                    del self._tasks[key]

        self._tasks[key] = asyncio.create_task(run())

    async def _follow(self, turn: TurnRecord, progress: TurnProgress, over: asyncio.Event) -> None:
        if await _is_set_within(SIGN_SECONDS, over) and not progress.waiting:
            return
        record, shown_before = await statuses.claim(self.database, self.worker, turn)
        status = _Status(self.platform, record, turn.message, unsure=shown_before)
        if record.post and progress.waiting:
            status.text = self._text(progress)
        try:
            async with asyncio.TaskGroup() as group:
                if not status.text:
                    group.create_task(self._keep_signing(status, over))
                group.create_task(self._keep_writing(status, progress, over, turn.owes_post))
        except* PermanentError as errors:
            log.warning("progress cannot be shown: %s", errors.exceptions[0])
        except* ClaimLost:
            log.info("another worker shows the status now")
        await over.wait()
        if progress.ending:
            await self._close(status, last_line(progress.ending, progress.summary()))
            return
        if progress.waiting and (text := self._text(progress)) != status.text:
            with suppress(PermanentError):
                await retry_for(lambda: status.write(text), OWED_SECONDS)
        await record.release()

    async def _keep_signing(self, status: _Status, over: asyncio.Event) -> None:
        """Try for the sign until it shows, or the status message does."""
        try:
            while not status.text:
                try:
                    return await status.set_sign(on=True)
                except TransientError as error:
                    self._unsigned.add(status)
                    if await _is_set_within(error.retry_after or UPDATE_SECONDS, over):
                        break
        finally:
            self._unsigned.discard(status)
        return None

    def _gives_way(self, status: _Status) -> bool:
        """Answers come first, then the edits that take Stop away, then the turns that show nothing yet."""
        channel = status.request.place.channel
        if self.delivery.is_held(channel):
            return True
        if status.record.post:
            return self._collapsing > 0
        silent = [
            other for other in self._unsigned if other.request.place.channel == channel and not other.text
        ]
        return bool(silent) and status not in silent

    async def _keep_writing(
        self, status: _Status, progress: TurnProgress, over: asyncio.Event, owes_post: bool
    ) -> None:
        """A turn that may stay silent has only its sign until it sets to work, since a status is a post."""
        channel = status.request.place.channel
        pause = MESSAGE_SECONDS - SIGN_SECONDS
        while not await _is_set_within(pause, over) and not progress.ending:
            pause = UPDATE_SECONDS if status.record.post else UPDATE_SECONDS / 8
            limiter = self._edits if status.record.post else self._posts[channel]
            if (
                not (owes_post or status.record.post or progress.steps or len(progress.jobs()) > 1)
                or self._gives_way(status)
                or not limiter.has_capacity()
                or (text := self._text(progress)) == status.text
            ):
                continue
            await limiter.acquire()
            try:
                await status.write(text)
                pause = UPDATE_SECONDS
            except TransientError as error:
                pause = UPDATE_SECONDS + (error.retry_after or 0)

    async def _close(self, status: _Status, line: str) -> None:
        [text, *_] = self.composer.render(f"*{literal(line)}*")

        async def collapse() -> None:
            self._collapsing += 1
            try:
                with suppress(PermanentError):
                    await retry_for(lambda: status.collapse(text), OWED_SECONDS)
            finally:
                self._collapsing -= 1

        async def clear_sign() -> None:
            with suppress(PermanentError):
                await retry_for(lambda: status.set_sign(on=False), OWED_SECONDS)

        await asyncio.gather(collapse(), clear_sign())
        await status.record.remove()

    def _text(self, progress: TurnProgress) -> str:
        if progress.waiting:
            markdown = WAITING
        elif progress.preview:
            markdown = progress.preview + " …"
        else:
            markdown = progress.markdown()
        return self.composer.render(markdown)[0]


async def _is_set_within(seconds: float, event: asyncio.Event) -> bool:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    return event.is_set()
