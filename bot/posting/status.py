"""Progress in a chat: a sign of life, then one message that is edited in place and collapses at the end."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field, replace

from agents.redaction import Redactor
from bot.database.interface import digest
from bot.platforms.interface import Button, Part, PermanentError, Platform, RateLimited, TransientError
from bot.platforms.retrying import retry_for
from bot.posting.delivery import Delivery
from bot.posting.progress import Board
from bot.render.plain import literal
from bot.store.inbox import Entry
from bot.store.threads import Thread
from bot.turns.words import stop_value

log = logging.getLogger(__name__)

SIGN_SECONDS = 0.3
MESSAGE_SECONDS = 1.0
"""A turn that ends sooner gets no status message."""
CALL_SECONDS = 1.5
BURST = 5
"""Slack allows about 50 edits a minute for a whole workspace, so all turns share one allowance."""
SIGNS_AT_ONCE = 20


@dataclass
class Statuses:
    platform: Platform
    delivery: Delivery
    redact: Redactor
    _spent_until: float = 0
    _signs: int = 0
    _tasks: set[asyncio.Task[None]] = field(default_factory=set)

    @asynccontextmanager
    async def showing(self, thread: Thread, entry: Entry, board: Board) -> AsyncIterator[None]:
        """The status has a task of its own, so that a slow platform never holds up an answer."""
        over = asyncio.Event()
        task = asyncio.create_task(self._show(thread, entry, board, over))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        try:
            yield
        finally:
            over.set()

    async def flush(self, seconds: float) -> None:
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=seconds)

    async def _show(self, thread: Thread, entry: Entry, board: Board, over: asyncio.Event) -> None:
        place, post, shown = thread.place, None, ""
        status = Part(
            digest(entry.key, entry.round, "status"), buttons=(Button("Stop", stop_value(entry.key)),)
        )
        signed = entry.state == "running" and entry.reply is None
        try:
            if since := entry.started_at:
                with suppress(PermanentError):
                    post = await retry_for(lambda: self.platform.find(place, status, since), 30)
            if not await _within(SIGN_SECONDS, over) and self._signs < SIGNS_AT_ONCE:
                signed = True
                await self._sign(thread, entry, on=True)
            pause = MESSAGE_SECONDS - SIGN_SECONDS
            while not await _within(pause, over):
                pause = CALL_SECONDS
                if self._may_call() and (text := self._text(board)) != shown:
                    self._charge()
                    post, shown = await self._update(thread, post, replace(status, text=text))
            if post and board.ending:
                last = Part(status.key, self.platform.render(f"*{literal(board.last_line())}*")[0])
                # This edit is owed, since it takes the Stop button away. Later updates pay for it.
                self._charge()
                await retry_for(lambda: self.platform.edit(place, post, last), 600)
        except PermanentError as fault:
            log.warning("progress cannot be shown: %s", fault)
            await over.wait()
        if signed and board.ending:
            await self._sign(thread, entry, on=False)

    async def _sign(self, thread: Thread, entry: Entry, *, on: bool) -> None:
        self._signs += 1
        with suppress(PermanentError):
            await retry_for(lambda: self.platform.busy(thread.place, entry.message, on), 0 if on else 60)
        self._signs -= 1

    async def _update(self, thread: Thread, post: str | None, part: Part) -> tuple[str | None, str]:
        """The status post and the text that it now has."""
        started = time.time()
        try:
            await self.delivery.database.fence()
            if not post:
                return await self.platform.post(thread.place, part), part.text
            await self.platform.edit(thread.place, post, part)
        except TransientError as fault:
            self._spent_until = time.monotonic() + BURST * CALL_SECONDS + (fault.retry_after or 0)
            if not post and not isinstance(fault, RateLimited):
                post = await retry_for(lambda: self.platform.find(thread.place, part, started), 30)
            return post, ""
        return post, part.text

    def _may_call(self) -> bool:
        now = time.monotonic()
        return now >= self.delivery.held_until and self._spent_until - now <= (BURST - 1) * CALL_SECONDS

    def _charge(self) -> None:
        self._spent_until = max(self._spent_until, time.monotonic()) + CALL_SECONDS

    def _text(self, board: Board) -> str:
        if board.preview:
            markdown = board.preview + " …"
        else:
            lines = [
                f"{'✓' if done else '⏳'} **{soul}** {_code(doing)}" for soul, doing, done in board.lines()
            ]
            markdown = "  \n".join(lines) or "⏳ Working on it"
        return self.platform.render(self.redact(markdown))[0]


async def _within(seconds: float, event: asyncio.Event) -> bool:
    with suppress(TimeoutError):
        await asyncio.wait_for(event.wait(), seconds)
    return event.is_set()


def _code(text: str) -> str:
    """A model wrote the queries and addresses in it, so none of them may become a link."""
    return "`" + text.replace("`", "'") + "`"
