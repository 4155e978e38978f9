"""Which turn of a thread goes next, and when. Nothing here does any I/O."""

from bot.store.claim import ThreadState
from bot.store.turns import TurnKind, TurnRecord, TurnState


def next_turn(state: ThreadState, now: float) -> TurnRecord | None:
    """Return the turn to work on now. A delayed turn keeps its place, and only commands pass it."""
    turns = state.unfinished
    overdue = [t for t in turns if t.state is TurnState.SENDING]
    overdue += [t for t in turns if t.stop or (t.question and t.question.has_expired(now))]
    overdue += [t for t in turns if t.state is TurnState.RUNNING]
    if overdue:
        return overdue[0]
    ready = [turn for turn in turns if turn.active]
    if delayed := [turn for turn in ready if turn.state is TurnState.DELAYED]:
        if delayed[0].not_before <= now:
            return delayed[0]
        ready = [turn for turn in ready if turn.kind is TurnKind.COMMAND]
    return ready[0] if ready else None


def next_due(state: ThreadState) -> float | None:
    """Return when a thread that has nothing to do now will have something, unless an event comes first."""
    times = [turn.not_before for turn in state.turns if turn.state is TurnState.DELAYED][:1]
    times += [
        turn.question.expires_at
        for turn in state.turns
        if turn.state is TurnState.WAITING and turn.question and turn.question.expires_at is not None
    ]
    return min(times, default=None)
