"""`python -m benchmarks.bounds`"""

import asyncio
import os
import sys

import click

from benchmarks.bounds import retention, signs, work
from benchmarks.speed.isolation import cutting_off, only_loopback
from benchmarks.speed.rows import measure
from benchmarks.speed.table import machine, table

ROWS = {
    "no-load": work.no_load,
    "files-sqlite": work.files_on_sqlite,
    "files-postgres": work.files_on_postgres,
    "commands": work.commands,
    "slow-tools": work.slow_tools,
    "retention": retention.retention,
    "slow-threads": signs.slow_threads,
    "limited-channel": signs.limited_channel,
}


@click.command()
@click.option("--only", multiple=True, type=click.Choice([*ROWS]), help="Run this row. May be repeated.")
def main(only: tuple[str, ...]) -> None:
    """Load a real process, with a fake Slack and an instant model, and time other people's small talk.

    Memory is the resident size of the bot and its children. The exit code is 1 if a target is missed.
    """
    if not only_loopback() and (prefix := cutting_off()):
        os.execvp(prefix[0], [*prefix, sys.executable, *sys.orig_argv[1:]])
    about = machine()
    lines = asyncio.run(measure({name: row for name, row in ROWS.items() if name in only or not only}))
    click.echo(f"{table(lines)}\n\n{about}")
    if any(line.met is False for line in lines):
        raise SystemExit(1)


if __name__ == "__main__":
    main()
