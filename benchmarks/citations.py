"""How well the evidence check tells right answers from wrong ones, beside a plain baseline.

The baseline flags a text if one of its digit groups stands in nothing that its author saw. Rules are tuned on a
public file's odd lines and on all of `natural`, so the even lines and `held-out` are the figures to quote.
"""

import asyncio
import json
import re
import time
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Any

import click

from agents import evidence
from agents.evidence.urls import url_key
from agents.seam import Action, Run, Source, ToolOutput
from agents.standalone import standalone_turn

Case = dict[str, Any]
Check = Callable[[Case, str], Coroutine[None, None, list[str]]]

URL = "https://example.org/page"
SETS = ("cited-claims", "cited-by-assistants", "cited-across-languages")
ANSWERS = {name: Path(__file__).parent / "data" / f"{name}-answers.jsonl" for name in ("natural", "held-out")}
HALVES = {"odd": slice(0, None, 2), "even": slice(1, None, 2), "all": slice(None)}
TOOLS = {
    "lead": ["remember", "forget", "schedule"],
    "researcher": ["web_search", "read_page", "calculate"],
    "coder": ["execute", "write_file"],
}


async def check_claim(case: Case, claim: str) -> list[str]:
    turn = standalone_turn("benchmark", case.get("question", ""))
    await turn.ledger.add(Source(url_key(URL), URL, "", case["page"], 0))
    return await evidence.find_problems(f"{claim} [1]({URL})", turn, None)


async def check_answer(case: Case, answer: str) -> list[str]:
    turn = standalone_turn("benchmark", *case["thread"], case["question"])
    await turn.ledger.add(
        *(
            Source(url_key(page["url"]), page["url"], page["title"], page["text"], 0)
            for page in case["pages"]
        ),
        *(ToolOutput(**result) for result in case["tool_results"]),
        *(Run(turn.id, "job", seconds=1, files=case["files"], **run) for run in case["runs"]),
        *(Action(turn.id, **action) for action in case["actions"]),
    )
    files = dict.fromkeys(case["files"], "")
    for run in case["runs"]:
        files |= run.get("code", {})
    await turn.files.save({path: text.encode() for path, text in files.items()})
    used = [result["tool"] for result in case["tool_results"]]
    used += [tool for tool, key in (("read_page", "pages"), ("execute", "runs")) if case[key]]
    programs = ["python", "bash"] if case["by"] == "coder" else []
    author = evidence.Author([*TOOLS[case["by"]], *used], used, programs)
    return await evidence.find_problems(answer, turn, None if case["by"] == "lead" else "job", author)


def baseline(case: Case, text: str) -> bool:
    keys = ("page", "question", "thread", "pages", "tool_results", "runs", "actions")
    seen = json.dumps([case.get(key) for key in keys], ensure_ascii=False)
    return not set(re.findall(r"\d+", text)) <= set(re.findall(r"\d+", seen))


def measure(path: Path, check: Check, right: str, wrong: str, lines: tuple[str, ...], verbose: bool) -> None:
    """Print a row for each half of a file whose cases have a right text and a wrong one under these keys."""
    cases = [json.loads(line) for line in path.read_text("utf-8-sig").split("\n") if line.strip()]

    async def row(half: str) -> str:
        chosen = cases[HALVES[half]]
        await check(cases[0], cases[0][right])  # The first check loads the locale data.
        began = time.process_time()
        alarms, caught = [[await check(case, case[key]) for case in chosen] for key in (right, wrong)]
        milliseconds = (time.process_time() - began) * 1000 / (2 * len(chosen))
        if verbose and half == "odd":
            for case, alarm, found in zip(chosen, alarms, caught, strict=True):
                if alarm:
                    click.echo(f"  false alarm {case['id']}: {' '.join(alarm)}")
                if not found:
                    click.echo(f"  missed {case['id']}: {case.get('fault') or case[wrong]}")
        counts = [sum(map(bool, found)) for found in (alarms, caught)]
        counts += [sum(baseline(case, case[key]) for case in chosen) for key in (right, wrong)]
        return " | ".join(map(str, [f"| {path.stem}", half, len(chosen), *counts, f"{milliseconds:.1f} |"]))

    for half in lines:
        click.echo(asyncio.run(row(half)))


@click.command(
    help=__doc__ or "",
    epilog=f"DATA is `natural`, `held-out`, or the folder that holds {', '.join(SETS)} (.jsonl).",
)
@click.argument("data")
@click.option(
    "--lines", multiple=True, type=click.Choice([*HALVES]), default=[*HALVES], help="May be repeated."
)
@click.option("--verbose", is_flag=True, help="Show the mistakes on the odd lines.")
def main(data: str, lines: tuple[str, ...], verbose: bool) -> None:
    paths = [ANSWERS[data]] if data in ANSWERS else [Path(data) / f"{name}.jsonl" for name in SETS]
    if missing := [str(path) for path in paths if not path.is_file()]:
        raise click.UsageError(f"There is no {missing[0]}. Name the folder that holds the three sets.")
    click.echo(
        "| Set | Lines | Cases | False alarms | Caught | Baseline's false alarms | Baseline's caught | CPU ms |"
    )
    click.echo("|---" * 8 + "|")
    for path in paths:
        if data in ANSWERS:
            measure(path, check_answer, "answer", "twin", lines, verbose)
        else:
            measure(path, check_claim, "claim", "altered", lines, verbose)


if __name__ == "__main__":
    main()
