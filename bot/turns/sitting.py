"""One stretch of a turn in this process: from its start or its checkpoint to an outcome, a stop or a crash."""

import logging
from collections.abc import Callable
from dataclasses import dataclass

from agents.seam import ChatLine, Drained, Failure, Outcome, Person, Question, Schedules, Turn
from agents.team import Team
from bot.database.interface import Database
from bot.platforms.interface import Message
from bot.posting.closing import Closing, ending_of
from bot.posting.progress import Board, Display
from bot.settings import Settings
from bot.store import inbox
from bot.store.budget import StoredBudget
from bot.store.files import StoredFiles
from bot.store.inbox import Entry
from bot.store.ledger import StoredLedger
from bot.store.lines import StoredNotes
from bot.store.threads import Thread
from bot.turns.conversation import StoredConversation
from bot.turns.gate import Gate, Stopped

log = logging.getLogger(__name__)

MOST_CRASHES = 3
SET_ASIDE = (
    "I set this request aside: it crashed me three times. Try it in a different form, or tell an admin."
)


@dataclass(frozen=True)
class Sittings:
    database: Database
    settings: Settings
    team: Team
    gate: Gate
    closing: Closing
    display: Display
    worker: str
    schedules: Callable[[Message], Schedules] | None

    def conversation(self, thread: Thread, entry: Entry) -> StoredConversation:
        surface, redact = self.closing.delivery.surface, self.closing.redact
        return StoredConversation(self.database, surface, redact, self.settings.file_mb, thread, entry)

    async def hold(self, thread: Thread, entry: Entry, person: Person) -> None:
        board, conversation = Board(), self.conversation(thread, entry)
        async with self.display(thread, entry, board):
            try:
                outcome = await self.gate.stoppable(entry.key, self._think(conversation, person, board))
            except Stopped:
                board.ending = "stopped"
                await self.database.run(*(inbox.recording(thread.key, entry.key, s) for s in board.steps))
                return
            except Drained:
                raise
            except Exception:
                board.ending = "failed"
                raise
            board.ending = ending_of(outcome)
            await self.closing.with_outcome(thread, entry, outcome, conversation.refusals(), board.steps)
        log.info("the turn ended: %s", board.last_line())

    async def _think(self, conversation: StoredConversation, person: Person, board: Board) -> Outcome:
        entry, thread_id = conversation.turn, conversation.thread.conversation
        # Only crashes in a row, with no step forward between them, count against a turn.
        checkpoint = await self.team.checkpoint(thread_id) if entry.crashes else None
        crashes = entry.crashes if checkpoint == entry.checkpoint else min(entry.crashes, 1)
        # With the process to itself a turn meets every kill alone, so there it takes two to blame it.
        if crashes >= MOST_CRASHES and entry.crashed_alone >= (1 if crashes == MOST_CRASHES else 2):
            log.error("the turn is set aside after %d crashes", crashes)
            return Failure(SET_ASIDE)

        async def cleared() -> bool:
            return await self.team.checkpoint(thread_id) != checkpoint

        suspect, strict = crashes >= MOST_CRASHES - 1, crashes >= MOST_CRASHES
        async with self.gate.quarantine(cleared, strict=strict) if suspect else self.gate.slot(entry.author):
            request = await conversation.open(inbox.starting(entry.key, self.worker, crashes, checkpoint))
            outcome = await self.team.run(self._turn(conversation, request, person, board))
            if isinstance(outcome, Question):
                # What was written before the question is shown must not pass for its answer, or an approval.
                await conversation.steering()
            return outcome

    def _turn(
        self, conversation: StoredConversation, request: ChatLine, person: Person, board: Board
    ) -> Turn:
        database, entry = self.database, conversation.turn
        place, thread_id = conversation.thread.place, conversation.thread.conversation
        replies = {entry.question.id: entry.reply} if entry.question and entry.reply is not None else {}
        return Turn(
            thread_id=thread_id,
            id=entry.key,
            person=person,
            channel=place.channel_key,
            corner=place.audience if place.closed else None,
            private=place.private,
            request=[request],
            soul=entry.message.soul,
            resumed=entry.state == "running",
            replies=replies,
            conversation=conversation,
            ledger=StoredLedger(database, thread_id),
            files=StoredFiles(database, thread_id),
            notes=StoredNotes(database, thread_id),
            budget=StoredBudget(database, self.settings, entry.key, person.id, place.channel_key),
            schedules=self.schedules(entry.message) if self.schedules and entry.kind != "schedule" else None,
            report=board.report,
        )
