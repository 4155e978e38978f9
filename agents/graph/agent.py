"""A soul's loop: think, call tools, think again, and hold the answer against the evidence.

The node names are stored in checkpoints.
"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage
from langgraph.graph import END, START, StateGraph
from langgraph.types import Send

from agents import evidence
from agents.context import current_job, current_turn, report
from agents.graph.prompt import clipped, compose
from agents.graph.toolbox import Toolbox
from agents.graph.work import Result, Work, notice, since_request, spoken
from agents.models.client import Models
from agents.models.errors import ModelFailed, TooLong
from agents.seam import OverBudget, Preview
from agents.souls.soul import Soul
from agents.storage.memories import Memory

SAME_STEPS = 4
"""This many equal steps in a row are a loop."""
SQUEEZED_CHARACTERS = 1_500
PREVIEW_CHARACTERS = 1_200


@dataclass(frozen=True)
class Agent:
    soul: Soul
    instructions: str
    toolbox: Toolbox
    models: Models
    memories: Callable[[], Awaitable[Sequence[Memory]]]

    def graph(self) -> StateGraph[Work]:
        graph = StateGraph(Work)
        graph.add_node("think", self._think)
        graph.add_node("tools", self.toolbox.node)
        graph.add_edge(START, "think")
        graph.add_conditional_edges("think", _next, ["think", "tools", END])
        graph.add_edge("tools", "think")
        return graph

    async def _think(self, state: Work) -> dict[str, Any]:
        turn, job = current_turn(), current_job()
        steering = await turn.conversation.steering()
        seen = {message.id for message in state["messages"]}
        news: list[AnyMessage] = [spoken(line) for line in steering if line.id not in seen]
        messages = [*state["messages"], *news]
        work = since_request(messages)
        # After steering the lead has the last word, since the new message may not be for the specialist.
        if not steering and (handed := _handed_off(work)):
            return handed.update()

        spent = self._spent(work)
        if spent:
            news.append(notice("limit", "You can call no more tools. Answer now with what you have."))
        report("thinking")
        try:
            reply = await self._ask([*state["messages"], *news], final=spent, preview=job.lead and not work)
        except (ModelFailed, OverBudget) as error:
            return _given_up(str(error), messages)
        if reply.tool_calls and spent:
            reason = f"{self.soul.name} kept calling tools without reaching an answer, so I stopped it."
            return _given_up(f"{reason} Try a smaller or more exact request.", messages)
        news.append(reply)
        if not reply.tool_calls:
            news += await _sent_back(reply, work) or await _late({*seen, *(line.id for line in steering)})
        return {"messages": news}

    def _spent(self, work: Sequence[AnyMessage]) -> bool:
        steps = [[(c["name"], c["args"]) for c in m.tool_calls] for m in work if isinstance(m, AIMessage)]
        looping = len(steps) >= SAME_STEPS and all(step == steps[-1] for step in steps[-SAME_STEPS:])
        return looping or len(steps) >= self.soul.max_steps

    async def _ask(self, work: Sequence[AnyMessage], *, final: bool, preview: bool) -> AIMessage:
        tools = [offer.schema for offer in self.toolbox.offered().values()]

        async def ask(messages: Sequence[AnyMessage]) -> AIMessage:
            return await self.models.ask(
                messages,
                names=[self.soul.model, *self.soul.fallbacks],
                tools=tools,
                tool_choice="none" if final and tools else None,
                temperature=self.soul.temperature,
                on_text=_preview if preview else None,
            )

        messages = await compose(self.instructions, await self.memories(), work)
        try:
            reply = await ask(messages)
        except TooLong:
            reply = await ask(_squeezed(messages, len(work)))
        # A provider's id may repeat, and a message with a known id would replace the earlier one.
        reply.id = None
        return reply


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
    """The result of a lone delegation that asked for a handoff and succeeded."""
    match work[-2:]:
        case [AIMessage(), ToolMessage(status="success", artifact={"handoff": True, "text": str(text)})]:
            return Result(text)
    return None


async def _sent_back(reply: AIMessage, work: Sequence[AnyMessage]) -> list[AnyMessage]:
    if any(message.response_metadata.get("notice") == "faults" for message in work):
        return []
    job = current_job()
    faults = await evidence.find_problems(str(reply.text), current_turn(), None if job.lead else job.id)
    if not faults:
        return []
    listed = "\n".join(f"- {fault}" for fault in faults)
    text = f"Your answer was not sent: it failed the evidence check.\n{listed}\nMend it and give it again, whole."
    return [notice("faults", text)]


async def _late(seen: set[str | None]) -> list[AnyMessage]:
    """What the person added while the answer was being written."""
    if not current_job().lead:
        return []
    late = [spoken(line) for line in await current_turn().conversation.steering() if line.id not in seen]
    text = "That reply was not sent, because the person wrote more. Give one reply that covers everything."
    return [notice("late", text), *late] if late else []


def _given_up(reason: str, messages: Sequence[AnyMessage]) -> dict[str, Any]:
    """End with the reason, and with what the specialists had delivered."""
    delivered = [
        m.artifact["text"].replace(reason, "").strip()
        for m in messages
        if isinstance(m, ToolMessage) and isinstance(m.artifact, dict) and "text" in m.artifact
    ]
    delivered = [text for text in dict.fromkeys(delivered) if text]
    parts = [reason, "What I have so far:", *delivered] if delivered else [reason]
    return Result("\n\n".join(parts), ok=False).update()


def _squeezed(messages: Sequence[AnyMessage], own: int) -> list[AnyMessage]:
    """For a model that found the prompt too long: less history, and older messages cut short."""
    system, *history = messages[:-own]
    *older, last = [*history[:1], *history[1:][-4:], *messages[-own:]]

    def cut(message: AnyMessage, limit: int) -> AnyMessage:
        if isinstance(message, HumanMessage | ToolMessage) or len(message.text) > limit:
            return message.model_copy(update={"content": clipped(str(message.text), limit)})
        return message

    return [system, *(cut(m, SQUEEZED_CHARACTERS) for m in older), cut(last, 4 * SQUEEZED_CHARACTERS)]
