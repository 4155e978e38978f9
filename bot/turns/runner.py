"""Owns the turns of one thread, from the queue to their exit. Any step may be repeated after a crash."""

import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from dataclasses import dataclass

from agents.redaction import Redactor
from agents.seam import Drained, Team
from bot.database.disk import disk_fault
from bot.database.interface import Queries
from bot.logs import working_in
from bot.posting.disk_notice import DiskNotice
from bot.posting.progress import Display, TurnProgress
from bot.settings import Settings
from bot.store.budget import StoredBudget
from bot.store.claim import ClaimLost, ThreadClaim
from bot.store.turns import Ending, TurnKind, TurnRecord, TurnState
from bot.turns import alerts, delays, scheduled, silence
from bot.turns.access import Access
from bot.turns.commands import Command
from bot.turns.exit import Result, TurnExit
from bot.turns.limits import Slots
from bot.turns.names import NameKeeper
from bot.turns.order import next_due, next_turn
from bot.turns.team_chat import ChatAccess
from bot.turns.team_runner import TeamRunner, stopped
from bot.turns.triage import Triage
from bot.turns.words import command_of

log = logging.getLogger(__name__)

SET_ASIDE = "I set this request aside: it kept crashing me. Try it in a different form, or tell an admin."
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
    team_runner: TeamRunner
    triage: Triage
    exit: TurnExit
    display: Display
    disk_notice: DiskNotice
    names: NameKeeper
    redact: Redactor
    chat: ChatAccess | None = None

    async def serve(
        self,
        claim: ThreadClaim,
        hold_back: Callable[[], Awaitable[bool]] | None = None,
        draining: Callable[[], bool] = lambda: False,
    ) -> Due:
        """Work until the thread has nothing that can be done now.

        `hold_back` may wait before a new message is taken up, and says whether it did. Once `draining`
        holds, no further turn is taken.
        """
        while not draining():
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
            log.info("the turn ended: %s · %s", result.ending, progress.summary())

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
            return stopped(turn.stop)
        if turn.state is TurnState.WAITING:
            return Result(Ending.EXPIRED, EXPIRED, EXPIRED)
        if turn.state is TurnState.RUNNING and turn.crashes:
            delayed = await delays.after_crash(claim, self.team, turn)
            return None if delayed else Result(Ending.FAILED, SET_ASIDE, SET_ASIDE)
        if turn.kind is TurnKind.COMMAND and turn.cause == "alert":
            return alerts.storm(self.settings.alerts_per_hour)

        person, refusal = await self.access.check(turn.requester)
        budget = self._budget(claim, turn, person.timezone)
        schedule = await scheduled.schedule_of(claim, turn)
        if refusal and turn.unasked_alert:
            return await alerts.refused(claim, turn, refusal)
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
        if (schedule or turn.unasked_alert) and not turn.started_at and (used_up := await budget.used_up()):
            if schedule:
                return scheduled.skip(schedule, turn, used_up)
            return await alerts.over_budget(claim, turn, used_up, person.timezone)
        return await self.team_runner.run(claim, turn, person, budget, progress)

    def _budget(self, claim: ThreadClaim, turn: TurnRecord, timezone: str = "") -> StoredBudget:
        return StoredBudget(
            self.database, self.settings, turn.key, turn.author, claim.thread.place.channel_key, timezone
        )


def _apology(turn: TurnRecord, error: Exception) -> Result:
    """If even the apology could not be posted, the thread moves on without one."""
    if turn.state is TurnState.SENDING and turn.ending is Ending.BROKE:
        return Result(Ending.BROKE)
    cause = disk_fault(error) or type(error).__name__
    return Result(
        Ending.BROKE, f"Something went wrong on my side ({cause}). The log has it under `{turn.key}`."
    )
