"""`threadcrew threads`."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any

import click

from bot.cli.options import ROWS, day, json_option, period
from bot.cli.output import Safe, iso, moment, named, print_json, table
from bot.cli.storage import on_database

if TYPE_CHECKING:
    from bot.database.interface import Database
    from bot.platforms.interface import Place
    from bot.settings import Settings
    from bot.store.names import Names
    from bot.store.thread_search import ThreadSummary

_WORD = re.compile(r'["“]([^"”]+)["”]|(\S+)')


@click.group(invoke_without_command=True)
@click.option("--since", type=day, help="With a turn on or after this day: 2026-03-01, yesterday, 7d.")
@click.option("--until", type=day, help="With a turn on or before this day.")
@click.option("--person", "people", multiple=True, metavar="ID|NAME", help="With a turn of this person.")
@click.option("--channel", "channels", multiple=True, metavar="ID|NAME", help="In this channel, or `dm`.")
@click.option("--outcome", "outcomes", multiple=True, help="With a turn that ended so, such as failed.")
@click.option(
    "--words", "--search", multiple=True, help="With all these words in its messages, steps or answers."
)
@click.option("--limit", default=30, show_default=True, type=ROWS, help="How many to list.")
@json_option
@click.pass_context
def threads(
    context: click.Context,
    since: datetime | None,
    until: datetime | None,
    people: tuple[str, ...],
    channels: tuple[str, ...],
    outcomes: tuple[str, ...],
    words: tuple[str, ...],
    limit: int,
    as_json: bool,
) -> None:
    """List the latest threads."""
    start, end = period(since, until)

    async def listing(database: "Database", _settings: "Settings") -> None:
        from bot.cli.name_search import channels_named, people_named
        from bot.store.names import Names
        from bot.store.thread_search import ThreadFilter, find_threads

        names = await Names.read(database)
        wanted = ThreadFilter(
            start,
            end,
            people=await people_named(database, people, names) if people else (),
            channels=await channels_named(database, channels, names) if channels else (),
            outcomes=_outcomes(outcomes),
            words=[phrase or word for text in words for phrase, word in _WORD.findall(text)],
        )
        found = await find_threads(database, wanted, limit + 1)
        if as_json:
            print_json([_summary_json(summary, names) for summary in found[:limit]])
        elif found:
            click.echo(_listing(found[:limit], names))
        else:
            click.echo("No thread fits." if any(vars(wanted).values()) else "No threads yet.")
        if len(found) > limit:
            click.echo("There are older ones. --limit lists more.", err=as_json)

    if not context.invoked_subcommand:
        on_database(listing)


def _outcomes(given: Sequence[str]) -> set[str]:
    from bot.store.turns import Ending, TurnState

    known = [*Ending, TurnState.QUEUED, TurnState.RUNNING, TurnState.DELAYED, TurnState.SENDING]
    outcomes = {word.strip().casefold() for words in given for word in words.split(",")}
    if unknown := outcomes.difference(known):
        raise click.BadParameter(f"{min(unknown)!r} is not one of {', '.join(known)}", param_hint="--outcome")
    # To whoever asked, a fault of the runtime's own is a failure like any other.
    return outcomes | {Ending.BROKE.value} if Ending.FAILED in outcomes else outcomes


def place_json(place: "Place", names: "Names") -> dict[str, Any]:
    from bot.cli.name_search import channel_name

    return {"place": place.key, "channel": {"id": place.channel_key, "name": channel_name(place, names)}}


def _listing(found: Sequence["ThreadSummary"], names: "Names") -> str:
    """Scripts read the first four columns and the last by their position."""
    from bot.cli.name_search import channel_name
    from bot.store.reports import ID_LENGTH

    safe = Safe()
    rows = [
        [
            summary.thread.key[:ID_LENGTH],
            moment(summary.active_at),
            str(summary.turns),
            safe(summary.thread.place.key),
            safe(channel_name(summary.thread.place, names), 80) or "-",
            safe(named(names.of(summary.opened_by), summary.opened_by)) or "-",
            summary.outcome or "-",
            safe(summary.opening, 50),
        ]
        for summary in found
    ]
    head = ["ID", "Active (UTC)", ">Turns", "Place", "Channel", "Person", "Outcome", "Began with"]
    return table(head, rows)


def _summary_json(summary: "ThreadSummary", names: "Names") -> dict[str, Any]:
    from bot.store.reports import ID_LENGTH

    return {
        "id": summary.thread.key[:ID_LENGTH],
        "active_at": iso(summary.active_at),
        "turns": summary.turns,
        "outcome": summary.outcome,
        "person": {"id": summary.opened_by, "name": names.of(summary.opened_by)},
        **place_json(summary.thread.place, names),
        "began_with": summary.opening,
    }


@threads.command()
@click.argument("name", metavar="ID")
@json_option
@click.pass_context
def show(context: click.Context, name: str, as_json: bool) -> None:
    """Print a thread turn by turn: who asked, each step, the answer, and what it cost.

    ID is a thread's or a turn's id, or a link to a message in the thread.
    """
    as_json = as_json or bool(context.parent and context.parent.params["as_json"])

    async def showing(database: "Database", _settings: "Settings") -> None:
        from bot.cli.name_search import channel_name
        from bot.cli.trace_view import trace_json, trace_text
        from bot.store.names import Names
        from bot.store.reports import ID_LENGTH, thread_named
        from bot.store.traces import read_traces

        safe, thread = Safe(), await thread_named(database, name)
        names, traces = await Names.read(database), await read_traces(database, thread.key)
        if as_json:
            turns = list(map(trace_json, traces))
            print_json({"id": thread.key[:ID_LENGTH], **place_json(thread.place, names), "turns": turns})
            return
        click.echo(safe(thread.place.key))
        if channel := channel_name(thread.place, names):
            click.echo(safe(channel))
        for trace in traces:
            click.echo(f"\n{trace_text(trace, safe)}")

    on_database(showing)
