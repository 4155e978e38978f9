"""`python -m benchmarks.bounds`"""

import asyncio
import os
import signal
import sys
import time
from collections.abc import Sequence

import click

from benchmarks.bounds import retention, signs, work
from benchmarks.speed.isolation import cutting_off, only_loopback
from benchmarks.speed.stage import NoAnswer
from benchmarks.speed.table import Line, machine, ours, table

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


async def measure(names: Sequence[str]) -> list[Line]:
    # The bot has a session of its own, so it ends only if this command unwinds.
    if task := asyncio.current_task():
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
    lines = []
    for name in names:
        started = time.monotonic()
        try:
            lines += await ROWS[name]()
        except NoAnswer as failure:
            click.echo(failure, err=True)
            lines.append(ours(name, "no answer", "an answer", met=False))
        click.echo(f"{name} took {time.monotonic() - started:.0f} s", err=True)
    return lines


@click.command()
@click.option("--only", multiple=True, type=click.Choice([*ROWS]), help="Run this row. May be repeated.")
def main(only: tuple[str, ...]) -> None:
    """Load a real process, with a fake Slack and an instant model, and time other people's small talk.

    Memory is the resident size of the bot and its children. The exit code is 1 if a target is missed.
    """
    if not only_loopback() and (prefix := cutting_off()):
        os.execvp(prefix[0], [*prefix, sys.executable, *sys.orig_argv[1:]])
    about = machine()
    lines = asyncio.run(measure([name for name in ROWS if name in only or not only]))
    click.echo(f"{table(lines)}\n\n{about}")
    if any(line.met is False for line in lines):
        raise SystemExit(1)


if __name__ == "__main__":
    main()
