"""`threadcrew threads` and `threadcrew usage`. Times are UTC, as the caps' days are."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

import click

from bot.cli.output import Safe, counted, moment, table
from bot.cli.storage import on_database

if TYPE_CHECKING:
    from bot.database.interface import Database
    from bot.settings import Settings
    from bot.store.budget import Spend
    from bot.store.reports import Grouping, Spent, TurnReport

GROUPINGS: tuple["Grouping", ...] = ("soul", "model", "person", "channel", "turn")
DAY = click.DateTime(["%Y-%m-%d"])
ROWS = click.IntRange(1, 1_000_000)


@click.group(invoke_without_command=True)
@click.option("--limit", default=30, show_default=True, type=ROWS, help="How many to list.")
@click.pass_context
def threads(context: click.Context, limit: int) -> None:
    """List the latest threads."""

    async def listing(database: "Database", _settings: "Settings") -> None:
        from bot.store.reports import ID_LENGTH, latest_threads

        safe, found = Safe(), await latest_threads(database, limit + 1)
        rows = [
            [
                t.thread.key[:ID_LENGTH],
                moment(t.active_at),
                str(t.turns),
                safe(t.thread.place.key),
                safe(t.opening, 50),
            ]
            for t in found[:limit]
        ]
        click.echo(
            table(["ID", "Active (UTC)", ">Turns", "Place", "Began with"], rows)
            if rows
            else "No threads yet."
        )
        if len(found) > limit:
            click.echo("There are older ones. --limit lists more.")

    if not context.invoked_subcommand:
        on_database(listing)


@threads.command()
@click.argument("name", metavar="ID")
def show(name: str) -> None:
    """Print a thread turn by turn: who asked, what ran, and what it cost."""

    async def showing(database: "Database", _settings: "Settings") -> None:
        from bot.store.reports import thread_named, turns_of

        safe, thread = Safe(), await thread_named(database, name)
        click.echo(safe(thread.place.key))
        for record in await turns_of(database, thread):
            click.echo("\n" + "\n  ".join(_described(record, safe)))

    on_database(showing)


def _described(record: "TurnReport", safe: Safe) -> Iterator[str]:
    turn = record.turn
    outcome = turn.ending if turn.state in ("done", "failed", "waiting") else turn.state
    took = f" in {turn.finished_at - turn.started_at:.1f} s" if turn.started_at and turn.finished_at else ""
    who = safe(f"{record.name[:80]} ({turn.author})" if record.name else turn.author)
    yield f"{moment(turn.message.sent_at)} UTC  {who}  {outcome or 'done'}{took}  turn {turn.key}"
    for text in (turn.message.text, *record.added):
        yield f"> {safe(text, 200)}"
    for step in record.steps:
        what = f"delegated to {step.soul}" if step.tool == "task" else f"{step.soul} used {step.tool}"
        yield safe(f"{what}, {step.seconds:.1f} s{'' if step.ok else ', failed'}")
    for spent in record.spent:
        yield f"{safe(spent.name)}: {_summed(spent)}"


def _dollars(amount: float, estimated: bool) -> str:
    return f"${amount:,.4f} (estimated)" if estimated else f"${amount:,.4f}"


def _cost(spent: "Spent") -> str:
    dollars = _dollars(spent.dollars, spent.estimated)
    if spent.priced == spent.calls:
        return dollars
    unpriced = counted(spent.calls - spent.priced, "call")
    return f"{dollars} and {unpriced} with no cost given" if spent.priced else "no cost given"


def _summed(spent: "Spent") -> str:
    tokens = f"{spent.input_tokens:,} tokens in, {spent.output_tokens:,} out"
    return f"{counted(spent.calls, 'model call')}, {tokens}, {_cost(spent)}"


@click.command()
@click.option("--since", type=DAY, help="The first day.  [default: the first of the month]")
@click.option("--until", type=DAY, help="The last day.  [default: today]")
@click.option(
    "--by", multiple=True, type=click.Choice(GROUPINGS, case_sensitive=False), help="Only this table."
)
@click.option("--limit", default=10, show_default=True, type=ROWS, help="Rows in each table.")
def usage(since: datetime | None, until: datetime | None, by: tuple["Grouping", ...], limit: int) -> None:
    """Show tokens and cost, and the caps."""
    last = (until or datetime.now(UTC)).replace(hour=0, minute=0, second=0, microsecond=0, tzinfo=UTC)
    first = since.replace(tzinfo=UTC) if since else last.replace(day=1)
    if first > last:
        raise click.BadParameter(f"it is after the last day, {last:%Y-%m-%d}", param_hint="--since")
    period = first.timestamp(), last.timestamp() + timedelta(days=1).total_seconds()

    async def reporting(database: "Database", settings: "Settings") -> None:
        from bot.store.reports import spent_by, total_spent

        total = await total_spent(database, *period)
        click.echo(f"{first:%Y-%m-%d} to {last:%Y-%m-%d} (UTC): {_summed(total)}")
        for grouping in (by or GROUPINGS) if total.calls else ():
            click.echo(f"\n{_ranking(grouping, await spent_by(database, grouping, *period), limit)}")
        if not by:
            click.echo(f"\n{await _caps(database, settings)}")
        if total.priced < total.calls:
            click.echo(
                "\nA call with no cost given and no known price counts only towards the caps on tokens."
            )

    on_database(reporting)


def _ranking(grouping: str, found: list["Spent"], limit: int) -> str:
    safe = Safe()
    rows = [
        [safe(s.name), f"{s.calls:,}", f"{s.input_tokens:,}", f"{s.output_tokens:,}", _cost(s)]
        for s in found[:limit]
    ]
    more = f"\nand {len(found) - limit:,} more" if len(found) > limit else ""
    return table([grouping.title(), ">Calls", ">Tokens in", ">Tokens out", "Cost"], rows) + more


def _month_so_far(month: "Spend") -> str:
    spent = f"{month.tokens:,} tokens, {_dollars(month.dollars, month.estimated)}"
    return f"{spent}: used up" if month.reached else spent


async def _caps(database: "Database", settings: "Settings") -> str:
    from bot.store.budget import StoredBudget

    caps = await StoredBudget(database, settings, "", "", "").totals()
    rows = [
        [
            f"THREADCREW_{cap.setting}_TOKENS, _DOLLARS",
            f"{cap.most_tokens:,}" if cap.most_tokens else "none",
            f"${cap.most_dollars:,.2f}" if cap.most_dollars else "none",
            _month_so_far(cap) if cap.setting == "MONTH" else "",
        ]
        for cap in caps
    ]
    return table(["Cap", ">TOKENS", ">DOLLARS", "This month"], rows)
