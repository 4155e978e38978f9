"""The one way out of a turn: check its files, fill the outbox, post, and drop its checkpoints."""

import asyncio
import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from agents.seam import Question, Step, Team, Turn
from bot import metrics
from bot.database.interface import Statement
from bot.platforms.interface import Button
from bot.posting import buttons, composer
from bot.posting.composer import Composer
from bot.posting.delivery import EDIT_WAIT_SECONDS, Delivery
from bot.store import lines, messages, outbox, questions, schedules, threads, turns
from bot.store.claim import ThreadClaim
from bot.store.files import StoredFiles
from bot.store.ledger import StoredLedger
from bot.store.lines import Line
from bot.store.messages import MessageState
from bot.store.outbox import Outgoing
from bot.store.questions import EXPIRY_SECONDS, QuestionState
from bot.store.schedules import Pause
from bot.store.traces import kept_answer
from bot.store.turns import Ending, Stop, TurnKind, TurnRecord, TurnState

log = logging.getLogger(__name__)

NOT_SHOWN = "I had a question for you, but it could not be posted, so I stopped here."
NOTHING = "I have nothing to show for that. Please ask again."
RETRYABLE = (Ending.FAILED, Ending.BROKE)
NOTIFY_AFTER_SECONDS = 60
"""Whoever has waited this long is no longer watching the thread."""
SILENT_REACTIONS = {"follow-up": "👍", "alert": "🔍"}
"""Where someone might wonder whether the bot has heard. In a help channel one would put off those who can help."""
LONG_TEXT = 2000
"""A longer text is rendered off the event loop."""


@dataclass
class Result:
    """What a turn says as it ends, or stops for a question."""

    ending: Ending
    text: str = ""
    remembered: str = ""
    """What later turns read in place of the text. Empty if it is no part of the conversation."""
    question: Question | None = None
    run: Turn | None = None
    """Set if the team worked, and may have left files to attach."""
    changes: list[Statement] = field(default_factory=list)
    notifies: bool = False
    """It pings its requester however quick it was, as a reminder does."""
    approvers: Sequence[str] = ()
    """The platform's ids of the people who are pinged to answer its question."""
    sourced: bool = False
    """It is an answer that rests on a source."""


@dataclass(frozen=True)
class TurnExit:
    team: Team
    composer: Composer
    delivery: Delivery

    async def finish(
        self, claim: ThreadClaim, turn: TurnRecord, result: Result, steps: Sequence[Step] = ()
    ) -> None:
        """Store the result, the thread's new state and the posts in one transaction, and then post."""
        # A turn that has posted, or tried to, has spent this round's keys.
        round = turn.round + 1 if turn.state in (TurnState.WAITING, TurnState.SENDING) else turn.round
        changes = [*result.changes, *_thread_changes(claim, turn, result, round)]
        if turn.state is TurnState.WAITING:
            await self.delivery.close_buttons(claim, turn.key, f"*{result.ending.capitalize()}.*")

        paths, notes = await self._files(claim, result, changes)
        actions = []
        if turn.conversation and (steps or result.run or result.ending is not Ending.ANSWERED):
            actions = [
                a for a in await StoredLedger(claim, turn.conversation).actions() if a.turn == turn.key
            ]
        text = "\n\n".join(
            filter(None, [result.text, *notes, composer.actions_text(actions[turn.actions_shown :])])
        )
        if not text.strip() and not paths and result.ending is Ending.ANSWERED:
            text = NOTHING
        choices = self._buttons(turn, round, result)
        compose = partial(
            self.composer.posts,
            turn.key,
            round,
            text,
            paths,
            choices,
            whole=bool(result.question),
            notify=[*_requester_if_away(turn, result), *result.approvers],
        )
        if result.question:
            compose = partial(compose, first=result.question.files)
        posts = await asyncio.to_thread(compose) if len(text) > LONG_TEXT else compose()

        sending = turns.move(
            turn,
            TurnState.SENDING,
            round=round,
            ending=result.ending.value,
            answer="" if turn.kind is TurnKind.COMMAND else kept_answer(text, paths, self.composer.redact),
            finished_at=time.time(),
            actions_shown=max(len(actions), turn.actions_shown),
            worker=None,
            crashes=0,
            strikes=0,
            outage_since=None,
        )
        await claim.change(*sending, *changes, *outbox.add(claim.key, turn.key, posts))
        if (stored := claim.state.turn(turn.key)) and stored.state is TurnState.SENDING:
            await self.send(claim, stored, posts)

    async def _files(
        self, claim: ThreadClaim, result: Result, changes: list[Statement]
    ) -> tuple[list[str], list[str]]:
        """Return the checked files to attach, and notes on the others. `changes` gets the mark that they went."""
        if not result.run or result.question:
            return [], []
        files = StoredFiles(claim, result.run.thread_id)
        if not (sizes := await files.unattached()):
            return [], []
        paths, notes = self.composer.choose_files(sizes)
        changes.append(files.attaching())
        return paths, [*await self.team.check_files(result.run, paths), *notes]

    def _buttons(self, turn: TurnRecord, round: int, result: Result) -> tuple[Button, ...]:
        if result.question:
            return self.composer.option_buttons(turn.key, round, result.question)
        if result.ending in RETRYABLE and result.text:
            return (buttons.retry(turn.key),)
        return ()

    async def send(
        self, claim: ThreadClaim, turn: TurnRecord, fresh: Sequence[Outgoing] | None = None
    ) -> None:
        """Post a turn's outbox, and move it to the state that follows."""
        shown_at = await self.delivery.deliver(claim, turn, fresh)
        if turn.ending is Ending.SILENT and (emoji := SILENT_REACTIONS.get(turn.cause)):
            await asyncio.wait([self.delivery.react_soon(turn.message, emoji)], timeout=EDIT_WAIT_SECONDS)
        changes: list[Statement] = []
        if turn.kind is TurnKind.SCHEDULE and shown_at is None:
            changes.append(schedules.set_health(schedules.id_of(turn.message), Pause.UNREACHABLE))
        elif shown_at is not None and turn.ending not in (Ending.SKIPPED, Ending.STOPPED, Ending.SILENT):
            changes.append(schedules.mark_reachable(claim.key))

        asked = turn.question
        if not asked or asked.state is not QuestionState.UNSENT:
            await self._drop_checkpoints(turn)
            changes += turns.move(turn, TurnState.FAILED if turn.ending in RETRYABLE else TurnState.DONE)
        elif shown_at is None:
            return await self.finish(claim, turn, Result(Ending.FAILED, NOT_SHOWN, NOT_SHOWN))
        else:
            expires = asked.question.approval or turn.kind is TurnKind.SCHEDULE
            expires_at = shown_at + EXPIRY_SECONDS if expires else None
            changes += questions.move(asked, QuestionState.OPEN, shown_at=shown_at, expires_at=expires_at)
            changes += turns.move(turn, TurnState.WAITING)
        await claim.change(*changes)
        metrics.TURNS.labels(claim.thread.place.platform, turn.ending).inc()
        if not turn.round:
            metrics.SECONDS.observe(time.time() - turn.sent_at)
        return None

    async def _drop_checkpoints(self, turn: TurnRecord) -> None:
        try:
            if turn.conversation:
                await self.team.drop_checkpoints(turn.conversation, turn.key)
        except Exception:
            log.exception("the turn's checkpoints stay until its thread is erased")


