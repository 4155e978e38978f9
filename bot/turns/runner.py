"""Works through a thread's inbox, one message at a time. Any step may be repeated after a crash."""

import logging
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace

from agents.redaction import Redactor
from agents.seam import Drained, Failure, Outcome, Person, Question, Schedules, Turn
from agents.team import Team
from bot.logs import working_in
from bot.platforms.interface import Message
from bot.render.plain import literal
from bot.settings import Settings
from bot.store import inbox, lines, outbox, schedules, threads
from bot.store.budget import StoredBudget
from bot.store.database import Database
from bot.store.files import StoredFiles
from bot.store.inbox import Entry, Inbox, Stop
from bot.store.ledger import StoredLedger
from bot.store.lines import StoredNotes
from bot.store.threads import Thread
from bot.turns.access import Access
from bot.turns.closing import Closing, ending_of
from bot.turns.commands import Command
from bot.turns.conversation import REPLY, StoredConversation
from bot.turns.gate import Gate, Stopped
from bot.turns.progress import Board, Display
from bot.turns.words import command_in, question_value

log = logging.getLogger(__name__)

MOST_CRASHES = 3
SET_ASIDE = (
    "I set this request aside: it crashed me three times. Try it in a different form, or tell an admin."
)


@dataclass(frozen=True)
class Runner:
    database: Database
    settings: Settings
    team: Team
    access: Access
    gate: Gate
    closing: Closing
    display: Display
    redact: Redactor
    worker: str
    schedules: Callable[[Message], Schedules] | None = None

    async def serve(self, key: str) -> None:
        """Returns when the thread has nothing left to do. Only one caller at a time may serve a thread."""
        while True:
            if self.gate.closed:
                raise Drained
            thread, work = await Inbox(self.database).open_work(key)
            due = [entry for entry in work if entry.state != "waiting" or entry.stopped]
            if not thread or not due:
                return
            entry = min(due, key=lambda e: (e.state != "sending", e.state != "running", not e.stopped))
            working_in.set((thread.conversation, entry.key))
            try:
                await self._handle(thread, entry, work)
            except Drained:
                raise
            except Exception as error:
                log.exception("the turn failed")
                await self._apologise(key, entry.key, error)

    async def _apologise(self, key: str, turn: str, error: Exception) -> None:
        thread, work = await Inbox(self.database).open_work(key)
        if thread and (entry := next((entry for entry in work if entry.key == turn), None)):
            unsent = await outbox.undelivered(self.database, key, turn)
            cause = type(error).__name__
            text = (
                f"Something went wrong on my side ({cause}). Please ask again. The log has it under `{turn}`."
            )
            # If even the apology could not be posted, the thread moves on without one.
            text *= entry.outcome != "broke"
            entry = replace(entry, round=entry.round + 1)
            await self.closing.with_text(thread, entry, "broke", text, *map(outbox.removing, unsent))

    async def _handle(self, thread: Thread, entry: Entry, work: Sequence[Entry]) -> None:
        if entry.state == "sending":
            parts = await outbox.undelivered(self.database, thread.key, entry.key)
            async with self.display(thread, entry, Board(ending=entry.outcome or "")):
                return await self.closing.delivery.deliver(thread, entry.key, parts, entry.finished_at)
        if entry.stopped:
            return await self._stopped(thread, entry)

        person, refusal = await self.access.judge(entry.message)
        if refusal and entry.kind == "schedule":
            ending = schedules.removing(schedules.id_of(entry.message))
            return await self.closing.with_text(
                thread, entry, "refused", f"{refusal} I ended your schedule.", ending
            )
        if refusal:
            return await self.closing.with_text(thread, entry, "refused", refusal)
        if entry.kind == "command" and (words := command_in(entry.message.text)):
            command = Command(self.database, self.settings, self.team, thread, person)
            text = await command.reply(*words)
            talking = threads.answered(thread.key, entry.author, None)
            return await self.closing.with_text(thread, entry, "command", text, talking, *command.changes)
        if asking := _question_for(entry, work):
            return await self._reply(thread, asking, entry, person)
        if entry.kind == "press":
            return await self.closing.with_text(thread, entry, "late", "")
        if thread.read_until and all(other.state == "pending" for other in work):
            await self.team.clear(thread.conversation)
        return await self._turn(thread, entry, person)

    async def _stopped(self, thread: Thread, entry: Entry) -> None:
        changes = [threads.answered(thread.key, entry.author, None)]
        if entry.stopped == Stop.DELETED:
            changes += [lines.removing(entry.key), inbox.reopening(thread.key, entry.key)]
        orphan = entry.state == "running" and entry.worker != self.worker
        async with self.display(thread, entry, Board(ending="stopped")) if orphan else nullcontext():
            await self.closing.delivery.settle(thread, entry.key, "*Stopped.*")
            text = "Stopped." if entry.stopped == Stop.ASKED else ""
            await self.closing.with_text(thread, entry, "stopped", text, *changes)

    async def _reply(self, thread: Thread, asking: Entry, reply: Entry, person: Person) -> None:
        reply = replace(reply, message=replace(reply.message, quoted=""))
        line = await self._conversation(thread, asking).line(reply, asking.key)
        line = replace(line, said=replace(line.said, id=REPLY + reply.key))
        chose = f"chose **{literal(reply.message.text[:100])}**" if reply.kind == "press" else "replied"
        await self.closing.delivery.settle(thread, asking.key, f"✓ {literal(person.name[:80])} {chose}")
        await self.database.run(
            lines.adding(thread.conversation, line),
            inbox.replied(reply.key, asking.key),
            inbox.replying(asking, line.said.text),
        )

    async def _turn(self, thread: Thread, entry: Entry, person: Person) -> None:
        board, conversation = Board(), self._conversation(thread, entry)
        async with self.display(thread, entry, board):
            try:
                outcome = await self.gate.stoppable(
                    entry.key, self._think(thread, entry, person, conversation, board)
                )
            except Stopped:
                board.ending = "stopped"
                await self.database.run(
                    *(inbox.recording(thread.key, entry.key, step) for step in board.steps)
                )
                return
            except Drained:
                raise
            except Exception:
                board.ending = "failed"
                raise
            board.ending = ending_of(outcome)
            await self.closing.with_outcome(thread, entry, outcome, conversation.refusals(), board.steps)
        log.info("the turn ended: %s", board.last_line())

    async def _think(
        self, thread: Thread, entry: Entry, person: Person, conversation: StoredConversation, board: Board
    ) -> Outcome:
        # Only crashes in a row, with no step forward between them, count against a turn.
        checkpoint = await self.team.checkpoint(thread.conversation) if entry.crashes else None
        crashes = entry.crashes if checkpoint == entry.checkpoint else min(entry.crashes, 1)
        if crashes >= MOST_CRASHES and entry.crashed_alone:
            log.error("the turn is set aside after %d crashes", crashes)
            return Failure(SET_ASIDE)

        async def cleared() -> bool:
            return await self.team.checkpoint(thread.conversation) != checkpoint

        suspect, strict = crashes >= MOST_CRASHES - 1, crashes >= MOST_CRASHES
        async with self.gate.quarantine(cleared, strict=strict) if suspect else self.gate.slot(entry.author):
            request = await conversation.open(inbox.starting(entry.key, self.worker, crashes, checkpoint))
            database, place, key = self.database, thread.place, thread.conversation
            may_schedule = entry.kind != "schedule"
            turn = Turn(
                thread_id=key,
                id=entry.key,
                person=person,
                channel=place.channel_key,
                audience=place.audience,
                private=place.private,
                request=[request],
                soul=entry.message.soul,
                resumed=entry.state == "running",
                replies={entry.question.id: entry.reply}
                if entry.question and entry.reply is not None
                else {},
                conversation=conversation,
                ledger=StoredLedger(database, key),
                files=StoredFiles(database, key),
                notes=StoredNotes(database, key),
                budget=StoredBudget(database, self.settings, entry.key, person.id, place.channel_key),
                schedules=self.schedules(entry.message) if self.schedules and may_schedule else None,
                report=board.report,
            )
            outcome = await self.team.run(turn)
            if isinstance(outcome, Question):
                # What was written before the question is shown must not pass for its answer, or an approval.
                await conversation.steering()
            return outcome

    def _conversation(self, thread: Thread, entry: Entry) -> StoredConversation:
        surface = self.closing.delivery.surface
        return StoredConversation(self.database, surface, self.redact, self.settings.file_mb, thread, entry)


def _question_for(entry: Entry, work: Sequence[Entry]) -> Entry | None:
    """The waiting turn that a message answers: the one whose button it is, or its author's latest."""
    waiting = [e for e in work if e.state == "waiting" and e.author == entry.author]
    if entry.kind == "press":
        waiting = [e for e in waiting if entry.message.button == question_value(e.key, e.round)]
    return waiting[-1] if waiting and entry.state == "pending" and entry.kind in ("talk", "press") else None
