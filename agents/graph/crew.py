"""The souls as graphs, and how one of them gives work to another."""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from hashlib import sha256
from typing import Any, TypeVar

from langchain_core.messages import AnyMessage, HumanMessage, ToolMessage
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.config import get_config
from langgraph.graph import StateGraph
from langgraph.graph.state import CompiledStateGraph
from pydantic import BaseModel, ValidationError

from agents import evidence
from agents.context import Job, current_turn, report, working_on
from agents.graph.prompt import background, compose, keep_result
from agents.graph.work import Result, notice, result_of, spoken
from agents.models.client import Models
from agents.seam import Person, Step
from agents.souls.soul import Soul

log = logging.getLogger(__name__)

Graph = CompiledStateGraph[Any, Any, Any, Any]
Decision = TypeVar("Decision", bound=BaseModel)


def may_use(soul: Soul, person: Person) -> bool:
    names = {person.id, person.id.partition(":")[2], *person.groups}
    return not soul.allow or person.admin or not names.isdisjoint(soul.allow)


def out_of_time(soul: Soul) -> str:
    return f"{soul.name} reached its time limit of {soul.timeout:g} seconds. Try a smaller request."


class Crew:
    def __init__(
        self,
        souls: dict[str, Soul],
        models: Models,
        build: Callable[[Soul, "Crew"], StateGraph[Any, Any, Any, Any]],
    ) -> None:
        self.souls = souls
        self._models = models
        # With no checkpointer of its own, a graph called inside a node uses the turn's and resumes there.
        self.graphs: dict[str, Graph] = {
            name: build(soul, self).compile(name=name).with_config(recursion_limit=1000)
            for name, soul in souls.items()
        }

    async def assign(self, name: str, task: str) -> Result:
        """Have a soul do a task in a context of its own. Call it from a graph's node, once.

        A soul that fails, runs out of time or budget, or is not for this person gives a result that is not ok.
        """
        turn, soul = current_turn(), self.souls.get(name)
        if not soul or not may_use(soul, turn.person):
            refusal = f"{name} is not available to this person."
            return Result(refusal, ok=False, checked=refusal)
        node = get_config()["configurable"]["checkpoint_ns"]
        job = Job(sha256(f"{turn.id}/{node}/{name}".encode()).hexdigest()[:16], name)
        started = time.monotonic()
        with working_on(turn, job):
            report("starting")
            result = await self._work(soul, [*await background(soul), HumanMessage(task)])
            report("done" if result.ok else "did not finish", done=True)
        turn.report(Step(name, "task", time.monotonic() - started, result.ok))
        await keep_result(soul, job.id, task, result.text)
        checked = await evidence.mark(result.text, turn, None if soul.pattern else job.id)
        return Result(result.text, result.ok, checked)

    async def _work(self, soul: Soul, messages: Sequence[AnyMessage]) -> Result:
        try:
            async with asyncio.timeout(soul.timeout):
                state = await self.graphs[soul.name].ainvoke({"messages": messages})
        except TimeoutError:
            return Result(out_of_time(soul), ok=False)
        lost = Result(f"{soul.name} was changed while it worked. Give it the task again.", ok=False)
        return result_of(state["messages"]) or lost

    async def decide(self, soul: Soul, question: str, form: type[Decision]) -> Decision | None:
        """Have a soul's model fill in a form. None if it fails to twice.

        Raises `ModelFailed` or `OverBudget`.
        """
        turn, schema = current_turn(), convert_to_openai_tool(form)
        name = schema["function"]["name"]
        steering = map(spoken, await turn.conversation.steering())
        with working_on(turn, Job(f"decision/{soul.name}", soul.name)):
            work = [*await background(soul), HumanMessage(question), *steering]
            messages = await compose(soul.prompt, (), work)
            for _ in range(2):
                reply = await self._models.ask(
                    messages,
                    names=[soul.model, *soul.fallbacks],
                    tools=[schema],
                    tool_choice=name,
                    temperature=soul.temperature,
                )
                try:
                    if reply.tool_calls:
                        return form.model_validate(reply.tool_calls[0]["args"])
                    return form.model_validate_json(reply.text.strip("`\n ").removeprefix("json"))
                except ValidationError as error:
                    fault = f"Call {name} with valid arguments. {error}"
                    results = [ToolMessage(fault, tool_call_id=call["id"]) for call in reply.tool_calls]
                    messages += [reply, *results] if results else [reply, notice("form", fault)]
        return None
