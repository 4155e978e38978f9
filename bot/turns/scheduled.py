"""Keeps a schedule that cannot succeed from spending and posting at every tick."""

from bot.database.interface import Queries
from bot.store import schedules
from bot.store.budget import TURN, Spend
from bot.store.schedules import Pause, Schedule
from bot.store.turns import Ending, TurnKind, TurnRecord
from bot.turns.exit import RETRYABLE, Result

MOST_FAILURES = 3


async def schedule_of(database: Queries, turn: TurnRecord) -> Schedule | None:
    if turn.kind is not TurnKind.SCHEDULE:
        return None
    return await schedules.find(database, schedules.id_of(turn.message))


def end(schedule: Schedule, refusal: str) -> Result:
    return Result(
        Ending.REFUSED, f"{refusal} I ended your schedule.", changes=[schedules.remove(schedule.id)]
    )


def skip(schedule: Schedule, turn: TurnRecord, used_up: Spend) -> Result:
    """Of the ticks that a budget prevents, only the first is mentioned. A retry is always answered."""
    if schedule.paused is Pause.OVER_BUDGET and turn.request == turn.key:
        return Result(Ending.SKIPPED)
    reason = f"the budget for {used_up.title} is used up: {used_up.reached}"
    text = f"Schedule `{schedule.id}` is paused, because {reason}. It goes on when that resets."
    pause = schedules.set_health(schedule.id, Pause.OVER_BUDGET, schedule.failures)
    return Result(Ending.SKIPPED, text, changes=[pause])


def record(schedule: Schedule, result: Result, used_up: Spend | None) -> None:
    """Add to a run's result what it means for its schedule."""
    if result.ending not in (Ending.ANSWERED, Ending.ASKED, *RETRYABLE) or not result.text:
        return
    pause, failures = None, 0
    if result.ending in RETRYABLE:
        failures = schedule.failures + 1
        if used_up and used_up.setting != TURN:
            pause = Pause.OVER_BUDGET
            result.text += f"\n\nSchedule `{schedule.id}` is paused until that resets."
        elif used_up or failures >= MOST_FAILURES:
            pause = Pause.FAILING
            result.text += f"\n\nSchedule `{schedule.id}` is paused until a retry succeeds."
    result.changes.append(schedules.set_health(schedule.id, pause, failures))