def _requester_if_away(turn: TurnRecord, result: Result) -> list[str]:
    """Return the requester's id on the platform, if they may not be looking."""
    if result.ending not in (Ending.ANSWERED, Ending.ASKED, *RETRYABLE):
        return []
    if turn.from_person:
        since = turn.replied_at or turn.sent_at
        away = time.time() - since >= NOTIFY_AFTER_SECONDS
    else:
        away = result.question is not None
    return [turn.requester.author] if away or result.notifies else []


def _thread_changes(claim: ThreadClaim, turn: TurnRecord, result: Result, round: int) -> list[Statement]:
    """Return what a result changes in the thread: its partner, its lines, its question and its steering."""
    changes = [outbox.remove_unposted(claim.key, turn.key)]
    unanswered = (Ending.REFUSED, Ending.SKIPPED, Ending.EXPIRED, Ending.SILENT)
    if result.ending not in unanswered and not turn.unasked_alert:
        changes.append(threads.set_partner(claim.key, turn.author))
    if turn.conversation and result.remembered:
        line = Line(f"{turn.key}-{round}", "team", result.remembered, turn.key)
        changes += [lines.add(turn.conversation, line), threads.mark_read(claim.key, turn.sent_at)]
    if turn.question and turn.question.state in (QuestionState.UNSENT, QuestionState.OPEN):
        changes += questions.move(turn.question, QuestionState.CLOSED)
    if result.question:
        return [*changes, questions.add(claim.key, turn.key, round, result.question)]

    changes.append(lines.remove_edit_notices(turn.key))
    move_messages = partial(messages.move_all, claim.key, turn.key)
    if result.ending not in (Ending.STOPPED, Ending.EXPIRED):
        # What came too late to be read gets a turn of its own.
        return [*changes, move_messages(MessageState.STEERING, MessageState.NEW)]
    if turn.stop is not Stop.DELETED:
        return [*changes, move_messages(MessageState.STEERING, MessageState.HANDLED)]
    # What was added to a request that is now deleted still needs an answer.
    reopened = [
        move_messages(state, MessageState.NEW) for state in (MessageState.STEERING, MessageState.JOINED)
    ]
    return [*changes, lines.remove(turn.key), *reopened]
