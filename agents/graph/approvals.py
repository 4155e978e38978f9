"""A call that waits for a person's leave."""

import json
from collections.abc import Sequence

from langchain_core.messages import ToolCall
from langchain_core.tools import ToolException

from agents.context import current_job, current_turn
from agents.graph.arguments import readable
from agents.graph.interrupts import APPROVE, DENY, agrees, ask, verbatim
from agents.notices import tell_thread
from agents.seam import Turn

INTERRUPTED = "I was interrupted during this call, so it may already have happened. Call it again?\n\n"


async def request_approval(call: ToolCall, approvers: Sequence[str], *, resumable: bool) -> None:
    """Ask whether a call may go ahead, and raise `ToolException` if it may not.

    Unless the call is `resumable`, each approval is good for one start. After a crash it is asked for again.
    """
    turn, job = current_turn(), current_job()
    others = [approver for approver in approvers if not _is_requester(approver, turn)]
    if approvers and (obstacle := _obstacle(others, turn)):
        refusal = f"`{call['name']}` was not called: someone else has to approve it, and {obstacle}"
        tell_thread(refusal)
        raise ToolException(refusal)
    key = f"started:{turn.id}:{job.id}:{call['id']}"
    starts = int(await turn.notes.get(key) or 0)
    opening = f"**{job.soul}** wants to call `{call['name']}` with"
    text = f"{opening}:\n\n{readable(call['args'])}" if call["args"] else f"{opening} no arguments."
    # Earlier releases showed this text, and an approval that they left open is known by its hash.
    identity = f"{opening}:\n\n{verbatim(json.dumps(call['args'], indent=2, ensure_ascii=False))}"
    identity += "".join(f"\n{approver}" for approver in others)
    for attempt in range(starts + 1):
        warning = INTERRUPTED if attempt else ""
        reply = ask(
            warning + text,
            (APPROVE, DENY),
            attempt=attempt,
            approval=True,
            approvers=others,
            identity=warning + identity,
        )
        if not agrees(reply):
            who = "The approver" if others else "The person"
            earlier = " An earlier start was interrupted and may have taken effect." if attempt else ""
            raise ToolException(f"{who} did not approve this call.{earlier} They said: {reply}")
    if not resumable:
        await turn.notes.put(key, str(starts + 1))


def _is_requester(approver: str, turn: Turn) -> bool:
    return approver in (turn.person.id, turn.person.id.partition(":")[2])


def _obstacle(others: Sequence[str], turn: Turn) -> str | None:
    """Say why nobody could press the button."""
    if not others:
        return "the person who asked is its only approver. A colleague can ask for it instead."
    if turn.direct:
        return "nobody else can see this conversation. Ask in a channel that an approver is in."
    return None
