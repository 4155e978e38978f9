"""Keeps a schedule that cannot succeed from spending and posting at every tick."""

from bot.store import schedules
from bot.store.budget import TURN, Spend
from bot.store.schedules import Pause, Schedule
from bot.store.turns import Ending
from bot.turns.exit import Result

MOST_FAILURES = 3


def end(schedule: Schedule, refusal: str) -> Result:
    return Result(
        Ending.REFUSED, f"{refusal} I ended your schedule.", changes=[schedules.remove(schedule.id)]
    )


def skip(schedule: Schedule, used_up: Spend) -> Result:
    """Only the first run that a budget prevents is mentioned."""
    if schedule.paused is Pause.OVER_BUDGET:
        return Result(Ending.SKIPPED)
    reason = f"the budget for {used_up.title} is used up: {used_up.reached}"
    text = f"Schedule `{schedule.id}` is paused, because {reason}. It goes on when that resets."
    pause = schedules.set_health(schedule.id, Pause.OVER_BUDGET, schedule.failures)
    return Result(Ending.SKIPPED, text, changes=[pause])


def record(schedule: Schedule, result: Result, used_up: Spend | None) -> None:
    """Add to a run's result what it means for its schedule."""
    pause, failures = None, 0
    if result.ending is Ending.FAILED:
        failures = schedule.failures + 1
        if used_up and used_up.setting != TURN:
            pause = Pause.OVER_BUDGET
            result.text += f"\n\nSchedule `{schedule.id}` is paused until that resets."
        elif used_up or failures >= MOST_FAILURES:
            pause = Pause.FAILING
            result.text += f"\n\nSchedule `{schedule.id}` is paused until a retry succeeds."
    result.changes.append(schedules.set_health(schedule.id, pause, failures))
