"""What a soul is told when the person writes while it works, and how it calls the work off.

A soul stops with a word in its reply and not with a tool, since a job's tools are fixed before anyone steers it.
"""

import re
from collections.abc import Sequence

from langchain_core.messages import AIMessage, AnyMessage, ToolMessage

from agents.graph.work import notice, spoken
from agents.seam import ChatLine

_STOPPED = re.compile(r"\W{0,6}STOPPED[*_`]{0,3}\s?(?:[:：.]|$)[\s*_]*")
HOW_TO_STOP = (
    "[The person has written more, below. Only if they call off the whole request, in whatever words: call no "
    "tool, and reply with the English word STOPPED, a colon, and one short line in their language.]"
)
NOT_SENT = "That reply was not sent, because the person wrote more. Give one reply that covers everything."


class CalledOff(Exception):
    """A soul that was given a task saw the person call the work off. The text is its line for the person."""


def mark_if_stopped(reply: AIMessage, before: Sequence[AnyMessage]) -> None:
    """Mark a steered job's answer if it calls the work off, or follows specialists that all did."""
    results = _latest_results(before)
    if _STOPPED.match(reply.text) or (results and all(each.artifact.get("stopped") for each in results)):
        reply.response_metadata["stopped"] = True


def stop_line(message: AnyMessage) -> str | None:
    """Return what a job that was called off has to say to the person, or None for any other job."""
    if not message.response_metadata.get("stopped"):
        return None
    text = str(message.text)
    match = _STOPPED.match(text)
    return text[match.end() if match else 0 :].strip() or "Stopped."


def heard_count(messages: Sequence[AnyMessage]) -> int:
    """Return how many of the steering messages a finished job has acted on. A group notes that in its result."""
    return max(int(message.response_metadata.get("heard", 0)) for message in messages)


def unread(steering: Sequence[ChatLine], messages: Sequence[AnyMessage]) -> list[AnyMessage]:
    """Return the steering that a job has not read yet, after a notice of what to make of it."""
    seen = {message.id for message in messages}
    fresh = {number: line for number, line in enumerate(steering) if line.id not in seen}
    if not fresh:
        return []
    remarks = [HOW_TO_STOP]
    for result in _latest_results(messages):
        heard = result.artifact.get("heard", 0) if result.status == "success" else 0
        if applied := [f"“{line.text[:80]}”" for number, line in fresh.items() if number < heard]:
            remarks.append(
                f"[{result.name} read {' and '.join(applied)} while it worked, and has already applied it to "
                "its result above. Do not have that work done again.]"
            )
    told = notice("steering", "\n".join(remarks))
    told.response_metadata["heard"] = len(steering)
    return [told, *map(spoken, fresh.values())]


def _latest_results(messages: Sequence[AnyMessage]) -> list[ToolMessage]:
    """Return what came back from the specialists of the job's last step."""
    step = max((n for n, message in enumerate(messages) if isinstance(message, AIMessage)), default=0)
    return [m for m in messages[step:] if isinstance(m, ToolMessage) and isinstance(m.artifact, dict)]
