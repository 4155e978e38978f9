"""Writes each tool call, task and send-back into the turn's record.

A step is stored as it starts and again as it ends, under an id that a restart does not change. So a crash loses
none, and a step that is repeated is there once.
"""

import json
import re
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Any

from langchain_core.messages import ToolCall, ToolMessage
from langgraph.config import get_config

from agents.context import current_job, current_turn
from agents.seam import Step
from agents.telemetry.spans import Span, agent_span, tool_span

SUBJECTS = {
    "web_search": "query",
    "read_page": "url",
    "search_chat": "query",
    "read_chat": "target",
    "execute": "command",
    "read_file": "file_path",
    "write_file": "file_path",
    "edit_file": "file_path",
    "calculate": "expression",
    "install_packages": "names",
    "open_repo": "repo",
    "open_pull_request": "title",
}
"""For each built-in tool, the argument that says what it worked on."""
MOST_ADDRESSES = 10
_EXIT_CODE = re.compile(r"\[(exit -?\d+)\]\s*$")
_ADDRESS = re.compile(r"^URL: (https?://\S+)$", re.MULTILINE)


@dataclass
class RunningStep:
    """The work says here how it ended."""

    span: Span
    ok: bool = False
    result: str = ""

    def ended_with(self, message: ToolMessage) -> None:
        self.ok = message.status == "success"
        self.result = _result(message)
        self.span.set_content("gen_ai.tool.call.result", lambda: str(message.text))


@asynccontextmanager
async def tool_step(call: ToolCall, *, built_in: bool) -> AsyncIterator[RunningStep]:
    with tool_span(call) as span:
        async with _recording(_step_of(call, built_in), span) as running:
            yield running


@asynccontextmanager
async def task_step(task: str) -> AsyncIterator[RunningStep]:
    """Record the current job's task."""
    job = current_job()
    with agent_span(current_turn(), job.soul) as span:
        async with _recording(
            Step(job.soul, "task", 0, False, "task", job.id, subject=task), span
        ) as running:
            yield running


async def record_refusal(call: ToolCall, refusal: ToolMessage, *, built_in: bool) -> None:
    """Record a call that was not allowed to start. It alone has a result without having finished."""
    await _record(replace(_step_of(call, built_in), finished=False, result=str(refusal.text)))


async def record_decision(soul: str, name: str, arguments: Mapping[str, Any], seconds: float = 0) -> None:
    """Record a call that runs no tool: a route, a plan, a verdict, or the choice to stay silent."""
    await _record(Step(soul, name, seconds, True, id=_id(f"{soul}/{name}"), arguments=_as_json(arguments)))


async def record_send_back(problems: Sequence[str]) -> None:
    why = "\n".join(problems)
    await _record(Step(current_job().soul, "", 0, False, "send-back", _id("send-back"), subject=why))


@asynccontextmanager
async def _recording(step: Step, span: Span) -> AsyncIterator[RunningStep]:
    """A step that is paused, stopped or cut off by a crash stays in the record as unfinished."""
    await _record(replace(step, finished=False))
    running, started = RunningStep(span), time.monotonic()
    yield running
    step = replace(step, seconds=time.monotonic() - started, ok=running.ok, result=running.result)
    if not step.ok:
        span.fail(f"{step.kind}_error")
    await _record(step)
    current_turn().report(step)


async def _record(step: Step) -> None:
    if trace := current_turn().trace:
        await trace.record(step)


def _id(name: str) -> str:
    """LangGraph gives a node's run the same namespace when it is resumed. Outside a graph there is none."""
    try:
        node = get_config()["configurable"].get("checkpoint_ns", "")
    except RuntimeError:
        node = ""
    return sha256(f"{current_job().id}/{node}/{name}".encode(errors="replace")).hexdigest()[:16]


def _step_of(call: ToolCall, built_in: bool) -> Step:
    arguments = dict(call["args"])
    subject = arguments.pop(SUBJECTS.get(call["name"], ""), "") if built_in else ""
    return Step(
        current_job().soul,
        call["name"],
        seconds=0,
        ok=False,
        id=_id(call["id"] or ""),
        subject=" ".join(map(str, subject)) if isinstance(subject, list) else str(subject),
        arguments=_as_json(arguments),
    )


def _as_json(arguments: Mapping[str, Any]) -> str:
    return json.dumps(arguments, ensure_ascii=False, default=str) if arguments else ""


def _result(message: ToolMessage) -> str:
    """Say how a call ended. What it read is not copied: the ledger has that, where erasing can find it."""
    text = str(message.text)
    if message.status != "success":
        return text
    if message.name == "execute" and (code := _EXIT_CODE.search(text[-40:])):
        return code[1]
    if message.name == "web_search":
        return "found " + (" ".join(_ADDRESS.findall(text)[:MOST_ADDRESSES]) or "nothing")
    return ""
