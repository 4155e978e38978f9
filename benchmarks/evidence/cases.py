"""The labelled cases: right answers, what their authors saw, and edits that make each answer wrong."""

import json
from pathlib import Path
from typing import Any

from agents.context import Job, working_on
from agents.evidence import Author
from agents.evidence.urls import url_key
from agents.seam import Action, Run, Source, ToolOutput, Turn
from agents.standalone import standalone_turn
from agents.tools.calculate import calculate

Case = dict[str, Any]

PUBLIC_SETS = ("cited-claims", "cited-by-assistants", "cited-across-languages")
_DATA = Path(__file__).parents[1] / "data"
ANSWERS = {
    "natural": _DATA / "natural-answers.jsonl",
    "instructed": _DATA / "instructed-answers.jsonl",
    "held-out-instructed": _DATA / "held-out-instructed.jsonl",
    "held-out": _DATA / "held-out-answers.jsonl",
    "held-out-pages": _DATA / "held-out-pages.jsonl",
}
_URL = "https://example.org/page"
_TOOLS = {
    "lead": ["remember", "forget", "schedule"],
    "researcher": ["web_search", "read_page", "calculate"],
    "coder": ["execute", "write_file"],
}


def load(path: Path) -> list[Case]:
    """Read a file of whole answers, or a public set, whose sentences become answers that cite their page."""
    lines = [json.loads(line) for line in path.read_text("utf-8-sig").split("\n") if line.strip()]
    return [_as_answer(line) if "claim" in line else line for line in lines]


def twin(case: Case, fault: dict[str, str]) -> str:
    return str(case["answer"].replace(fault["old"], fault["new"]))


async def turn_of(case: Case) -> Turn:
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
    with working_on(turn, Job("job", case["by"])):
        for expression in case.get("calculations", ()):
            await calculate.ainvoke({"expression": expression})
    files = dict.fromkeys(case["files"], "")
    for run in case["runs"]:
        files |= run.get("code", {})
    await turn.files.save({path: text.encode() for path, text in files.items()})
    return turn


def author_of(case: Case) -> Author:
    used = [result["tool"] for result in case["tool_results"]]
    used += [tool for tool, key in (("read_page", "pages"), ("execute", "runs")) if case[key]]
    return Author([*_TOOLS[case["by"]], *used], used, ["python", "bash"] if case["by"] == "coder" else [])


def _as_answer(line: Case) -> Case:
    fault = {"old": line["claim"], "new": line["altered"], "type": "figure", "fault": line["altered"]}
    return {key: [] for key in ("thread", "tool_results", "runs", "actions", "files")} | {
        "id": line["id"],
        "by": "researcher",
        "question": line.get("question", ""),
        "pages": [{"url": _URL, "title": "", "text": line["page"]}],
        "answer": f"{line['claim']} [1]({_URL})",
        "faults": [fault],
    }
