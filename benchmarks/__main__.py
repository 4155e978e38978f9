"""`python -m benchmarks`"""

import asyncio
import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import click

from benchmarks.speed import commands, compared, growth
from benchmarks.speed.bench import Bench, py_spy
from benchmarks.speed.contenders import CACHE, PEERS
from benchmarks.speed.isolation import cutting_off
from benchmarks.speed.rows import measure
from benchmarks.speed.table import machine, table

WITH_PEERS = {
    "latency": compared.latency,
    "prompt": compared.prompt,
    "burst": compared.burst,
    "start": compared.start,
}
ROWS = {
    **WITH_PEERS,
    "handoff": compared.handoff,
    "prefix": compared.prefix,
    "crowd": growth.crowd,
    "long-thread": growth.long_thread,
    "stored": growth.stored,
    "workers": growth.workers,
    "sandbox": commands.sandbox,
    "help": commands.help_text,
}


def start_again_for_peers() -> None:
    """Install the peers, and run this command anew with only loopback. Returns if that cannot be had."""
    if not (prefix := cutting_off()):
        click.echo("The peers are skipped: they reach for outside hosts, and `unshare --net` fails here.")
        return
    for peer in PEERS:
        if not peer.installed:
            click.echo(f"Installing {peer.packages[0]} in {CACHE}", err=True)
            try:
                peer.install()
            except subprocess.CalledProcessError:
                click.echo(f"{peer.name} is skipped: it could not be installed.")
    os.execvp(prefix[0], [*prefix, sys.executable, *sys.orig_argv[1:], "--cut-off"])


@click.command()
@click.option("--only", multiple=True, type=click.Choice([*ROWS]), help="Run this row. May be repeated.")
@click.option(
    "--scale", type=click.FloatRange(0, min_open=True), default=1, help="0.1 runs a tenth of each size."
)
@click.option("--peers/--no-peers", default=True, help="Whether nanobot and hermes run too.")
@click.option(
    "--profile",
    type=click.Path(dir_okay=False, resolve_path=True, path_type=Path),
    help="Record threadcrew with py-spy. out.svg gives out-ROW.svg; .json is speedscope, .txt folded stacks.",
)
@click.option("--cut-off", is_flag=True, hidden=True)
def main(only: tuple[str, ...], scale: float, peers: bool, profile: Path | None, cut_off: bool) -> None:
    """Measure real processes against a fake Slack and an instant model, and hold each figure to its target."""
    names = [name for name in ROWS if name in only or not only]
    if profile and not py_spy():
        raise click.UsageError("--profile needs py-spy: pip install py-spy")
    if peers and not cut_off and WITH_PEERS.keys() & names:
        start_again_for_peers()
    running = [peer for peer in PEERS if cut_off and peer.installed]
    about = [machine(), *(peer.packages[0] for peer in running)]
    if scale != 1:
        about.append(f"scale {scale:g}, while the targets are for scale 1")
    bench = Bench(running, scale, profile)
    lines = asyncio.run(measure({name: partial(ROWS[name], bench) for name in names}))
    click.echo(f"{table(lines)}\n\n{'; '.join(about)}")


if __name__ == "__main__":
    main()
