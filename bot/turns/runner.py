"""Owns the turns of one thread, from the queue to their exit. Any step may be repeated after a crash."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from dataclasses import dataclass

from agents.redaction import Redactor
from agents.seam import Answer, Drained, ModelUnavailable, Outcome, Person, Question, Silence, Team, Turn
from bot.database.disk import disk_fault
from bot.database.interface import Queries
from bot.logs import working_in
from bot.platforms.interface import Surface
from bot.posting.composer import question_text
from bot.posting.disk_notice import DiskNotice
from bot.posting.progress import Display, TurnProgress
from bot.settings import Settings
from bot.store import lines, turns
from bot.store.alerts import DAY_IN_HOURS
from bot.store.budget import StoredBudget
from bot.store.claim import ClaimLost, ThreadClaim
from bot.store.files import StoredFiles
from bot.store.ledger import StoredLedger
from bot.store.lines import PASSAGES, RECEIPTS, StoredNotes
from bot.store.schedules import StoredSchedules, is_reminder
from bot.store.traces import StoredTrace
from bot.store.turns import Ending, Stop, TurnKind, TurnRecord, TurnState
from bot.turns import limits, scheduled, silence
from bot.turns.access import Access
from bot.turns.approvers import with_approvers_named
from bot.turns.commands import Command
from bot.turns.conversation import MessageReader, StoredConversation
from bot.turns.exit import Result, TurnExit
from bot.turns.limits import Slots
from bot.turns.names import NameKeeper
from bot.turns.order import next_due, next_turn
from bot.turns.place import ChatPlace
from bot.turns.team_chat import ChatAccess
from bot.turns.triage import Triage
from bot.turns.words import command_of

log = logging.getLogger(__name__)

SET_ASIDE = "I set this request aside: it kept crashing me. Try it in a different form, or tell an admin."
STORM = (
    "I am skipping this alert, and some that follow: I look at up to {} an hour here, and {} a day. "
    "Mention me under one that you want looked at."
)
EXPIRED = "Nobody answered within a day, so I did not go on with this."


@dataclass(frozen=True)
class Due:
    """When a thread next needs a worker, and the person whose turn then wants a slot."""

    at: float | None
    person: str = ""


@dataclass
class TurnRunner:
    database: Queries
    """For the cost of a model call, which counts whoever owns the thread."""
    settings: Settings
    team: Team
    slots: Slots
    access: Access
    reader: MessageReader
    triage: Triage
    exit: TurnExit
    display: Display
    disk_notice: DiskNotice
    names: NameKeeper
    surface: Surface
    redact: Redactor
    unattended: bool
    """Nobody sits at a terminal, so turns can be scheduled and can wait out a model's outage."""
    chat: ChatAccess | None = None
    draining: bool = False

    async def serve(self, claim: ThreadClaim, hold_back: Callable[[], Awaitable[bool]] | None = None) -> Due:
        """Work until the thread has nothing that can be done now.

        `hold_back` may wait before a new message is taken up, and says whether it did.
        """
        while not self.draining:
            turn = next_turn(claim.state, time.time())
            if not turn or turn.state is not TurnState.SENDING:
                # A turn that has begun goes on at once.
                takes_up_news = turn.state is TurnState.QUEUED if turn else bool(claim.state.events)
                if takes_up_news and hold_back and await hold_back():
                    await claim.refresh()
                await self.triage.run(claim)
                turn = next_turn(claim.state, time.time())
            if turn and (not turn.needs_team or self.slots.has_room(turn.author)):
                await self._take(claim, turn)
                continue
            for queued in claim.state.turns:
                if queued.state is TurnState.QUEUED:
                    self.display.show_queued(queued)
            return Due(min(turn.sent_at, time.time()), turn.author) if turn else Due(next_due(claim.state))
        raise Drained

    async def _take(self, claim: ThreadClaim, turn: TurnRecord) -> None:
        """Take a turn as far as it goes now. Whatever goes wrong in it, its author is told."""
        working_in.set((claim.thread.conversation, turn.key))
        progress = TurnProgress(self.redact, waiting=turn.outage_since is not None)

        async def finish(result: Result) -> None:
            result = await silence.apply(claim, claim.state.turn(turn.key) or turn, result)
            progress.ending = result.ending
            result.remembered = self.redact(result.remembered)
            if schedule := await scheduled.schedule_of(claim, turn):
                scheduled.record(schedule, result, await self._budget(claim, turn).used_up())
            scheduled.tidy(turn, result)
            result.changes += await self.names.changes(claim.thread.place, turn.author)
            async with claim.deciding:
                if latest := claim.state.turn(turn.key):
                    await self.exit.finish(claim, latest, result, progress.steps)
            log.info("the turn ended: %s", progress.last_line())

        # The slot is free again before the posting, which a rate limit can drag out.
        with ExitStack() as shown, ExitStack() as slot:
            shown.enter_context(self.disk_notice.during(turn))
            if turn.needs_team:
                slot.enter_context(self.slots.hold(turn.author))
                shown.enter_context(self.display.show(turn, progress))
            try:
                if turn.state is TurnState.SENDING:
                    await self.exit.send(claim, turn)
                elif result := await self._result(claim, turn, progress):
                    slot.close()
                    await finish(result)
            except (Drained, ClaimLost):
                raise
            except Exception as error:
                log.exception("the turn failed")
                slot.close()
                await claim.refresh()
                await finish(_apology(claim.state.turn(turn.key) or turn, error))

    async def _result(self, claim: ThreadClaim, turn: TurnRecord, progress: TurnProgress) -> Result | None:
        """Return None if the turn is delayed."""
        if turn.stop:
            return _stopped(turn.stop)
        if turn.state is TurnState.WAITING:
            return Result(Ending.EXPIRED, EXPIRED, EXPIRED)
        if turn.state is TurnState.RUNNING and turn.crashes:
            return await self._recover(claim, turn)

        if turn.kind is TurnKind.COMMAND and turn.cause == "alert":
            return Result(
                Ending.SKIPPED,
                STORM.format(self.settings.alerts_per_hour, DAY_IN_HOURS * self.settings.alerts_per_hour),
            )

        person, refusal = await self.access.check(turn.requester)
        budget = self._budget(claim, turn, person.timezone)
        schedule = await scheduled.schedule_of(claim, turn)
        if refusal:
            return scheduled.end(schedule, refusal) if schedule else Result(Ending.REFUSED, refusal)
        if self.chat and (lapsed := await self.chat.review(claim, turn, schedule)):
            return lapsed
        if turn.kind is TurnKind.COMMAND:
            command = Command(
                claim, self.team, budget, person, self.chat.for_turn(claim, turn) if self.chat else None
            )
            return Result(
                Ending.COMMAND, await command.reply(*command_of(turn.message)), changes=command.changes
            )
        if schedule and not turn.started_at and (used_up := await budget.used_up()):
            return scheduled.skip(schedule, turn, used_up)
        return await self._run(claim, turn, person, budget, progress)

    def _budget(self, claim: ThreadClaim, turn: TurnRecord, timezone: str = "") -> StoredBudget:
        return StoredBudget(
            self.database, self.settings, turn.key, turn.author, claim.thread.place.channel_key, timezone
        )

    async def _recover(self, claim: ThreadClaim, turn: TurnRecord) -> Result | None:
        """Delay a turn whose process died, or set it aside. Only the crashes at its present step count."""
        checkpoint = await self.team.checkpoint(turn.conversation or "")
        crashes, strikes = turn.crashes, turn.strikes
        if checkpoint != turn.checkpoint:
            crashes, strikes = 1, min(strikes, 2)
        if strikes >= limits.MOST_STRIKES:
            log.error("the turn is set aside after %d crashes", crashes)
            return Result(Ending.FAILED, SET_ASIDE, SET_ASIDE)
        counts = {"checkpoint": checkpoint, "crashes": crashes, "strikes": strikes}
        not_before = time.time() + limits.crash_delay(crashes, strikes)
        await claim.change(*turns.move(turn, TurnState.DELAYED, not_before=not_before, **counts))
        return None

    async def _run(
        self,
        claim: ThreadClaim,
        turn: TurnRecord,
        person: Person,
        budget: StoredBudget,
        progress: TurnProgress,
    ) -> Result | None:
        name = turn.conversation or claim.thread.conversation
        started_at = turn.started_at or time.time()
        start = {"worker": claim.worker, "conversation": name, "started_at": started_at}
        await claim.change(*turns.move(turn, TurnState.RUNNING, **start))
        conversation = StoredConversation(claim, self.reader, self.triage.catch_up, turn, name)
        place, asked = claim.thread.place, turn.question
        may_schedule = self.unattended and turn.cause not in ("schedule", "alert")
        run = Turn(
            thread_id=name,
            id=turn.key,
            person=person,
            channel=place.channel_key,
            corner=place.audience if place.closed else None,
            private=place.private,
            direct=place.direct,
            request=[await conversation.open()],
            soul=turn.message.soul,
            resumed=turn.started_at is not None,
            replies={asked.question.id: asked.reply} if asked and asked.reply is not None else {},
            conversation=conversation,
            ledger=StoredLedger(claim, name),
            files=StoredFiles(claim, name),
            notes=StoredNotes(claim, name),
            budget=budget,
            schedules=StoredSchedules(claim, turn.message) if may_schedule else None,
            report=progress.report,
            trace=StoredTrace(claim, self.redact, claim.key, turn),
            since_question=conversation.since_question,
            cause=turn.cause,
            may_stay_silent=not (turn.owes_post or is_reminder(turn.message)),
            started_at=started_at,
            may_wait=self.unattended,
            chat=self.chat.for_turn(claim, turn) if self.chat else None,
            place=ChatPlace(self.surface, place) if self.unattended else None,
        )
        try:
            outcome = await self._run_until_stopped(claim, run)
        except ModelUnavailable as outage:
            # A reminder is worth little later, and can be posted without a model.
            if not is_reminder(turn.message) and await self._wait_out(claim, turn.key, outage, progress):
                return None
            return Result(Ending.FAILED, str(outage), str(outage), run=run)
        if isinstance(outcome, Stop):
            return _stopped(outcome)
        if isinstance(outcome, Question) and outcome.approvers:
            outcome = await with_approvers_named(outcome, self.surface, place)
        result = _result_of(outcome, name)
        if result.ending is Ending.SILENT:
            return result
        result.text = "\n\n".join([*conversation.unread_files(), result.text])
        if progress.steps or run.resumed or result.ending is Ending.FAILED:
            result.run = run
        return result

    async def _run_until_stopped(self, claim: ThreadClaim, run: Turn) -> Outcome | Stop:
        """Run the team, and decide the events that arrive meanwhile. A stop ends all that the turn started."""
        work = asyncio.create_task(self.team.run(run))
        work.add_done_callback(lambda _: claim.news.set())
        try:
            while True:
                if (turn := claim.state.turn(run.id)) and turn.stop:
                    return turn.stop
                if work.done():
                    break
                await claim.news.wait()
                claim.news.clear()
                if not work.done():
                    async with claim.deciding:
                        await self.triage.catch_up(claim)
        finally:
            if work.cancel():
                await asyncio.gather(work, return_exceptions=True)
        if work.cancelled():
            raise RuntimeError("Something inside the turn was cancelled.")
        return work.result()

    async def _wait_out(
        self, claim: ThreadClaim, key: str, outage: ModelUnavailable, progress: TurnProgress
    ) -> bool:
        """Delay a turn until its model may be back. False if it has waited for long enough."""
        await claim.refresh()
        turn, now = claim.state.turn(key), time.time()
        if not turn:
            return True
        checkpoint = await self.team.checkpoint(turn.conversation or "")
        since = turn.outage_since if turn.outage_since and checkpoint == turn.checkpoint else now
        deadline = since + self.settings.retry_seconds
        if now + (outage.retry_after or 0) >= deadline:
            return False
        log.warning("the model is away, so the turn waits")
        progress.waiting = True
        not_before = min(now + limits.outage_delay(now - since, outage.retry_after), deadline)
        waiting = {"not_before": not_before, "outage_since": since, "checkpoint": checkpoint}
        await claim.change(
            *turns.move(turn, TurnState.DELAYED, worker=None, crashes=0, strikes=0, **waiting),
        )
        return True


