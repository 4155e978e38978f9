"""Works through a thread's inbox, one message at a time. Any step may be repeated after a crash."""

import logging
from collections.abc import Awaitable, Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace

from agents.seam import ChatLine, Drained, Person
from bot.database.interface import Database
from bot.logs import working_in
from bot.posting.closing import Closing
from bot.posting.progress import Board
from bot.render.plain import literal
from bot.store import inbox, lines, outbox, schedules, threads
from bot.store.inbox import Entry, Inbox, Stop
from bot.store.lines import Line
from bot.store.threads import Thread
from bot.turns.access import Access
from bot.turns.commands import Command
from bot.turns.conversation import REPLY
from bot.turns.sitting import Sittings
from bot.turns.words import command_in, question_value

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Runner:
    database: Database
    access: Access
    closing: Closing
    sittings: Sittings

    async def serve(self, key: str, held_back: Callable[[], Awaitable[bool]] | None = None) -> None:
        """Returns when the thread has nothing left to do. Only one caller at a time may serve a thread.

        `held_back` may wait before a new message is taken up, and says whether it did.
        """
        while True:
            if self.sittings.gate.closed:
                raise Drained
            thread, work = await Inbox(self.database).open_work(key)
            due = [entry for entry in work if entry.state != "waiting" or entry.stopped]
            if not thread or not due:
                return
            entry = min(due, key=lambda e: (e.state != "sending", e.state != "running", not e.stopped))
            if entry.state == "pending" and held_back and await held_back():
                continue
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
            async with self.sittings.display(thread, entry, Board(ending=entry.outcome or "")):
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
            command = Command(self.database, self.access.settings, self.sittings.team, thread, person)
            text = await command.reply(*words)
            talking = threads.answered(thread.key, entry.author, None)
            return await self.closing.with_text(thread, entry, "command", text, talking, *command.changes)
        if asking := _question_for(entry, work):
            return await self._reply(thread, asking, entry, person)
        if entry.kind == "press":
            return await self.closing.with_text(thread, entry, "late", "")
        if thread.read_until and all(other.state == "pending" for other in work):
            await self.sittings.team.clear(thread.conversation)
        return await self.sittings.hold(thread, entry, person)

    async def _stopped(self, thread: Thread, entry: Entry) -> None:
        changes = [threads.answered(thread.key, entry.author, None)]
        if entry.stopped == Stop.DELETED:
            changes += [lines.removing(entry.key), inbox.reopening(thread.key, entry.key)]
        elif entry.started_at:
            # Or the next turn would take the request for one that is still to be done.
            said = ChatLine(f"{entry.key}-stopped", "team", "", "Stopped, as you asked.")
            changes.append(lines.adding(thread.conversation, Line(said, entry.key)))
        orphan = entry.state == "running" and entry.worker != self.sittings.worker
        async with self.sittings.display(thread, entry, Board(ending="stopped")) if orphan else nullcontext():
            await self.closing.delivery.settle(thread, entry.key, "*Stopped.*")
            text = "Stopped." if entry.stopped == Stop.ASKED else ""
            await self.closing.with_text(thread, entry, "stopped", text, *changes)

    async def _reply(self, thread: Thread, asking: Entry, reply: Entry, person: Person) -> None:
        reply = replace(reply, message=replace(reply.message, quoted=""))
        line = await self.sittings.conversation(thread, asking).line(reply, asking.key)
        line = replace(line, said=replace(line.said, id=REPLY + reply.key))
        chose = f"chose **{literal(reply.message.text[:100])}**" if reply.kind == "press" else "replied"
        await self.closing.delivery.settle(thread, asking.key, f"✓ {literal(person.name[:80])} {chose}")
        await self.database.run(
            lines.adding(thread.conversation, line),
            inbox.replied(reply.key, asking.key),
            inbox.replying(asking, line.said.text),
        )


def _question_for(entry: Entry, work: Sequence[Entry]) -> Entry | None:
    """The waiting turn that a message answers: the one whose button it is, or its author's latest."""
    waiting = [e for e in work if e.state == "waiting" and e.author == entry.author]
    if entry.kind == "press":
        waiting = [e for e in waiting if entry.message.button == question_value(e.key, e.round)]
    return waiting[-1] if waiting and entry.state == "pending" and entry.kind in ("talk", "press") else None
