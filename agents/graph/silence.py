"""`stay_silent`: the lead ends a turn with no post.

It comes with leading, and not from a soul's `tools`, so that a lead written before it existed has it too.
"""

from collections.abc import Collection, Sequence
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, ToolCall, ToolMessage

from agents.context import current_job, current_turn

NAME = "stay_silent"
SCHEMA = {
    "type": "function",
    "function": {
        "name": NAME,
        "description": "End the turn with no post.",
        "parameters": {"type": "object", "properties": {"note": {"type": "string"}}},
    },
}
GO_ON = "The turn goes on, because of another call or a new message. Answer, or call this again on its own."
"""A model reads this result only if the call did not end the turn."""


def is_offered(own_tools: Collection[str]) -> bool:
    """A soul's own tool of this name wins. A soul with no tools at all may have a model that takes none."""
    return current_turn().may_stay_silent and current_job().lead and bool(own_tools) and NAME not in own_tools


def ends_turn(reply: AIMessage) -> bool:
    """Whether the reply asks for silence and for nothing else, whose result could be worth a post."""
    return bool(reply.tool_calls) and all(call["name"] == NAME for call in reply.tool_calls)


def results(calls: Sequence[ToolCall]) -> list[AnyMessage]:
    return [ToolMessage(GO_ON, name=NAME, tool_call_id=call["id"]) for call in calls]


def ending(reply: AIMessage) -> dict[str, Any]:
    """Return the state update that ends the lead's graph in silence."""
    note = str(reply.tool_calls[0]["args"].get("note") or "")
    return {"messages": [AIMessage(note, response_metadata={"silent": True})], "frame": None}


def is_silent(message: AnyMessage) -> bool:
    return bool(message.response_metadata.get("silent"))
