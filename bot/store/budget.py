"""What each model call cost, and the caps that are checked before the next. Days and months are UTC."""

import time
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from agents.seam import OverBudget, Usage
from bot import metrics
from bot.database.interface import Queries, digest, marks
from bot.settings import Settings

TURN = "TURN"


@dataclass(frozen=True)
class Spend:
    """A running total and its caps. A cap of 0 is none."""

    title: str
    setting: str
    most_tokens: int
    most_dollars: float
    resets_at: datetime | None = None
    """None for a turn's, which ends with the turn."""
    tokens: int = 0
    dollars: float = 0
    estimated: bool = False
    """Some of the dollars come from a price list."""

    @property
    def reached(self) -> str | None:
        if 0 < self.most_tokens <= self.tokens:
            return f"{self.most_tokens:,} tokens (`THREADCREW_{self.setting}_TOKENS`)"
        if 0 < self.most_dollars <= self.dollars:
            estimate = ", by an estimate" if self.estimated else ""
            return f"${self.most_dollars:,.2f} (`THREADCREW_{self.setting}_DOLLARS`){estimate}"
        return None

    def resets(self, timezone: str) -> str:
        """Say when the total starts again from nothing, by a person's own clock."""
        if not self.resets_at:
            return "Each request has a budget of its own, so ask for the rest in a new message."
        return f"It resets {describe_reset(self.resets_at, datetime.now(UTC), timezone)}."


def describe_reset(reset: datetime, now: datetime, timezone: str) -> str:
    try:
        zone = ZoneInfo(timezone)
    except (ZoneInfoNotFoundError, ValueError):
        zone = ZoneInfo("UTC")
    local = reset.astimezone(zone)
    days = (local.date() - now.astimezone(zone).date()).days
    day = {0: "today", 1: "tomorrow"}.get(days, f"on {local.day} {local:%B}")
    minutes = max(round((reset - now).total_seconds() / 60), 1)
    if minutes < 60:
        count, unit = minutes, "minute"
    elif minutes < 48 * 60:
        count, unit = round(minutes / 60), "hour"
    else:
        count, unit = round(minutes / (24 * 60)), "day"
    wait = f"{count} {unit}" if count == 1 else f"{count} {unit}s"
    return f"in about {wait}, at {local:%H:%M} {day} ({zone.key.replace('_', ' ')})"


@dataclass(frozen=True)
class StoredBudget:
    database: Queries
    settings: Settings
    turn: str
    person: str
    channel: str
    timezone: str = ""
    """The person's. Empty for the operator's."""

    def _caps(self) -> dict[str, Spend]:
        """Return each cap under the key of its running total, the one that resets soonest first."""
        today = datetime.fromtimestamp(time.time(), UTC).replace(hour=0, minute=0, second=0, microsecond=0)
        tomorrow = today + timedelta(days=1)
        next_month = (today.replace(day=1) + timedelta(days=32)).replace(day=1)
        day, caps = f"{today:%Y-%m-%d}", self.settings
        return {
            digest(self.turn): Spend("this turn", TURN, caps.turn_tokens, caps.turn_dollars),
            digest(self.person, day): Spend(
                "your day", "PERSON_DAY", caps.person_day_tokens, caps.person_day_dollars, tomorrow
            ),
            digest(self.channel, day): Spend(
                "this channel's day",
                "CHANNEL_DAY",
                caps.channel_day_tokens,
                caps.channel_day_dollars,
                tomorrow,
            ),
            digest(day[:7]): Spend("the month", "MONTH", caps.month_tokens, caps.month_dollars, next_month),
        }

    async def totals(self) -> list[Spend]:
        totals = self._caps()
        sql = f"SELECT * FROM crew_totals WHERE key IN ({marks([*totals])})"
        for row in await self.database.rows(sql, *totals):
            cap = totals[row["key"]]
            totals[row["key"]] = replace(
                cap, tokens=row["tokens"], dollars=row["cost"], estimated=row["estimates"] > 0
            )
        return list(totals.values())

    async def used_up(self) -> Spend | None:
        """Of several, return the one that keeps the person waiting longest."""
        reached = [spend for spend in await self.totals() if spend.reached]
        return max(
            reached, key=lambda spend: spend.resets_at.timestamp() if spend.resets_at else 0, default=None
        )

    async def check(self) -> None:
        if spend := await self.used_up():
            resets = spend.resets(self.timezone or self.settings.timezone.key)
            raise OverBudget(
                f"I stopped because the budget for {spend.title} is used up: {spend.reached}. {resets}"
            )

    async def spend(self, usage: Usage) -> None:
        now = time.time()
        tokens = usage.input_tokens + usage.output_tokens
        metrics.TOKENS.labels(usage.soul, usage.model).inc(tokens)
        metrics.DOLLARS.labels(usage.soul, usage.model).inc(usage.cost or 0)
        call = (now, self.turn, self.person, self.channel, usage.soul, usage.model)
        amounts = (usage.input_tokens, usage.output_tokens, usage.cost, int(usage.estimated))
        # In the order of their keys, so that two workers cannot deadlock on the rows.
        totals = [(key, tokens, usage.cost or 0.0, now, int(usage.estimated)) for key in sorted(self._caps())]
        await self.database.run(
            ("INSERT INTO crew_usage VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", *call, *amounts),
            (
                f"INSERT INTO crew_totals VALUES {', '.join(f'({marks(total)})' for total in totals)} "
                "ON CONFLICT (key) DO UPDATE SET tokens = crew_totals.tokens + excluded.tokens, "
                "cost = crew_totals.cost + excluded.cost, estimates = crew_totals.estimates + excluded.estimates",
                *(value for total in totals for value in total),
            ),
        )
