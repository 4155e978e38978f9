"""A soul as a tool of another."""

import logging
from collections.abc import Awaitable, Callable
from typing import Annotated, Any

from langchain_core.messages import ToolMessage
from langchain_core.tools import InjectedToolCallId, StructuredTool
from pydantic import BaseModel, Field

from agents.context import current_job
from agents.graph.soul_graphs import SoulGraphs, may_use
from agents.graph.steering import CalledOff
from agents.graph.toolbox import ToolSpec
from agents.souls.soul import Soul

log = logging.getLogger(__name__)


class Delegation(BaseModel):
    task: str = Field(min_length=1)
    handoff: bool = False
    call: Annotated[str, InjectedToolCallId]


def delegation(soul: Soul, graphs: SoulGraphs) -> ToolSpec:
    async def delegate(task: str, call: str, handoff: bool = False) -> Any:
        log.info("%s routes to %s: its model called it as a tool", current_job().soul, soul.name)
        try:
            result = await graphs.assign(soul.name, task, label=task)
        except CalledOff:
            text = f"{soul.name} stopped, because it understood that the person no longer wants the work."
            return ToolMessage(
                text, artifact={"stopped": True}, status="error", name=soul.name, tool_call_id=call
            )
        return ToolMessage(
            result.checked,
            artifact={"handoff": handoff, "text": result.text, "heard": result.heard},
            status="success" if result.ok else "error",
            name=soul.name,
            tool_call_id=call,
        )

    return ToolSpec(_tool(soul, delegate), "soul", available=lambda turn: may_use(soul, turn.person))


def delegation_schema(soul: Soul) -> dict[str, Any]:
    """Return the soul as other souls' models see it."""
    return ToolSpec(_tool(soul), "soul").schema


def _tool(soul: Soul, run: Callable[..., Awaitable[Any]] | None = None) -> StructuredTool:
    return StructuredTool(name=soul.name, description=soul.description, args_schema=Delegation, coroutine=run)
