"""Ends a turn: its outcome, the thread's new state and the outbox are stored at once, then posted."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from agents.redaction import Redactor
from agents.seam import Answer, ChatLine, Failure, Outcome, Question, Step
from bot import metrics
from bot.database.interface import Database, Statement
from bot.posting import composing
from bot.posting.delivery import Delivery
from bot.store import inbox, lines, outbox, threads
from bot.store.files import StoredFiles
from bot.store.inbox import Entry
from bot.store.lines import Line, StoredNotes
from bot.store.threads import Thread
from bot.turns.commands import PASSAGES


@dataclass(frozen=True)
class Closing:
    database: Database
    delivery: Delivery
    redact: Redactor

    async def with_outcome(
        self, thread: Thread, entry: Entry, outcome: Outcome, notes: Sequence[str], steps: Sequence[Step]
    ) -> None:
        conversation, files = thread.conversation, StoredFiles(self.database, thread.conversation)
        question = outcome if isinstance(outcome, Question) else None
        text = composing.with_options(question) if question else outcome.text
        said = outcome.said if isinstance(outcome, Answer) else text
        line = Line(ChatLine(f"{entry.key}-{entry.round}", "team", "", self.redact(said)), entry.key)
        changes = [
            lines.adding(conversation, line),
            threads.answered(thread.key, entry.author, entry.message.sent_at),
        ]
        changes += [inbox.recording(thread.key, entry.key, step) for step in steps]
        if isinstance(outcome, Answer) and outcome.passages:
            changes.append(StoredNotes(self.database, conversation).putting(PASSAGES, outcome.passages))
        attached: dict[str, bytes] = {}
        left_out: list[str] = []
        if not question and (steps or entry.started_at) and (sizes := await files.unattached()):
            attached, left_out = await composing.attachable(sizes, files, self.delivery.surface)
            changes.append(files.attaching())
        text = (
            "\n\n".join([*notes, text, *left_out]).strip()
            or "I have nothing to show for that. Please ask again."
        )
        await self._close(thread, entry, ending_of(outcome), text, changes, attached, question)

    async def with_text(
        self, thread: Thread, entry: Entry, ending: str, text: str, *changes: Statement
    ) -> None:
        """For a reply that is no part of the conversation. With no text, nothing is posted."""
        await self._close(thread, entry, ending, text, changes, {}, None)

    async def _close(
        self,
        thread: Thread,
        entry: Entry,
        ending: str,
        text: str,
        changes: Sequence[Statement],
        files: dict[str, bytes],
        question: Question | None,
    ) -> None:
        # A waiting turn has spent this round's keys on its question.
        round = entry.round + (entry.state == "waiting")
        choices = composing.buttons(
            entry.key, round, [*map(self.redact, question.options)] if question else ()
        )
        compose = partial(
            composing.parts, self.delivery.surface, entry.key, round, self.redact(text), files, choices
        )
        # Rendering a long text would hold up the other threads.
        parts = await asyncio.to_thread(compose) if len(text) > 2000 else compose()
        await self.database.run(
            *changes,
            *outbox.storing(thread.key, entry.key, parts),
            inbox.sending(entry.key, ending, round, question),
        )
        await self.delivery.deliver(thread, entry.key, parts, tried_since=None)
        metrics.TURNS.labels(thread.place.platform, ending).inc()
        if not round:
            metrics.SECONDS.observe(time.time() - entry.message.sent_at)


def ending_of(outcome: Outcome) -> str:
    return {Answer: "answered", Question: "asked", Failure: "failed"}[type(outcome)]
