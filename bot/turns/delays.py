"""Puts a turn off after a crash or during a model's outage, until it has been tried often or long enough."""

import logging
import time

from agents.seam import ModelUnavailable, Team
from bot.store import turns
from bot.store.claim import ThreadClaim
from bot.store.turns import TurnRecord, TurnState
from bot.turns import limits

log = logging.getLogger(__name__)


async def after_crash(claim: ThreadClaim, team: Team, turn: TurnRecord) -> bool:
    """Delay a turn whose process died. False if it has crashed too often at its present step."""
    checkpoint = await team.checkpoint(turn.conversation or "")
    crashes, strikes = turn.crashes, turn.strikes
    if checkpoint != turn.checkpoint:
        crashes, strikes = 1, min(strikes, 2)
    if strikes >= limits.MOST_STRIKES:
        log.error("the turn is set aside after %d crashes", crashes)
        return False
    counts = {"checkpoint": checkpoint, "crashes": crashes, "strikes": strikes}
    not_before = time.time() + limits.crash_delay(crashes, strikes)
    await claim.change(*turns.move(turn, TurnState.DELAYED, not_before=not_before, **counts))
    return True


async def during_outage(
    claim: ThreadClaim, team: Team, key: str, outage: ModelUnavailable, most_seconds: float
) -> bool:
    """Delay a turn until its model may be back. False if it has waited for long enough."""
    await claim.refresh()
    turn, now = claim.state.turn(key), time.time()
    if not turn:
        return True
    checkpoint = await team.checkpoint(turn.conversation or "")
    since = turn.outage_since if turn.outage_since and checkpoint == turn.checkpoint else now
    deadline = since + most_seconds
    if now + (outage.retry_after or 0) >= deadline:
        return False
    log.warning("the model is away, so the turn waits")
    not_before = min(now + limits.outage_delay(now - since, outage.retry_after), deadline)
    waiting = {"not_before": not_before, "outage_since": since, "checkpoint": checkpoint}
    await claim.change(
        *turns.move(turn, TurnState.DELAYED, worker=None, crashes=0, strikes=0, **waiting),
    )
    return True
