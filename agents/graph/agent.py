"""A soul's loop: think, call tools, think again, and hold the answer against the evidence.

The node names are stored in checkpoints.
"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, ToolCall, ToolMessage
from langgraph.graph import END, START, StateGraph
from langgraph.types import Send

from agents import evidence
from agents.context import current_job, current_turn, report
from agents.graph import last_run, silence, steering
from agents.graph.occasion import cause_line, refreshed, time_line
from agents.graph.preview import Previewer
from agents.graph.prompt import Frame, compose, new_frame
from agents.graph.send_back import SENT_BACK, send_back_notice
from agents.graph.steps import record_decision
from agents.graph.toolbox import Toolbox
from agents.graph.work import Result, Work, notice, since_request
from agents.models.client import Models
from agents.models.errors import ModelFailed, TooLong
from agents.seam import OverBudget
from agents.souls.soul import Soul
from agents.storage.memories import Memory

SAME_STEPS = 4
"""This many equal steps in a row are a loop."""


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
        graph.add_node("silence", _put_off_silence)
        graph.add_edge(START, "think")
        graph.add_conditional_edges("think", self._next, ["think", "tools", "silence", END])
        graph.add_edge("tools", "think")
        graph.add_edge("silence", "think")
        return graph

    async def _think(self, state: AgentState) -> dict[str, Any]:
        turn, job = current_turn(), current_job()
        steered = await turn.conversation.steering()
        news = steering.unread(steered, state["messages"])
        messages = [*state["messages"], *news]
        work = since_request(messages)
        # After steering the lead has the last word, since the new message may not be for the specialist.
        if not steered and (handed := _handed_off(work)):
            return _end(handed)

        out_of_steps = self._is_out_of_steps(work)
        if out_of_steps:
            news.append(notice("limit", "You can call no more tools. Answer now with what you have."))
        # While the model reads a tool's result, the status goes on saying what that tool did.
        if job.lead and not isinstance(messages[-1], ToolMessage):
            report("")
        saved = state.get("frame")
        frame = saved.copy() if saved else await self._new_frame()
        frame["pictures"] = dict(frame["pictures"])
        news[:0] = _time_if_stale(frame)
        try:
            reply = await self._ask(
                frame, [*state["messages"], *news], final=out_of_steps, preview=job.lead and not work
            )
        except (ModelFailed, OverBudget) as error:
            return _end(_partial_result(str(error), messages))
        if silence.ends_turn(reply) and self._may_stay_silent():
            if not (late := await _late_messages([*messages, reply])):
                await record_decision(self.soul.name, silence.NAME, reply.tool_calls[0]["args"])
                return silence.ending(reply)
            news += [reply, *silence.results(reply.tool_calls), *late]
        elif reply.tool_calls and out_of_steps:
            reason = f"{self.soul.name} kept calling tools without reaching an answer, so I stopped it."
            return _end(_partial_result(f"{reason} Try a smaller or more exact request.", messages))
        elif reply.tool_calls:
            news.append(reply)
        else:
            if steered:
                steering.mark_if_stopped(reply, messages)
            objections = await self._check_evidence(reply, work)
            if not objections and (late := await _late_messages([*messages, reply])):
                objections = [notice("late", steering.NOT_SENT), *late]
            if not objections:
                return {"messages": [*news, reply], "frame": None}
            news += [reply, *objections]
        return {"messages": news} if frame == saved else {"messages": news, "frame": frame}

    async def _new_frame(self) -> Frame:
        tools = [spec.schema for spec in self.toolbox.offered().values()]
        if not current_job().lead:
            return await new_frame(await self.memories(), tools)
        if can_be_silent := self._may_stay_silent():
            tools.append(silence.SCHEMA)
        occasion = [await last_run.recall(), cause_line(can_be_silent=can_be_silent)]
        return await new_frame(await self.memories(), tools, occasion)

    def _may_stay_silent(self) -> bool:
        return silence.is_offered(self.toolbox.offered())

    async def _next(self, state: Work) -> str | list[Send]:
        last = state["messages"][-1]
        if not isinstance(last, AIMessage):
            return "think"
        # One task for each call, so that a call that finished is not repeated when its neighbour is resumed.
        return [Send(self._node_for(call), [call]) for call in last.tool_calls] or END

    def _node_for(self, call: ToolCall) -> str:
        return "silence" if call["name"] == silence.NAME and self._may_stay_silent() else "tools"

    def _is_out_of_steps(self, work: Sequence[AnyMessage]) -> bool:
        steps = [[(c["name"], c["args"]) for c in m.tool_calls] for m in work if isinstance(m, AIMessage)]
        looping = len(steps) >= SAME_STEPS and all(step == steps[-1] for step in steps[-SAME_STEPS:])
        return looping or len(steps) >= self.soul.max_steps

    async def _ask(
        self, frame: Frame, work: Sequence[AnyMessage], *, final: bool, preview: bool
    ) -> AIMessage:
        previewer = Previewer()

        async def ask() -> AIMessage:
            return await self.models.ask(
                await compose(self.instructions, frame, work),
                names=[self.soul.model, *self.soul.fallbacks],
                tools=frame["tools"],
                tool_choice="none" if final and frame["tools"] else None,
                temperature=self.soul.temperature,
                on_text=previewer.update if preview else None,
            )

        try:
            return await ask()
        except TooLong:
            frame["truncated"] = len(work)
            return await ask()
        finally:
            previewer.close()

    async def _check_evidence(self, reply: AIMessage, work: Sequence[AnyMessage]) -> list[AnyMessage]:
        """Return the notice that sends the answer back, if it fails and has not been sent back before."""
        if any(message.response_metadata.get("notice") == SENT_BACK for message in work):
            return []
        job = current_job()
        used = {m.name for m in work if isinstance(m, ToolMessage) and m.status == "success" and m.name}
        author = evidence.Author.of([spec.tool for spec in self.toolbox.offered().values()], used)
        sent_back = await send_back_notice(reply, None if job.lead else job.id, author)
        return [sent_back] if sent_back else []


async def _put_off_silence(state: Any) -> Work:
    """Answer a `stay_silent` that came together with other calls. As in `tools`, the state is a list of calls."""
    return {"messages": silence.results(state)}


def _time_if_stale(frame: Frame) -> list[AnyMessage]:
    """Return the time for a lead that was last told it long ago, and note that in the frame."""
    told = frame.get("time_told")
    if told is None or (now := refreshed(told)) == told:
        return []
    frame["time_told"] = now
    return [notice("time", time_line(now))]


def _handed_off(work: Sequence[AnyMessage]) -> Result | None:
    """Return the result of a lone delegation that asked for a handoff and succeeded."""
    match work[-2:]:
        case [AIMessage(), ToolMessage(status="success", artifact={"handoff": True, "text": str(text)})]:
            return Result(text)
    return None


async def _late_messages(messages: Sequence[AnyMessage]) -> list[AnyMessage]:
    """Return what the person added while the answer was being written."""
    if not current_job().lead:
        return []
    return steering.unread(await current_turn().conversation.steering(), messages)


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
