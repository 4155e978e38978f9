"""`threadcrew feedback`."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from agents.evaluation import OWN_FOLDER
from agents.seam import SetupError
from bot.cli.options import ROWS, day, json_option, period
from bot.cli.output import Safe, counted, iso, moment, named, print_json, table
from bot.cli.storage import on_database

if TYPE_CHECKING:
    from bot.database.interface import Database
    from bot.settings import Settings
    from bot.store.feedback import Rate, RatedAnswer
    from bot.store.names import Names
    from bot.store.traces import TurnTrace

EVER = 0, float("inf")


@click.group(invoke_without_command=True)
@click.option("--since", type=day, help="Votes on or after this day.")
@click.option("--until", type=day, help="Votes on or before this day.")
@click.option("--bad", is_flag=True, help="List only the answers with a 👎.")
@click.option("--good", is_flag=True, help="List only the answers with a 👍.")
@click.option("--soul", help="List only the answers that this soul worked on.")
@click.option("--limit", default=10, show_default=True, type=ROWS, help="How many answers to list.")
@json_option
@click.pass_context
def feedback(
    context: click.Context,
    since: datetime | None,
    until: datetime | None,
    bad: bool,
    good: bool,
    soul: str | None,
    limit: int,
    as_json: bool,
) -> None:
    """List the answers that got a 👍 or 👎, with their traces, and the rates by soul."""
    start, end = period(since, until)

    def is_wanted(answer: "RatedAnswer") -> bool:
        fits_votes = good == bad or any(vote.good == good for vote in answer.votes)
        return fits_votes and (not soul or soul.strip().lower() in answer.souls)

    async def listing(database: "Database", _settings: "Settings") -> None:
        from bot.store.feedback import rated_answers, rates_by_soul
        from bot.store.names import Names
        from bot.store.traces import read_traces

        answers = await rated_answers(database, start or EVER[0], end or EVER[1])
        rates, names = rates_by_soul(answers), await Names.read(database)
        wanted = list(filter(is_wanted, answers))
        listed = [
            (answer, trace)
            for answer in wanted[:limit]
            for trace in await read_traces(database, answer.thread, answer.turn)
        ]
        if as_json:
            souls = [{"soul": r.soul, "good": r.good, "bad": r.bad, "rate": round(r.share, 4)} for r in rates]
            print_json({"souls": souls, "answers": [_answer_json(*each, names) for each in listed]})
        elif not answers:
            click.echo("No votes in that period." if since or until else "No answer has a 👍 or 👎 yet.")
        else:
            parts = [_answer_text(*each, names) for each in listed] or ["No answer fits."]
            if len(wanted) > limit:
                parts.append(f"There are {len(wanted) - limit:,} more. --limit lists them.")
            hint = "`threadcrew feedback export TURN` makes one of them a case for `threadcrew eval`."
            click.echo("\n\n".join([*parts, _rates_table(rates), hint]))

    if not context.invoked_subcommand:
        on_database(listing)


def _answer_text(answer: "RatedAnswer", trace: "TurnTrace", names: "Names") -> str:
    from bot.cli.trace_view import trace_text
    from bot.store.feedback import BAD, GOOD
    from bot.store.reports import ID_LENGTH

    safe = Safe()
    votes = [
        f"{GOOD if vote.good else BAD} {safe(named(names.of(vote.person), vote.person))}, {moment(vote.at)} UTC"
        for vote in answer.votes
    ]
    return "\n".join([*votes, trace_text(trace, safe), f"  in thread {answer.thread[:ID_LENGTH]}"])


def _answer_json(answer: "RatedAnswer", trace: "TurnTrace", names: "Names") -> dict[str, Any]:
    from bot.cli.trace_view import trace_json
    from bot.store.reports import ID_LENGTH

    votes = [
        {"good": vote.good, "at": iso(vote.at), "person": {"id": vote.person, "name": names.of(vote.person)}}
        for vote in answer.votes
    ]
    return {
        "thread": answer.thread[:ID_LENGTH],
        "souls": answer.souls,
        "votes": votes,
        "turn": trace_json(trace),
    }


def _rates_table(rates: Sequence["Rate"]) -> str:
    safe = Safe()
    rows = [[safe(rate.soul), f"{rate.good:,}", f"{rate.bad:,}", f"{rate.share:.0%}"] for rate in rates]
    return table(["Soul", ">Good", ">Bad", ">Rate"], rows)


@feedback.command()
@click.argument("name", metavar="TURN")
@click.option("--expect", multiple=True, metavar="TEXT", help="A word or figure that a good answer holds.")
@click.option("--reject", multiple=True, metavar="TEXT", help="One that it does not hold.")
@click.option(
    "--to",
    "folder",
    default=OWN_FOLDER,
    show_default=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder of your cases.",
)
def export(name: str, expect: tuple[str, ...], reject: tuple[str, ...], folder: Path) -> None:
    """Write a turn out as a case for `threadcrew eval`."""
    if not all(map(str.strip, (*expect, *reject))):
        raise click.UsageError("--expect and --reject each need a word or a figure.")

    async def exporting(database: "Database", _settings: "Settings") -> None:
        from agents.evaluation.own_cases import case_text
        from bot.cli.case_export import case_of
        from bot.store.feedback import rated_answers
        from bot.store.reports import ID_LENGTH, turn_named
        from bot.store.traces import read_traces

        thread, turn = await turn_named(database, name)
        [trace] = await read_traces(database, thread, turn)
        votes = [
            vote
            for answer in await rated_answers(database, *EVER)
            if answer.turn == turn
            for vote in answer.votes
        ]
        case = await case_of(database, trace, all(vote.good for vote in votes), expect, reject)
        path = folder / f"{turn[:ID_LENGTH]}.yaml"
        _write_new(path, case_text(case))
        click.echo(f"Wrote {path}. Run it with `threadcrew eval --cases {folder}`.")
        if not (expect or reject):
            click.echo("It does not say yet what a good answer holds: fill in `facts` or `wrong` there.")
        if files := trace.turn.message.attachments:
            click.echo(
                f"The request came with {counted(len(files), 'file')}. Only text shown to the model is kept."
            )

    on_database(exporting)


def _write_new(path: Path, text: str) -> None:
    """The file holds people's words, so only its owner may read it."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o600, exist_ok=False)
        try:
            path.write_text(text, encoding="utf-8")
        except OSError:
            path.unlink()
            raise
    except FileExistsError:
        raise SetupError(
            f"{path} exists, and may have been edited. Delete it to export the turn again."
        ) from None
    except OSError as error:
        raise SetupError(
            f"{path} cannot be written: {error.strerror}. Choose another folder with --to."
        ) from None
