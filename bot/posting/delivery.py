"""Posts what is in the outbox, each part once."""

import asyncio
import logging
import time
from collections.abc import Coroutine, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from agents.redaction import Redactor
from bot import metrics
from bot.database.interface import digest
from bot.platforms.interface import (
    DatesPosts,
    Message,
    Part,
    PermanentError,
    Place,
    RateLimited,
    Reacts,
    Surface,
    TransientError,
)
from bot.platforms.retry import retry_for
from bot.posting.composer import Composer
from bot.render.plain import literal
from bot.store import feedback, outbox, questions
from bot.store.claim import ThreadClaim
from bot.store.files import StoredFiles
from bot.store.outbox import Outgoing
from bot.store.turns import Ending, TurnRecord

log = logging.getLogger(__name__)

PATIENCE_SECONDS = 24 * 3600
EDIT_SECONDS = 900
EDIT_WAIT_SECONDS = 2
LONGEST_WITH_NOTE = 1700
"""A longer post gets no note, since the shortest of the platforms' limits is 2,000 characters."""


@dataclass
class Delivery:
    surface: Surface
    redact: Redactor
    _held_until: dict[str, float] = field(default_factory=dict)
    _background: set[asyncio.Task[None]] = field(default_factory=set)

    @cached_property
    def composer(self) -> Composer:
        return Composer(self.surface, self.redact)

    def is_held(self, channel: str) -> bool:
        """Whether an answer in this channel is waiting out a fault. Progress there gives way to it."""
        return time.monotonic() < self._held_until.get(channel, 0)

    async def deliver(
        self, claim: ThreadClaim, turn: TurnRecord, fresh: Sequence[Outgoing] | None
    ) -> float | None:
        """Post a turn's outbox. Return when its last post appeared, or None if the platform refused it.

        `fresh` are the posts that were just stored. With None they are read back, and an earlier process may have
        posted the first of those that are left.
        """
        shown_at = (turn.question and turn.question.shown_at) or time.time()
        tried_since = turn.finished_at if fresh is None else None
        posts = await outbox.of_turn(claim, claim.key, turn.key) if fresh is None else fresh
        for outgoing in posts:
            try:
                post = outgoing.post or await self._post_or_excuse(claim, turn, outgoing, tried_since)
            except PermanentError as error:
                self._log_refusal(error)
                await claim.run(outbox.remove_unposted(claim.key, turn.key))
                return None
            changes = [outbox.mark_posted(outgoing.part, post), *feedback.note_post(claim.thread, turn, post)]
            if turn.ending is Ending.ASKED:
                shown_at = (
                    self.surface.posted_at(post) if isinstance(self.surface, DatesPosts) else time.time()
                )
                changes.append(questions.note_post(turn.key, shown_at))
            await claim.run(*changes)
            if not outgoing.post:
                tried_since = None
        return shown_at

    async def _post_or_excuse(
        self, claim: ThreadClaim, turn: TurnRecord, outgoing: Outgoing, tried_since: float | None
    ) -> str:
        """A file that is refused is named in the thread, and the text that came with it is posted alone."""
        part = outgoing.part
        if not part.file_name:
            return await self._post(claim, part, tried_since)
        try:
            if outgoing.path:
                content = await StoredFiles(claim, turn.conversation or "").read(outgoing.path)
                part = replace(part, file=await asyncio.to_thread(self._redacted, content))
            return await self._post(claim, part, tried_since)
        except PermanentError as error:
            if turn.ending is Ending.ASKED:
                raise  # Nobody should approve what they cannot read.
            self._log_refusal(error)
            [excuse, *_] = self.composer.render(
                f"I could not attach {literal(part.file_name)}: {literal(str(error))}"
            )
        if part.text:
            await self._post(
                claim, Part(digest(part.key, "text"), part.text, notify=part.notify), tried_since
            )
        return await self._post(claim, Part(digest(part.key, "excuse"), excuse), tried_since)

    def _redacted(self, content: bytes) -> bytes:
        return self.redact(content.decode(errors="surrogateescape")).encode(errors="surrogateescape")

    def _log_refusal(self, error: PermanentError) -> None:
        log.error("an answer cannot be posted: %s", error)
        metrics.UNDELIVERED.labels(self.surface.name).inc()

    async def _post(self, claim: ThreadClaim, part: Part, tried_since: float | None) -> str:
        place = claim.thread.place

        async def attempt() -> str:
            nonlocal tried_since
            started = time.time()
            try:
                if tried_since and (post := await self._find(claim, part, tried_since)):
                    return post
                await claim.confirm_unless_just_done()
                confirm = claim.confirm if part.file_name else claim.confirm_unless_just_done
                return await self.surface.post(place, replace(part, before_send=confirm))
            except TransientError as error:
                self._held_until[place.channel] = time.monotonic() + (error.retry_after or 0) + 5
                if not isinstance(error, RateLimited):
                    tried_since = tried_since or started
                raise

        return await retry_for(attempt, PATIENCE_SECONDS)

    async def _find(self, claim: ThreadClaim, part: Part, since: float) -> str | None:
        try:
            return await self.surface.find(claim.thread.place, part, since)
        except PermanentError as error:
            log.warning("cannot tell whether a post landed, so it is sent: %s", error)
            return None

    async def close_buttons(self, claim: ThreadClaim, turn: str, note: str) -> None:
        """Take the buttons off a turn's post, and say there what became of them."""
        for outgoing in await outbox.of_turn(claim, claim.key, turn):
            if not outgoing.post:
                continue
            part = replace(outgoing.part, buttons=())
            if len(part.text) < LONGEST_WITH_NOTE:
                part = replace(part, text=f"{part.text}\n{self.composer.render(note)[0]}")
            await claim.confirm()
            edit = self._start(self._edit(claim.thread.place, outgoing.post, part))
            # A rate limit on edits must not hold up the turn, so the edit goes on beside it.
            await asyncio.wait([edit], timeout=EDIT_WAIT_SECONDS)
            await claim.run(outbox.remove(part))

    def react_soon(self, message: Message, emoji: str) -> asyncio.Task[None]:
        """Acknowledge a message with a reaction, where the platform has them. Nobody has to wait for it."""
        return self._start(self._react(message, emoji))

    async def _react(self, message: Message, emoji: str) -> None:
        if isinstance(self.surface, Reacts):
            with suppress(PermanentError):
                await retry_for(partial(self.surface.react, message.place, message, emoji), EDIT_SECONDS)

    def _start(self, call: Coroutine[None, None, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(call)
        self._background.add(task)
        task.add_done_callback(self._background.discard)
        return task

    async def _edit(self, place: Place, post: str, part: Part) -> None:
        with suppress(PermanentError):
            await retry_for(partial(self.surface.edit, place, post, part), EDIT_SECONDS)
