"""What an inbound event means. Nothing here does any I/O."""

from collections.abc import Sequence

from bot.platforms.interface import Message
from bot.posting import buttons
from bot.store import schedules
from bot.store.claim import ThreadState
from bot.store.messages import Event, EventKind, key_of
from bot.store.questions import QuestionState
from bot.store.turns import Stop, TurnKind, TurnRecord, TurnState
from bot.turns import replies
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
from bot.turns.words import command_of, stop_verb

SETTLED = Ignore("That is already settled.")
UNANSWERED = (QuestionState.UNSENT, QuestionState.OPEN)


def addresses_bot(message: Message) -> bool:
    return (message.mentions_bot or message.place.direct) and not message.from_bot


def needs_rights(event: Event, state: ThreadState) -> bool:
    """Whether the decision depends on who the author is, which takes a call to the platform to learn."""
    message = event.message
    if event.kind not in (EventKind.MESSAGE, EventKind.PRESS) or message.from_bot:
        return False
    if message.mentions_bot and any(
        turn.author != event.author and turn.question and turn.question.state in UNANSWERED
        for turn in state.turns
    ):
        return True
    if event.kind is EventKind.PRESS:
        return message.button.startswith("stop:")
    return bool(stop_verb(message)) or command_of(message)[0] in ("stop", "mute")


def decide(event: Event, state: ThreadState, rights: Rights) -> Decision:
    match event.kind:
        case EventKind.MESSAGE:
            return _decide_message(event, state, rights)
        case EventKind.PRESS:
            return _decide_press(event, state, rights)
        case EventKind.TICK:
            schedule = schedules.id_of(event.message)
            runs = [turn for turn in state.unfinished if turn.kind is TurnKind.SCHEDULE]
            if any(schedules.id_of(run.message) == schedule for run in runs):
                return Ignore()
            return StartTurn(TurnKind.SCHEDULE, "schedule")
        case EventKind.CHANNEL:
            # An edit that adds a mention makes a message new again, and it keeps its kind.
            return StartTurn(TurnKind.REQUEST, "asked" if event.message.mentions_bot else "channel")
        case EventKind.ALERT:
            return StartTurn(TurnKind.REQUEST, "alert")
        case EventKind.STORM:
            return StartTurn(TurnKind.COMMAND, "alert")
        case EventKind.EDIT:
            return ApplyEdit()
        case EventKind.DELETION:
            deleted = key_of(event.message)
            if turns := [turn for turn in state.unfinished if turn.request == deleted]:
                return StopTurns(turns, Stop.DELETED)
            return DropFromContext(deleted)


def _decide_message(event: Event, state: ThreadState, rights: Rights) -> Decision:
    message = event.message
    if message.from_bot:
        return KeepAsContext()
    word, _ = command_of(message)
    unfinished = state.unfinished
    own = [turn for turn in state.turns if turn.author == event.author]
    aside = message.mentions_others and not addresses_bot(message)
    if word == "stop" or (not aside and replies.says_stop(message, own)):
        earlier = [turn for turn in unfinished if turn.sent_at <= message.sent_at]
        if turns := _stoppable(earlier, event.author, rights):
            return StopTurns(turns)

    if word != "stop" and not message.soul and (decision := replies.as_reply(message, word, aside, own)):
        return decision
    if word == "mute" and rights.allowed:
        return StartTurn(TurnKind.COMMAND, mutes=True)

    # The person last answered needs no mention, nor does one whose request is still open.
    partners = {state.thread.partner, *(turn.author for turn in unfinished if turn.cause != "alert")}
    follows_up = event.author in partners and not aside and state.thread.listens_at(message.sent_at)
    if not (addresses_bot(message) or follows_up):
        return KeepAsContext()
    if word == "retry":
        if turns := [turn for turn in own if _can_retry(turn) and not turn.superseded]:
            return Retry(turns[-1])
    elif word:
        return StartTurn(TurnKind.COMMAND)
    if not message.soul and (turn := _steered_by(message, own)):
        return Steer(turn)
    if turn := replies.answered_by_teammate(event, state, rights):
        return Reply(turn)
    return StartTurn(TurnKind.REQUEST, "asked" if addresses_bot(message) else "follow-up")


def _decide_press(event: Event, state: ThreadState, rights: Rights) -> Decision:
    press = buttons.parse(event.message.button)
    if not press or not (turn := state.turn(press.turn)):
        return SETTLED
    if press.action == "stop":
        if not turn.active and turn.state is not TurnState.WAITING:
            return SETTLED
        behind = [
            t for t in state.turns if t.state is TurnState.QUEUED and t.author == turn.author and t != turn
        ]
        turns = _stoppable([turn, *behind], event.author, rights)
        return StopTurns(turns) if turns else Ignore("Only the person who asked, or an admin, can stop this.")
    if press.action == "retry":
        if turn.author != event.author:
            return Ignore("Only the person who asked can retry this.")
        # The press can arrive before the runner has recorded the post.
        return Retry(turn) if _can_retry(turn) or turn.state is TurnState.SENDING else SETTLED

    asked = turn.question
    if not asked or asked.round != press.round or asked.state not in UNANSWERED or turn.stop:
        return SETTLED
    if approvers := asked.question.approvers:
        if turn.author == event.author or not rights.allowed or rights.names.isdisjoint(approvers):
            return Ignore("Only one of the approvers, other than the person who asked, can answer this.")
    elif turn.author != event.author:
        is_open = replies.is_open_to_teammates(asked.question)
        how = " To answer for them, mention me with your reply." if is_open else ""
        return Ignore(f"Only the person who asked can answer this.{how}")
    if asked.has_expired(event.message.sent_at):
        return Ignore("That has expired. Please ask again.")
    if press.index is None:
        return Reply(turn, event.message.text)
    options = asked.question.options
    return Reply(turn, options[press.index]) if press.index < len(options) else SETTLED


def _stoppable(turns: Sequence[TurnRecord], author: str, rights: Rights) -> list[TurnRecord]:
    """Return the author's own turns or, for an admin who has none, those that have started."""
    turns = [turn for turn in turns if turn.kind is not TurnKind.COMMAND]
    # A reminder that waits behind the turn that is stopped would be lost unseen.
    turns = [turn for turn in turns if turn.started_at or not _is_reminder(turn)]
    own = [turn for turn in turns if turn.author == author]
    if own or not rights.admin:
        return own
    return [turn for turn in turns if turn.started_at]


def _is_reminder(turn: TurnRecord) -> bool:
    return turn.kind is TurnKind.SCHEDULE and schedules.is_reminder(turn.message)


def _can_retry(turn: TurnRecord) -> bool:
    return turn.state is TurnState.FAILED or (turn.state is TurnState.DELAYED and not turn.stop)


def _steered_by(message: Message, own: Sequence[TurnRecord]) -> TurnRecord | None:
    """Return the author's latest request that can still take this in. Nothing joins a request across `new`."""
    for turn in reversed(own):
        if turn.kind is TurnKind.COMMAND and command_of(turn.message)[0] == "new":
            return None
        if turn.kind is not TurnKind.REQUEST or turn.stop or turn.cause == "alert":
            continue
        if turn.active and (turn.started_at or turn.sent_at <= message.sent_at):
            return turn
        asked = turn.question
        if turn.state is TurnState.WAITING and asked and message.sent_at < (asked.shown_at or 0):
            return turn
    return None
