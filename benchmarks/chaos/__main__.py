"""`python -m benchmarks.chaos`"""

import asyncio
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from benchmarks.chaos.storm import Plan, run
from tests.rig.postgres import programs

SHARE = click.FloatRange(0, 1, max_open=True)


@click.command(context_settings={"show_default": True})
@click.option("--database", type=click.Choice(["postgres", "sqlite"]), default=Plan.database)
@click.option("--platform", type=click.Choice(["slack", "discord"]), default=Plan.platform)
@click.option("--questions", type=click.IntRange(1), default=Plan.questions)
@click.option("--workers", type=click.IntRange(1), default=Plan.workers, help="SQLite always has one.")
@click.option("--kills", type=click.IntRange(0), default=Plan.kills)
@click.option("--duplicated", type=SHARE, default=Plan.duplicated, help="Share of events sent twice.")
@click.option("--failing", type=SHARE, default=Plan.failing, help="Share of API calls that fail.")
@click.option(
    "--rate", type=click.FloatRange(0, min_open=True), default=Plan.rate, help="Questions a second."
)
@click.option("--seed", default=Plan.seed)
@click.option("--keep", type=click.Path(path_type=Path), help="A new folder for the logs and the posts.")
def main(keep: Path | None, **options: Any) -> None:
    """Ask questions while workers are killed, Postgres crashes once, events repeat and API calls fail.

    The exit code is 1 if any answer is lost, duplicated or out of order.
    """
    plan = Plan(**options)
    if plan.database == "sqlite":
        plan = replace(plan, workers=1)
    elif not programs():
        raise click.UsageError("Postgres is not installed. Install it, or give --database sqlite.")
    if keep and keep.exists():
        raise click.UsageError(f"{keep} exists. Give --keep a new folder.")
    click.echo(", ".join(f"{name} {value}" for name, value in vars(plan).items()))
    with tempfile.TemporaryDirectory(prefix="threadcrew-chaos-") as scratch:
        folder = (keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        outcome = asyncio.run(run(plan, folder))
    click.echo(outcome)
    click.echo(
        "Recovery time runs from a model call being cut off to its turn's next call. Workers are forked\n"
        "with their imports done, so it leaves out import time."
    )
    raise SystemExit(0 if outcome.verdict.kept else 1)


if __name__ == "__main__":
    main()
