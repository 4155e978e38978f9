"""`stay_silent`: the lead ends a turn with no post.

It comes with leading, and not from a soul's `tools`, so that a lead written before it existed has it too.
"""

import re
from collections.abc import Collection, Sequence
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, ToolCall, ToolMessage

from agents.context import current_job, current_turn
from agents.seam import Turn
from agents.souls.soul import Soul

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
THANKS = re.compile(
    r"(?:[\s.,!]|ok(?:ay)?,? (?=th)|great|perfect|many|thanks|thank you|thx|ty|cheers|a lot|so much|very much"
    r"|[👍🙏🙌\ufe0f\U0001f3fb-\U0001f3ff]|:(?:\+1|thumbsup|pray|raised_hands|skin-tone-\d):)+"
)
LONGEST_THANKS = 60


def needs_no_lead(lead: Soul, turn: Turn) -> bool:
    """A group cannot call `stay_silent`. Plain thanks must still not set it to work."""
    if turn.cause != "follow-up" or not turn.may_stay_silent or not lead.pattern:
        return False
    text = " ".join(line.text for line in turn.request)
    return len(text) <= LONGEST_THANKS and bool(THANKS.fullmatch(text.casefold()))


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
