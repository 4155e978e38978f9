"""What an alert channel is told when its alerts are not looked at. Each reason is given once, not under every alert."""

import time
from dataclasses import replace

from bot.database.interface import Queries
from bot.store import alerts
from bot.store.budget import Spend
from bot.store.turns import Ending, TurnRecord
from bot.turns.exit import Result

ON_REQUEST = "Mention me under one that you want looked at."


def storm(per_hour: int) -> Result:
    rate = f"I look at up to {per_hour} an hour here, and {alerts.DAY_IN_HOURS * per_hour} a day"
    return Result(Ending.SKIPPED, f"I am skipping this alert, and some that follow: {rate}. {ON_REQUEST}")


async def refused(database: Queries, turn: TurnRecord, refusal: str) -> Result:
    text = f"I am skipping the alerts here. I work on them for this channel's `owner`, who is refused: “{refusal}”"
    return await _once_a_day(database, turn, refusal, Result(Ending.REFUSED, text))


async def over_budget(database: Queries, turn: TurnRecord, used_up: Spend, timezone: str) -> Result:
    title = used_up.title.replace("your", "their owner's")
    reason = f"the budget for {title} is used up: {used_up.reached}"
    text = f"I am skipping the alerts here for now, because {reason}. {used_up.resets(timezone)}"
    return await _once_a_day(database, turn, used_up.setting, Result(Ending.SKIPPED, text))


async def _once_a_day(database: Queries, turn: TurnRecord, reason: str, result: Result) -> Result:
    is_first = await alerts.claim_notice(database, turn.message, reason, time.time())
    return result if is_first else replace(result, text="")
