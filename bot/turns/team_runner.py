"""Hands one turn to the team, and makes a result of what comes back."""

import asyncio
import time
from dataclasses import dataclass

from agents.redaction import Redactor
from agents.seam import Answer, ModelUnavailable, Outcome, Person, Question, Silence, Team, Turn
from bot.platforms.interface import Surface
from bot.posting.composer import question_text
from bot.posting.progress import TurnProgress
from bot.store import lines, turns
from bot.store.budget import StoredBudget
from bot.store.claim import ThreadClaim
from bot.store.files import StoredFiles
from bot.store.ledger import StoredLedger
from bot.store.lines import PASSAGES, RECEIPTS, StoredNotes
from bot.store.schedules import StoredSchedules, is_reminder
from bot.store.traces import StoredTrace
from bot.store.turns import Ending, Stop, TurnRecord, TurnState
from bot.turns import delays
from bot.turns.approvers import name_approvers
from bot.turns.conversation import MessageReader, StoredConversation
from bot.turns.exit import Result
from bot.turns.place import ChatPlace
from bot.turns.team_chat import ChatAccess
from bot.turns.triage import Triage


@dataclass(frozen=True)
class TeamRunner:
    team: Team
    reader: MessageReader
    triage: Triage
    surface: Surface
    redact: Redactor
    retry_seconds: float
    """For how long a turn waits out a model's outage."""
    unattended: bool
    """Nobody sits at a terminal, so turns can be scheduled and can wait out a model's outage."""
    chat: ChatAccess | None = None

    async def run(
        self,
        claim: ThreadClaim,
        turn: TurnRecord,
        person: Person,
        budget: StoredBudget,
        progress: TurnProgress,
    ) -> Result | None:
        """Return None if the turn is delayed."""
        name = turn.conversation or claim.thread.conversation
        started_at = turn.started_at or time.time()
        start = {"worker": claim.worker, "conversation": name, "started_at": started_at}
        await claim.change(*turns.move(turn, TurnState.RUNNING, **start))
        conversation = StoredConversation(claim, self.reader, self.triage.catch_up, turn, name)
        place, asked = claim.thread.place, turn.question
        may_schedule = self.unattended and turn.may_schedule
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
            if not is_reminder(turn.message) and await delays.during_outage(
                claim, self.team, turn.key, outage, self.retry_seconds
            ):
                progress.waiting = True
                return None
            return Result(Ending.FAILED, str(outage), str(outage), run=run)
        if isinstance(outcome, Stop):
            return stopped(outcome)
        approvers: list[str] = []
        if isinstance(outcome, Question) and outcome.approvers:
            outcome, approvers = await name_approvers(outcome, self.surface, place)
        result = _result_of(outcome, name)
        result.approvers = approvers
        unread = conversation.unread_files()
        if result.ending is Ending.SILENT:
            # A 👍 would say that the file which came with the message had been read.
            if unread and turn.cause == "follow-up":
                notice = "\n\n".join(unread)
                return Result(Ending.ANSWERED, notice, notice)
            return result
        result.text = "\n\n".join([*unread, result.text])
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


def stopped(how: Stop) -> Result:
    # Without a line, the next turn would take the request for one that is still to be done.
    remembered = "" if how is Stop.DELETED else "Stopped, as you asked."
    return Result(Ending.STOPPED, "Stopped." if how is Stop.ASKED else "", remembered)
