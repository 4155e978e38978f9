"""A soul's loop: think, call tools, think again, and hold the answer against the evidence.

The node names are stored in checkpoints.
"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, ToolMessage
from langgraph.graph import END, START, StateGraph
from langgraph.types import Send

from agents import evidence
from agents.context import current_job, current_turn, report
from agents.graph.prompt import Frame, compose, new_frame
from agents.graph.send_back import SENT_BACK, send_back_notice
from agents.graph.toolbox import Toolbox
from agents.graph.work import Result, Work, notice, since_request, spoken
from agents.models.client import Models
from agents.models.errors import ModelFailed, TooLong
from agents.seam import OverBudget, Preview
from agents.souls.soul import Soul
from agents.storage.memories import Memory

SAME_STEPS = 4
"""This many equal steps in a row are a loop."""
PREVIEW_CHARACTERS = 1_200


class AgentState(Work, total=False):
    frame: Frame | None
    """None before the job's first reply, and after its last."""


@dataclass(frozen=True)
class Agent:
    soul: Soul
    instructions: str
    toolbox: Toolbox
    models: Models
    memories: Callable[[], Awaitable[Sequence[Memory]]]

    def graph(self) -> StateGraph[Any, Any, Any, Any]:
        graph = StateGraph(AgentState, input_schema=Work, output_schema=Work)
        graph.add_node("think", self._think)
        graph.add_node("tools", self.toolbox.node)
        graph.add_edge(START, "think")
        graph.add_conditional_edges("think", _next, ["think", "tools", END])
        graph.add_edge("tools", "think")
        return graph

    async def _think(self, state: AgentState) -> dict[str, Any]:
        turn, job = current_turn(), current_job()
        steering = await turn.conversation.steering()
        seen = {message.id for message in state["messages"]}
        news: list[AnyMessage] = [spoken(line) for line in steering if line.id not in seen]
        messages = [*state["messages"], *news]
        work = since_request(messages)
        # After steering the lead has the last word, since the new message may not be for the specialist.
        if not steering and (handed := _handed_off(work)):
            return _end(handed)

        out_of_steps = self._is_out_of_steps(work)
        if out_of_steps:
            news.append(notice("limit", "You can call no more tools. Answer now with what you have."))
        report("thinking")
        saved = state.get("frame")
        frame = saved.copy() if saved else await self._new_frame()
        frame["pictures"] = dict(frame["pictures"])
        try:
            reply = await self._ask(
                frame, [*state["messages"], *news], final=out_of_steps, preview=job.lead and not work
            )
        except (ModelFailed, OverBudget) as error:
            return _end(_partial_result(str(error), messages))
        if reply.tool_calls and out_of_steps:
            reason = f"{self.soul.name} kept calling tools without reaching an answer, so I stopped it."
            return _end(_partial_result(f"{reason} Try a smaller or more exact request.", messages))
        news.append(reply)
        if not reply.tool_calls:
            seen |= {line.id for line in steering}
            objections = await self._check_evidence(reply, work) or await _late_messages(seen)
            if not objections:
                return {"messages": news, "frame": None}
            news += objections
        return {"messages": news} if frame == saved else {"messages": news, "frame": frame}

    async def _new_frame(self) -> Frame:
        return await new_frame(
            await self.memories(), [spec.schema for spec in self.toolbox.offered().values()]
        )

    def _is_out_of_steps(self, work: Sequence[AnyMessage]) -> bool:
        steps = [[(c["name"], c["args"]) for c in m.tool_calls] for m in work if isinstance(m, AIMessage)]
        looping = len(steps) >= SAME_STEPS and all(step == steps[-1] for step in steps[-SAME_STEPS:])
        return looping or len(steps) >= self.soul.max_steps

    async def _ask(
        self, frame: Frame, work: Sequence[AnyMessage], *, final: bool, preview: bool
    ) -> AIMessage:
        async def ask() -> AIMessage:
            return await self.models.ask(
                await compose(self.instructions, frame, work),
                names=[self.soul.model, *self.soul.fallbacks],
                tools=frame["tools"],
                tool_choice="none" if final and frame["tools"] else None,
                temperature=self.soul.temperature,
                on_text=_preview if preview else None,
            )

        try:
            return await ask()
        except TooLong:
            frame["truncated"] = len(work)
            return await ask()

    async def _check_evidence(self, reply: AIMessage, work: Sequence[AnyMessage]) -> list[AnyMessage]:
        """Return the notice that sends the answer back, if it fails and has not been sent back before."""
        if any(message.response_metadata.get("notice") == SENT_BACK for message in work):
            return []
        job = current_job()
        used = {m.name for m in work if isinstance(m, ToolMessage) and m.status == "success" and m.name}
        author = evidence.Author.of([spec.tool for spec in self.toolbox.offered().values()], used)
        sent_back = await send_back_notice(reply, None if job.lead else job.id, author)
        return [sent_back] if sent_back else []


async def _next(state: Work) -> str | list[Send]:
    last = state["messages"][-1]
    if not isinstance(last, AIMessage):
        return "think"
    # One task for each call, so that a call that finished is not repeated when its neighbour is resumed.
    return [Send("tools", [call]) for call in last.tool_calls] or END


def _preview(text: str) -> None:
    if len(text) <= PREVIEW_CHARACTERS:
        current_turn().report(Preview(text if evidence.claims_nothing(text) else ""))


def _handed_off(work: Sequence[AnyMessage]) -> Result | None:
    """Return the result of a lone delegation that asked for a handoff and succeeded."""
    match work[-2:]:
        case [AIMessage(), ToolMessage(status="success", artifact={"handoff": True, "text": str(text)})]:
            return Result(text)
    return None


async def _late_messages(seen: set[str | None]) -> list[AnyMessage]:
    """Return what the person added while the answer was being written."""
    if not current_job().lead:
        return []
    late = [spoken(line) for line in await current_turn().conversation.steering() if line.id not in seen]
    text = "That reply was not sent, because the person wrote more. Give one reply that covers everything."
    return [notice("late", text), *late] if late else []


def _end(result: Result) -> dict[str, Any]:
    return result.update() | {"frame": None}


def _partial_result(reason: str, messages: Sequence[AnyMessage]) -> Result:
    """Return the reason for giving up, with what the specialists had delivered."""
    delivered = [
        m.artifact["text"].replace(reason, "").strip()
        for m in messages
        if isinstance(m, ToolMessage) and isinstance(m.artifact, dict) and "text" in m.artifact
    ]
    delivered = [text for text in dict.fromkeys(delivered) if text]
    parts = [reason, "What I have so far:", *delivered] if delivered else [reason]
    return Result("\n\n".join(parts), ok=False)
