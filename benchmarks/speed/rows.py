"""Runs a benchmark's rows, one after the other."""

import asyncio
import signal
import time
from collections.abc import Awaitable, Callable, Mapping

import click

from benchmarks.speed.stage import NoAnswer
from benchmarks.speed.table import Line, ours


async def measure(rows: Mapping[str, Callable[[], Awaitable[list[Line]]]]) -> list[Line]:
    # The bots have sessions of their own, so they end only if this command unwinds.
    if task := asyncio.current_task():
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
    lines = []
    for name, row in rows.items():
        started = time.monotonic()
        try:
            lines += await row()
        except NoAnswer as failure:
            click.echo(failure, err=True)
            lines.append(ours(name, "no answer", "an answer", met=False))
        click.echo(f"{name} took {time.monotonic() - started:.0f} s", err=True)
    return lines
