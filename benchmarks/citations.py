"""How well the evidence check tells right answers from wrong ones, beside a plain baseline.

The baseline flags a text if one of its digit groups stands in nothing that its author saw. The check is fitted to a
public file's odd lines and to all of `natural` and `instructed`, so the even lines and the held-out sets are the
figures to quote.
"""

import asyncio
import json
import re
import time
from pathlib import Path

import click

from agents import evidence
from agents.tools.calculate import evaluate
from benchmarks.evidence.cases import ANSWERS, PUBLIC_SETS, Case, author_of, load, turn_of, twin

HALVES = {"odd": slice(0, None, 2), "even": slice(1, None, 2), "all": slice(None)}
COLUMNS = ("Set", "Lines", "Cases", "False alarms", "Baseline's", "Caught", "Baseline's", "CPU ms")


async def problems(case: Case, text: str) -> list[str]:
    job = None if case["by"] == "lead" else "job"
    return await evidence.find_problems(text, await turn_of(case), job, author_of(case))


def baseline(case: Case, text: str) -> bool:
    keys = ("question", "thread", "pages", "tool_results", "runs", "actions")
    results = [f"{evaluate(expression)[0]:.15g}" for expression in case.get("calculations", ())]
    seen = json.dumps([results, *(case[key] for key in keys)], ensure_ascii=False)
    text = re.sub(r"\[\d+\]", "", text)  # A citation's number is no figure.
    return not set(re.findall(r"\d+", text)) <= set(re.findall(r"\d+", seen))


async def measure(name: str, half: str, cases: list[Case], verbose: bool) -> None:
    """Print a row for the cases, and one for each type of fault. A case's twin has the first of its faults."""
    await problems(cases[0], cases[0]["answer"])  # The first check loads the locale data.
    began, counts = time.process_time(), []
    for case in cases:
        fault = case["faults"][0]
        right, wrong = case["answer"], twin(case, fault)
        alarms, found = await problems(case, right), await problems(case, wrong)
        counts.append(
            (fault["type"], bool(alarms), baseline(case, right), bool(found), baseline(case, wrong))
        )
        if verbose and alarms:
            click.echo(f"  false alarm {case['id']}: {' '.join(alarms)}")
        if verbose and not found:
            click.echo(f"  missed {case['id']}: {fault['fault']}")
    milliseconds = (time.process_time() - began) * 1000 / (2 * len(cases))
    print_row(name, half, len(cases), *map(sum, [*zip(*counts, strict=True)][1:]), f"{milliseconds:.0f}")
    types = sorted({count[0] for count in counts})
    for each in types if len(types) > 1 else ():
        rows = [count[3:] for count in counts if count[0] == each]
        print_row(f"fault: {each}", half, len(rows), "", "", *map(sum, zip(*rows, strict=True)), "")


def print_row(*cells: object) -> None:
    click.echo(f"| {' | '.join(map(str, cells))} |")


@click.command(
    help=__doc__ or "",
    epilog=f"DATA is one of {', '.join(ANSWERS)}, or the folder that holds {', '.join(PUBLIC_SETS)} (.jsonl).",
)
@click.argument("data")
@click.option(
    "--lines", multiple=True, type=click.Choice([*HALVES]), default=[*HALVES], help="May be repeated."
)
@click.option("--verbose", is_flag=True, help="Show the mistakes on the odd lines.")
def main(data: str, lines: tuple[str, ...], verbose: bool) -> None:
    paths = [ANSWERS[data]] if data in ANSWERS else [Path(data) / f"{name}.jsonl" for name in PUBLIC_SETS]
    if missing := [str(path) for path in paths if not path.is_file()]:
        raise click.UsageError(f"There is no {missing[0]}. Name the folder that holds the three sets.")
    print_row(*COLUMNS)
    click.echo("|---" * len(COLUMNS) + "|")
    for path in paths:
        for half in lines:
            asyncio.run(measure(path.stem, half, load(path)[HALVES[half]], verbose and half == "odd"))


if __name__ == "__main__":
    main()
