"""python -m benchmarks.chat_search --help"""

import asyncio
from pathlib import Path

import click

from benchmarks.chat_search import recall, scale, small_talk
from benchmarks.chat_search.databases import new_database

KINDS = ("sqlite", "postgres")
databases = click.option("--database", "kinds", type=click.Choice(KINDS), multiple=True, default=KINDS)


@click.group()
def main() -> None:
    """Measure the chat index."""


@main.command("recall", help=recall.__doc__)
@click.argument("data", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--half", type=click.Choice(["odd", "even", "all"]), default="even", show_default=True)
@click.option("--model", help="Also search by meaning, as with THREADCREW_INDEX_MODEL.")
@databases
def measure_recall(data: Path, half: str, model: str | None, kinds: tuple[str, ...]) -> None:
    async def run() -> None:
        line = "{:10} in the first 10: {:.3f}   in the tool's result: {:.3f}"
        click.echo(line.format("baseline", *await recall.measure(None, data, half)))
        for kind in kinds:
            async with new_database(kind) as database:
                click.echo(line.format(kind, *await recall.measure(database, data, half, model)))

    asyncio.run(run())


@main.command("scale", help=scale.__doc__)
@click.option("--messages", type=click.IntRange(1_000), default=1_000_000, show_default=True)
@databases
def measure_scale(messages: int, kinds: tuple[str, ...]) -> None:
    async def run() -> None:
        for kind in kinds:
            for size in (messages // 10, messages):
                async with new_database(kind) as database:
                    for each in await scale.measure(database, size):
                        times = f"median {each.median * 1000:4.0f} ms   p95 {each.p95 * 1000:4.0f} ms"
                        click.echo(f"{kind:9}{size:10,}  {each.case:14} {times}   found {each.found:.2f}")

    asyncio.run(run())


@main.command("small-talk", help=small_talk.__doc__)
@click.option("--turns", type=click.IntRange(20), default=200, show_default=True)
@click.option("--requests", default=120, show_default=True, help="As THREADCREW_INDEX_REQUESTS.")
@databases
def measure_small_talk(turns: int, requests: int, kinds: tuple[str, ...]) -> None:
    for kind in kinds:
        for line in asyncio.run(small_talk.measure(kind, turns, requests)):
            click.echo(f"{kind:9} {line}")


main()
