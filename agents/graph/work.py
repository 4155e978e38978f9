"""What every soul's graph takes and gives: a task in `messages`, and a result as the last message."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, TypedDict

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage
from langgraph.graph import add_messages

from agents.seam import ChatLine

UNFINISHED = re.compile(r"\W{0,6}(status\W{1,6}(blocked|failed)\b|(blocked|failed)\W{0,3}:)", re.IGNORECASE)


class Work(TypedDict):
    messages: Annotated[list[AnyMessage], add_messages]


@dataclass(frozen=True)
class Result:
    text: str
    ok: bool = True
    checked: str = ""
    """The text for another soul's eyes: faults are marked, and what really ran is stated."""
    heard: int = 0
    """How many of the turn's steering messages it takes into account."""

    def update(self) -> dict[str, Any]:
        """Return the state update that ends a graph with this result."""
        metadata = {"gave_up": not self.ok, "heard": self.heard}
        return {"messages": [AIMessage(self.text, response_metadata=metadata)]}


def gave_up(message: AnyMessage) -> bool:
    return bool(message.response_metadata.get("gave_up"))


def result_of(messages: Sequence[AnyMessage]) -> Result | None:
    """Return None when the graph ended with no result, as it does when a deploy removed the node that was next."""
    last = messages[-1]
    if not isinstance(last, AIMessage) or last.tool_calls:
        return None
    return Result(str(last.text), ok=not gave_up(last) and not UNFINISHED.match(last.text))


def task_of(state: Work) -> str:
    return str(next(m for m in reversed(state["messages"]) if isinstance(m, HumanMessage)).text)


def spoken(line: ChatLine) -> HumanMessage:
    """Pictures travel as paths, so that checkpoints stay small."""
    text = f"{line.name}: {line.text}" if line.name else line.text
    return HumanMessage(text, id=line.id, response_metadata={"images": list(line.images)})


def notice(kind: str, text: str) -> HumanMessage:
    """Return a message from the runtime itself to a model."""
    return HumanMessage(text, response_metadata={"notice": kind})


def since_request(messages: Sequence[AnyMessage]) -> Sequence[AnyMessage]:
    """Return what followed the latest word from a person or the delegating soul."""
    for index in reversed(range(len(messages))):
        if isinstance(messages[index], HumanMessage) and "notice" not in messages[index].response_metadata:
            return messages[index + 1 :]
    return messages
