"""Has each new event of a thread decided, and stores what follows from that."""

import logging
from dataclasses import dataclass, replace

from agents.seam import UNTRUSTED, Cause
from bot.database.interface import Statement
from bot.posting.delivery import Delivery
from bot.render.plain import literal
from bot.store import lines, messages, questions, threads, turns
from bot.store.claim import ClaimLost, ThreadClaim
from bot.store.messages import Event, EventKind, MessageState, key_of
from bot.store.questions import QuestionState
from bot.store.turns import Stop, TurnKind, TurnRecord, TurnState
from bot.turns import revisions
from bot.turns.access import Access
from bot.turns.conversation import MessageReader
from bot.turns.decide import decide, needs_rights
from bot.turns.decisions import (
    ApplyEdit,
    Decision,
    DropFromContext,
    Ignore,
    KeepAsContext,
    Reply,
    Retry,
    Rights,
    StartTurn,
    Steer,
    StopTurns,
)

log = logging.getLogger(__name__)

STEERING_HEARD = "👌"


@dataclass(frozen=True)
class Triage:
    access: Access
    reader: MessageReader
    delivery: Delivery

    async def catch_up(self, claim: ThreadClaim) -> None:
        """Decide what has arrived while a turn is at work. Hold `claim.deciding` for it."""
        if await claim.has_news():
            await claim.refresh()
        await self.run(claim)

    async def run(self, claim: ThreadClaim) -> None:
        """Decide the thread's events in order. No post may be on its way, since a reply depends on its time."""
        while claim.state.events:
            event = claim.state.events[0]
            try:
                rights = (
                    await self.access.rights(event.message) if needs_rights(event, claim.state) else Rights()
                )
                changes = await self._changes(claim, event, decide(event, claim.state, rights))
                if event.kind is EventKind.DELETION:
                    changes.append(messages.blank(event.message))
            except ClaimLost:
                raise
            except Exception:
                log.exception("event %s could not be decided", event.key)
                changes = _after_failure(event)
            await claim.change(*changes)

    async def _changes(self, claim: ThreadClaim, event: Event, decision: Decision) -> list[Statement]:
        message = event.message
        active = threads.mark_active(claim.key, message)
        match decision:
            case StartTurn(kind, cause, mutes):
                muting = [threads.mark_muted(claim.key, message.sent_at)] if mutes else []
                return [active, *muting, *_start(event, kind, event.key, cause)]
            case Steer(turn):
                return [active, *self._steer(event, turn)]
            case ApplyEdit():
                changes, turn_at_work = await revisions.edit(claim, self.reader, event)
                if turn_at_work:
                    return [*changes, *self._steer(event, turn_at_work)]
                if await revisions.needs_answer(claim, event):
                    return [active, *changes, *_start(event, TurnKind.REQUEST, key_of(message))]
                return [*changes, *_file(event, MessageState.HANDLED)]
            case Reply(turn, option):
                return [active, *await self._reply(claim, event, turn, option)]
            case Retry(turn) if turn.state is TurnState.DELAYED:
                return [
                    *_file(event, MessageState.HANDLED),
                    *turns.move(turn, TurnState.DELAYED, not_before=0),
                ]
            case Retry(turn):
                await self.delivery.close_buttons(claim, turn.key, "*Retried.*")
                again = _start(event, turn.kind, turn.request, turn.cause)
                return [active, *turns.move(turn, TurnState.DONE), *again]
            case StopTurns([first, *others], how):
                # One "Stopped." speaks for them all.
                how_others = Stop.QUIETLY if how is Stop.ASKED else how
                stops = [turns.request_stop(turn.key, how_others) for turn in others]
                gone = await revisions.delete(claim, first.request) if how is Stop.DELETED else []
                return [
                    *_file(event, MessageState.HANDLED),
                    turns.request_stop(first.key, how),
                    *stops,
                    *gone,
                ]
            case KeepAsContext():
                return _file(event, MessageState.CONTEXT)
            case DropFromContext(key):
                return [*_file(event, MessageState.HANDLED), *await revisions.delete(claim, key)]
            case Ignore() | StopTurns():
                return _file(event, MessageState.HANDLED)

    def _steer(self, event: Event, turn: TurnRecord) -> list[Statement]:
        if turn.awaited:
            self.delivery.react_soon(event.message, STEERING_HEARD)
        return _file(event, MessageState.STEERING, turn.key)

    async def _reply(
        self, claim: ThreadClaim, event: Event, turn: TurnRecord, option: str | None
    ) -> list[Statement]:
        assert turn.question and turn.conversation
        message = event.message if option is None else replace(event.message, text=option)
        # On Discord a reply often quotes the very question that it answers, and "yes" must stay "yes".
        if turn.question.question.approval or turn.question.question.text[:40] in message.quoted:
            message = replace(message, quoted="")
        line = await self.reader.read(claim, turn.conversation, f"reply-{event.key}", message, turn.key)
        chose = "replied" if option is None else f"chose **{literal(option[:100])}**"
        await self.delivery.close_buttons(claim, turn.key, f"✓ {literal(line.name[:80])} {chose}")
        [rows] = await claim.run(messages.select(claim.key, MessageState.CONTEXT))
        asides = [Event.from_row(row) for row in rows]
        said = [*await self.reader.read_context(claim, turn.conversation, asides), line]
        changes = [
            *_file(event, MessageState.REPLY, turn.key),
            *questions.move(turn.question, QuestionState.ANSWERED, reply=line.text),
            *turns.move(turn, TurnState.QUEUED, round=turn.round + 1, replied_at=message.sent_at),
            *(lines.add(turn.conversation, each) for each in said),
            *(messages.mark_read(aside.key) for aside in asides),
        ]
        if any(each.seen_by(turn.author).foreign for each in said):
            changes.append(lines.set_note(turn.conversation, UNTRUSTED, "1"))
        return changes


def _file(event: Event, state: MessageState, turn: str | None = None) -> list[Statement]:
    return messages.move(event.key, MessageState.NEW, state, turn)


def _start(event: Event, kind: TurnKind, request: str, cause: Cause = "asked") -> list[Statement]:
    return [*_file(event, MessageState.REQUEST, event.key), turns.add(event.key, kind, request, cause)]


def _after_failure(event: Event) -> list[Statement]:
    """A turn of its own fails in the same way, or has more luck, so the author is answered. A revision asks nothing."""
    if event.kind in (EventKind.EDIT, EventKind.DELETION):
        return _file(event, MessageState.HANDLED)
    return _start(event, TurnKind.REQUEST, event.key)