def _result_of(outcome: Outcome, conversation: str) -> Result:
    if isinstance(outcome, Question):
        text = question_text(outcome)
        return Result(Ending.ASKED, text, text, question=outcome)
    if isinstance(outcome, Silence):
        return Result(Ending.SILENT)
    if not isinstance(outcome, Answer):
        return Result(Ending.FAILED, outcome.text, outcome.text)
    notes = {PASSAGES: outcome.passages, RECEIPTS: outcome.receipts}
    changes = [lines.set_note(conversation, key, text) for key, text in notes.items() if text]
    ending = Ending.STOPPED if outcome.stopped else Ending.ANSWERED
    said = outcome.said or "(files only)"
    return Result(ending, outcome.text, said, changes=changes, sourced=outcome.sourced)


def _stopped(how: Stop) -> Result:
    # Without a line, the next turn would take the request for one that is still to be done.
    remembered = "" if how is Stop.DELETED else "Stopped, as you asked."
    return Result(Ending.STOPPED, "Stopped." if how is Stop.ASKED else "", remembered)


def _apology(turn: TurnRecord, error: Exception) -> Result:
    """If even the apology could not be posted, the thread moves on without one."""
    if turn.state is TurnState.SENDING and turn.ending is Ending.BROKE:
        return Result(Ending.BROKE)
    cause = disk_fault(error) or type(error).__name__
    return Result(
        Ending.BROKE, f"Something went wrong on my side ({cause}). The log has it under `{turn.key}`."
    )
