"""What a scheduled turn's result means for its schedule.

A reminder is delivered however its turn ends. A series that cannot succeed does not spend and post at every tick.
"""

from bot.database.interface import Queries
from bot.render.plain import literal
from bot.store import lines, schedules
from bot.store.budget import TURN, Spend
from bot.store.schedules import Pause, Schedule
from bot.store.turns import Ending, TurnKind, TurnRecord
from bot.turns.exit import RETRYABLE, Result

MOST_FAILURES = 3


async def schedule_of(database: Queries, turn: TurnRecord) -> Schedule | None:
    if turn.kind is not TurnKind.SCHEDULE:
        return None
    if schedules.is_reminder(turn.message):
        return Schedule.from_reminder_tick(turn.message)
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
    if schedule.is_reminder:
        return Result(Ending.FAILED, f"I can do no more than remind you, because {reason}.")
    resets = used_up.resets(schedule.timezone)
    text = f"Schedule `{schedule.id}` is paused, because {reason}. {resets} The schedule goes on then."
    pause = schedules.set_health(schedule.id, Pause.OVER_BUDGET, schedule.failures)
    return Result(Ending.SKIPPED, text, changes=[pause])


def record(schedule: Schedule, result: Result, used_up: Spend | None) -> None:
    """Add to a run's result what it means for its schedule."""
    if result.ending is Ending.SILENT:
        result.changes.append(schedules.set_health(schedule.id, None))
    if result.ending not in (Ending.ANSWERED, Ending.ASKED, *RETRYABLE):
        return
    if schedule.is_reminder:
        _remind(schedule, result)
    elif result.text:
        _count_failures(schedule, result, used_up)


def tidy(turn: TurnRecord, result: Result) -> None:
    """Take a silent run's request out of the conversation, which would otherwise grow with every tick."""
    if turn.kind is TurnKind.SCHEDULE and result.ending is Ending.SILENT:
        result.changes.append(lines.remove(turn.key))


def _remind(reminder: Schedule, result: Result) -> None:
    """The post names what the person wanted to be reminded of, whatever the model made of it."""
    # An apology with no text means that posting itself is what failed.
    if result.ending is Ending.BROKE and not result.text:
        return
    result.notifies = True
    request = reminder.message.text
    if result.ending is not Ending.ANSWERED or request.rstrip(".!").casefold() not in result.text.casefold():
        result.text = f"⏰ **Reminder:** {literal(request)}\n\n{result.text.strip()}"


def _count_failures(schedule: Schedule, result: Result, used_up: Spend | None) -> None:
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
