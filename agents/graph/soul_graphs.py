"""The souls as graphs, and how one of them gives work to another."""

import asyncio
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Any, TypeVar

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.config import get_config
from langgraph.graph import StateGraph
from langgraph.graph.state import CompiledStateGraph
from pydantic import BaseModel, ValidationError

from agents import evidence
from agents.channels import channel_file
from agents.context import Job, current_turn, report, working_on
from agents.graph.prompt import background, compose, keep_result, new_frame
from agents.graph.send_back import send_back_notice
from agents.graph.steering import CalledOff, heard_count, stop_line
from agents.graph.steps import record_decision, task_step
from agents.graph.work import Result, notice, result_of, spoken
from agents.models.client import Models
from agents.models.errors import ModelFailed
from agents.seam import Person
from agents.souls.roster import lead_of
from agents.souls.soul import Soul

Graph = CompiledStateGraph[Any, Any, Any, Any]
Decision = TypeVar("Decision", bound=BaseModel)


@dataclass(frozen=True)
class Delivered(Result):
    consulted: Sequence[ToolMessage] = ()
    """What the soul's own tools returned without an error."""


def may_use(soul: Soul, person: Person) -> bool:
    names = {person.id, person.id.partition(":")[2], *person.groups}
    return not soul.allow or person.admin or not names.isdisjoint(soul.allow)


def out_of_time(soul: Soul) -> str:
    return f"{soul.name} reached its time limit of {soul.timeout:g} seconds. Try a smaller request."


class SoulGraphs:
    def __init__(
        self,
        souls: dict[str, Soul],
        models: Models,
        build: Callable[[Soul, "SoulGraphs"], StateGraph[Any, Any, Any, Any]],
    ) -> None:
        self.souls = souls
        self._models = models
        self._builders = {name: build(soul, self) for name, soul in souls.items()}
        self._compiled: dict[str, Graph] = {}

    def graph(self, name: str) -> Graph:
        """Compile a soul's graph on its first use. Called inside a node, it uses the turn's checkpointer."""
        if name not in self._compiled:
            self._compiled[name] = self._builders[name].compile(name=name).with_config(recursion_limit=1000)
        return self._compiled[name]

    def lead_of(self, channel: str) -> Soul:
        return lead_of(channel, self.souls, channel_file())

    async def assign(self, name: str, task: str, *, label: str = "") -> Delivered:
        """Have a soul do a task in a context of its own. Call it from a graph's node, once.

        A soul that fails, runs out of time or budget, or is not for this person gives a result that is not ok.
        `label` tells this job from its neighbours in the thread's status. Raises `CalledOff`, which ends a group
        at once, if the soul finds that the person no longer wants the work.
        """
        turn, soul = current_turn(), self.souls.get(name)
        if not soul or not may_use(soul, turn.person):
            refusal = f"{name} is not available to this person."
            return Delivered(refusal, ok=False, checked=refusal)
        node = get_config()["configurable"]["checkpoint_ns"]
        job = Job(sha256(f"{turn.id}/{node}/{name}".encode()).hexdigest()[:16], name, internal=soul.internal)
        with working_on(turn, job):
            report(f"working on: {label}" if label else "")
            async with task_step(task) as step:
                messages = await self._work(soul, [*await background(soul), HumanMessage(task)])
                if line := stop_line(messages[-1]):
                    raise CalledOff(line)
                lost = Result(f"{name} was changed while it worked. Give it the task again.", ok=False)
                result = result_of(messages) or lost
                step.ok = result.ok
            verdict = "done" if result.ok else "did not finish"
            report(f"{verdict}: {label}" if label else "", done=True)
        await keep_result(soul, job.id, task, result.text)
        checked = await evidence.annotate(result.text, turn, None if soul.pattern else job.id)
        consulted = [m for m in messages if isinstance(m, ToolMessage) and m.status == "success"]
        return Delivered(result.text, result.ok, checked, heard_count(messages), consulted)

    async def _work(self, soul: Soul, messages: Sequence[AnyMessage]) -> list[AnyMessage]:
        try:
            async with asyncio.timeout(soul.timeout):
                state = await self.graph(soul.name).ainvoke({"messages": messages})
        except TimeoutError:
            state = Result(out_of_time(soul), ok=False).update()
        return list(state["messages"])

    async def decide(self, soul: Soul, question: str, form: type[Decision]) -> Decision | None:
        """Have a soul's model fill in a form. None if it fails to twice.

        Raises `ModelFailed`, `ModelUnavailable` or `OverBudget`.
        """
        schema = convert_to_openai_tool(form)
        name, messages = schema["function"]["name"], await _first_messages(soul, question)
        started = time.monotonic()
        for _ in range(2):
            reply = await self._ask(soul, messages, tools=[schema], tool_choice=name)
            try:
                if reply.tool_calls:
                    decision = form.model_validate(reply.tool_calls[0]["args"])
                else:
                    decision = form.model_validate_json(reply.text.strip("`\n ").removeprefix("json"))
            except ValidationError as error:
                fault = f"Call {name} with valid arguments. {error}"
                results = [ToolMessage(fault, tool_call_id=call["id"]) for call in reply.tool_calls]
                messages += [reply, *results] if results else [reply, notice("form", fault)]
            else:
                filled_in = decision.model_dump(exclude_unset=True)
                await record_decision(soul.name, name, filled_in, time.monotonic() - started)
                return decision
        return None

    async def answer(self, soul: Soul, question: str) -> str:
        """Have a group's own model write an answer. One that fails the evidence check goes back once.

        Raises `ModelFailed`, `ModelUnavailable` or `OverBudget`.
        """
        messages = await _first_messages(soul, question)
        reply = await self._ask(soul, messages)
        if sent_back := await send_back_notice(reply, None):
            reply = await self._ask(soul, [*messages, reply, sent_back])
        return str(reply.text)

    async def _ask(self, soul: Soul, messages: Sequence[AnyMessage], **form: Any) -> AIMessage:
        turn, names = current_turn(), [soul.model, *soul.fallbacks]
        if not may_use(soul, turn.person):
            raise ModelFailed(f"{soul.name} is not available to this person.")
        try:
            with working_on(turn, Job(f"decision/{soul.name}", soul.name)):
                async with asyncio.timeout(soul.timeout):
                    prompt = await compose(soul.prompt, await new_frame(), messages)
                    return await self._models.ask(prompt, names=names, temperature=soul.temperature, **form)
        except TimeoutError:
            raise ModelFailed(out_of_time(soul)) from None


async def _first_messages(soul: Soul, question: str) -> list[AnyMessage]:
    steering = await current_turn().conversation.steering()
    return [*await background(soul), HumanMessage(question), *map(spoken, steering)]
