"""`threadcrew usage`. Times are UTC, as the caps' days are."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

import click

from bot.cli.options import DAY_SECONDS, ROWS, day, json_option, period, today
from bot.cli.output import Safe, iso, named, print_json, table
from bot.cli.storage import on_database

if TYPE_CHECKING:
    from bot.database.interface import Database
    from bot.settings import Settings
    from bot.store.budget import Spend
    from bot.store.names import Names
    from bot.store.reports import Grouping, Spent

GROUPINGS: tuple["Grouping", ...] = ("soul", "model", "person", "channel", "turn")
NAMED = ("person", "channel")


@dataclass(frozen=True)
class CapUse:
    """A cap, and the person or channel that is nearest to it today."""

    spend: "Spend"
    by: str = ""


@click.command()
@click.option("--since", type=day, help="The first day.  [default: the first of the month]")
@click.option("--until", type=day, help="The last day.  [default: today]")
@click.option(
    "--by", multiple=True, type=click.Choice(GROUPINGS, case_sensitive=False), help="Only this table."
)
@click.option("--limit", default=10, show_default=True, type=ROWS, help="Rows in each table.")
@json_option
def usage(
    since: datetime | None, until: datetime | None, by: tuple["Grouping", ...], limit: int, as_json: bool
) -> None:
    """Show tokens and cost, and the caps."""
    last = until or today()
    first = since or last.replace(day=1)
    start, end = period(first, last)
    assert start is not None and end is not None

    async def reporting(database: "Database", settings: "Settings") -> None:
        from bot.cli.trace_view import spent_json, summed
        from bot.store.names import Names
        from bot.store.reports import spent_by, total_spent

        total, names = await total_spent(database, start, end), await Names.read(database)
        rankings = {grouping: await spent_by(database, grouping, start, end) for grouping in by or GROUPINGS}
        caps = await _caps(database, settings, today().replace(tzinfo=UTC).timestamp())
        if as_json:
            days = {"since": f"{first:%Y-%m-%d}", "until": f"{last:%Y-%m-%d}"}
            tables = {"by": _rankings_json(rankings, names, limit), "caps": _caps_json(caps, names)}
            print_json({**days, "total": spent_json(total), **tables})
            return
        click.echo(f"{first:%Y-%m-%d} to {last:%Y-%m-%d} (UTC): {summed(total)}")
        for grouping, found in rankings.items() if total.calls else ():
            click.echo(f"\n{_ranking(grouping, found, names, limit)}")
        if not by:
            click.echo(f"\n{_caps_table(caps, names)}")
        if total.priced < total.calls:
            click.echo(
                "\nA call with no cost given and no known price counts only towards the caps on tokens."
            )

    on_database(reporting)


def _ranking(grouping: str, found: Sequence["Spent"], names: "Names", limit: int) -> str:
    """Names come last, since they hold spaces and scripts read the other columns by their position."""
    from bot.cli.trace_view import cost

    safe, has_names = Safe(), grouping in NAMED
    rows = [
        [
            safe(spent.name),
            *(f"{count:,}" for count in (spent.calls, spent.input_tokens, spent.output_tokens)),
            cost(spent),
            *([safe(names.of(spent.name), 80)] if has_names else []),
        ]
        for spent in found[:limit]
    ]
    more = f"\nand {len(found) - limit:,} more" if len(found) > limit else ""
    head = [grouping.title(), ">Calls", ">Tokens in", ">Tokens out", "Cost", *(["Name"] if has_names else [])]
    return table(head, rows) + more


def _rankings_json(rankings: Mapping["Grouping", Sequence["Spent"]], names: "Names", limit: int) -> Any:
    from bot.cli.trace_view import spent_json

    def row(grouping: str, spent: "Spent") -> dict[str, Any]:
        if grouping == "turn":
            turn, _, thread = spent.name.partition(" in thread ")
            return {"id": turn, "thread": thread or None, **spent_json(spent)}
        name = {"name": names.of(spent.name)} if grouping in NAMED else {}
        return {"id": spent.name, **name, **spent_json(spent)}

    return {
        grouping: [row(grouping, spent) for spent in found[:limit]] for grouping, found in rankings.items()
    }


async def _caps(database: "Database", settings: "Settings", midnight: float) -> list[CapUse]:
    from bot.store.budget import StoredBudget
    from bot.store.reports import FORGOTTEN, spent_by

    async def nearest(grouping: "Grouping", most_tokens: int, most_dollars: float) -> str:
        def share(spent: "Spent") -> float:
            tokens = (spent.input_tokens + spent.output_tokens) / most_tokens if most_tokens else 0
            return max(tokens, spent.dollars / most_dollars if most_dollars else 0)

        found = await spent_by(database, grouping, midnight, midnight + DAY_SECONDS)
        spenders = [spent for spent in found if spent.name != FORGOTTEN]
        return max(spenders, key=share).name if spenders else ""

    person = await nearest("person", settings.person_day_tokens, settings.person_day_dollars)
    channel = await nearest("channel", settings.channel_day_tokens, settings.channel_day_dollars)
    totals = await StoredBudget(database, settings, "", person, channel).totals()
    users = {"PERSON_DAY": person, "CHANNEL_DAY": channel}
    return [CapUse(spend, users.get(spend.setting, "")) for spend in totals]


def _so_far(use: CapUse, names: "Names") -> str:
    from bot.cli.trace_view import dollars

    spend = use.spend
    if not use.by and spend.setting != "MONTH":
        return ""
    amount = f"{spend.tokens:,} tokens, {dollars(spend.dollars, spend.estimated)}"
    if use.by:
        amount += f" today by {Safe()(named(names.of(use.by), use.by))}"
    return f"{amount}: used up" if spend.reached else amount


def _caps_table(caps: Sequence[CapUse], names: "Names") -> str:
    rows = [
        [
            f"THREADCREW_{use.spend.setting}_TOKENS, _DOLLARS",
            f"{use.spend.most_tokens:,}" if use.spend.most_tokens else "none",
            f"${use.spend.most_dollars:,.2f}" if use.spend.most_dollars else "none",
            _so_far(use, names),
        ]
        for use in caps
    ]
    return table(["Cap", ">TOKENS", ">DOLLARS", "Nearest to it now"], rows)


def _caps_json(caps: Sequence[CapUse], names: "Names") -> Any:
    return {
        use.spend.setting.lower(): {
            "tokens": use.spend.most_tokens or None,
            "dollars": use.spend.most_dollars or None,
            "resets_at": iso(use.spend.resets_at.timestamp()) if use.spend.resets_at else None,
            "nearest": {"id": use.by, "name": names.of(use.by)} if use.by else None,
            "used_tokens": use.spend.tokens,
            "used_dollars": round(use.spend.dollars, 8),
            "used_up": bool(use.spend.reached),
        }
        for use in caps
    }
