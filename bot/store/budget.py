"""What each model call cost, and the caps that are checked before the next. Days and months are UTC."""

import time
from dataclasses import dataclass

from agents.seam import OverBudget, Usage
from bot import metrics
from bot.database.interface import Database, digest, marks
from bot.settings import Settings


@dataclass(frozen=True)
class Spend:
    """A running total and its caps. A cap of 0 is none."""

    title: str
    setting: str
    most_tokens: int
    most_dollars: float
    tokens: int
    dollars: float

    @property
    def reached(self) -> str | None:
        if 0 < self.most_tokens <= self.tokens:
            return f"{self.most_tokens:,} tokens (`THREADCREW_{self.setting}_TOKENS`)"
        if 0 < self.most_dollars <= self.dollars:
            return f"${self.most_dollars:,.2f} (`THREADCREW_{self.setting}_DOLLARS`)"
        return None


@dataclass(frozen=True)
class StoredBudget:
    database: Database
    settings: Settings
    turn: str
    person: str
    channel: str

    def _scopes(self) -> dict[str, tuple[str, str, int, float]]:
        day, s = time.strftime("%Y-%m-%d", time.gmtime()), self.settings
        return {
            digest(self.turn): ("this turn", "TURN", s.turn_tokens, s.turn_dollars),
            digest(self.person, day): ("your day", "PERSON_DAY", s.person_day_tokens, s.person_day_dollars),
            digest(self.channel, day): (
                "this channel's day",
                "CHANNEL_DAY",
                s.channel_day_tokens,
                s.channel_day_dollars,
            ),
            digest(day[:7]): ("the month", "MONTH", s.month_tokens, s.month_dollars),
        }

    async def totals(self) -> list[Spend]:
        scopes = self._scopes()
        rows = await self.database.rows(
            f"SELECT * FROM crew_totals WHERE key IN ({marks([*scopes])})", *scopes
        )
        spent = {row["key"]: (row["tokens"], row["cost"]) for row in rows}
        return [Spend(*scope, *spent.get(key, (0, 0.0))) for key, scope in scopes.items()]

    async def check(self) -> None:
        for spend in await self.totals():
            if spend.reached:
                raise OverBudget(
                    f"I stopped because the budget for {spend.title} is used up: {spend.reached}."
                )

    async def spend(self, usage: Usage) -> None:
        now, tokens = time.time(), usage.input_tokens + usage.output_tokens
        metrics.TOKENS.labels(usage.soul, usage.model).inc(tokens)
        metrics.DOLLARS.labels(usage.soul, usage.model).inc(usage.cost or 0)
        # In the order of their keys, so that two workers cannot deadlock on the rows.
        totals = [(key, tokens, usage.cost or 0.0, now) for key in sorted(self._scopes())]
        await self.database.run(
            (
                "INSERT INTO crew_usage VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                *(now, self.turn, self.person, self.channel, usage.soul, usage.model),
                *(usage.input_tokens, usage.output_tokens, usage.cost),
            ),
            (
                f"INSERT INTO crew_totals VALUES {', '.join(['(?, ?, ?, ?)'] * len(totals))} ON CONFLICT (key) "
                "DO UPDATE SET tokens = crew_totals.tokens + excluded.tokens, cost = crew_totals.cost + excluded.cost",
                *(value for total in totals for value in total),
            ),
        )
