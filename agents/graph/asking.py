"""Pausing a turn for its requester's word, and approvals, which are built on that."""

import json
from collections.abc import Sequence
from hashlib import sha256
from typing import Any

from langchain_core.messages import ToolCall
from langchain_core.tools import tool
from langgraph.types import Interrupt, interrupt
from pydantic.json_schema import SkipJsonSchema

from agents import evidence
from agents.context import current_job, current_turn
from agents.seam import Question

APPROVE, DENY = "Approve", "Deny"
YES = {"approve", "approved", "yes", "y", "ok", "okay"}


def ask(text: str, options: Sequence[str] = (), *, attempt: int = 0) -> str:
    """Wait for the person. The calling node runs again from its top when the reply comes."""
    serial = sha256(f"{attempt}:{text}".encode()).hexdigest()[:8]
    while True:
        reply = interrupt({"text": text, "options": list(options), "serial": serial})
        # Studio replies with bare text. A reply replayed after a crash must not answer the next question.
        if not isinstance(reply, dict):
            return str(reply)
        if reply["serial"] == serial:
            return str(reply["text"])


def question_of(pause: Interrupt) -> Question:
    value = pause.value
    approval = value["options"] == [APPROVE, DENY]
    return Question(f"{pause.id}/{value['serial']}", value["text"], tuple(value["options"]), approval)


def resume_values(replies: dict[str, str]) -> dict[str, Any]:
    values = {}
    for question, text in replies.items():
        pause, _, serial = question.partition("/")
        values[pause] = {"serial": serial, "text": text}
    return values


def agrees(reply: str) -> bool:
    return reply.strip(" .!\n").casefold() in YES


@tool
async def ask_user(question: str, options: list[str] | SkipJsonSchema[None] = None) -> str:
    """Ask the person one question and wait for the reply. `options` become buttons."""
    checked = await evidence.render_checked(question, current_turn(), receipts=False)
    choices = [
        option for option in dict.fromkeys(options or ()) if option.strip() not in ("", question.strip())
    ]
    return ask(checked.said.strip() or "Could you say more about what you need?", choices)


async def refusal(call: ToolCall, *, resumable: bool) -> str | None:
    """Ask whether a call may go ahead: None if it may, otherwise what the model is told.

    Unless the call is `resumable`, each approval is good for one start. After a crash it is asked for again.
    """
    turn, job = current_turn(), current_job()
    key = f"started:{turn.id}:{job.id}:{call['id']}"
    starts = int(await turn.notes.get(key) or 0)
    # Indented, so that no argument can close a fence and dress the call up as another.
    arguments = json.dumps(call["args"], indent=2, ensure_ascii=False).replace("\n", "\n    ")
    text = f"**{job.soul}** wants to call `{call['name']}` with:\n\n    {arguments}"
    again = "I was interrupted during this call, so it may already have happened. Call it again?\n\n"
    for attempt in range(starts + 1):
        reply = ask(again * bool(attempt) + text, (APPROVE, DENY), attempt=attempt)
        if not agrees(reply):
            earlier = " An earlier start was interrupted and may have taken effect." * bool(attempt)
            return f"The person did not approve this call.{earlier} They said: {reply}"
    if not resumable:
        await turn.notes.put(key, str(starts + 1))
    return None
