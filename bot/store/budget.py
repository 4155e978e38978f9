"""What each model call cost, and the caps that are checked before the next. Days and months are UTC."""

import time
from dataclasses import dataclass, replace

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


@dataclass(frozen=True)
class StoredBudget:
    database: Queries
    settings: Settings
    turn: str
    person: str
    channel: str

    def _caps(self) -> dict[str, Spend]:
        """Return each cap under the key of its running total."""
        day = time.strftime("%Y-%m-%d", time.gmtime())
        caps = self.settings
        return {
            digest(self.turn): Spend("this turn", TURN, caps.turn_tokens, caps.turn_dollars),
            digest(self.person, day): Spend(
                "your day", "PERSON_DAY", caps.person_day_tokens, caps.person_day_dollars
            ),
            digest(self.channel, day): Spend(
                "this channel's day", "CHANNEL_DAY", caps.channel_day_tokens, caps.channel_day_dollars
            ),
            digest(day[:7]): Spend("the month", "MONTH", caps.month_tokens, caps.month_dollars),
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
        return next((spend for spend in await self.totals() if spend.reached), None)

    async def check(self) -> None:
        if spend := await self.used_up():
            raise OverBudget(f"I stopped because the budget for {spend.title} is used up: {spend.reached}.")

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
