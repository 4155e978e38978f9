"""Runs one turn, from its start or from its last checkpoint, to an answer, silence, a question or a failure."""

import asyncio
from collections.abc import Sequence
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage
from langchain_core.runnables import RunnableConfig
from langgraph.errors import GraphDrained
from langgraph.runtime import RunControl
from langgraph.types import Command

from agents import evidence
from agents.context import Job, working_on
from agents.evidence.warm_up import warm_up
from agents.graph import last_run
from agents.graph.interrupts import question_of, resume_values
from agents.graph.silence import is_silent, needs_no_lead
from agents.graph.soul_graphs import Graph, SoulGraphs, may_use, out_of_time
from agents.graph.steering import CalledOff, stop_line
from agents.graph.summary import SUMMARISER, condense
from agents.graph.work import gave_up, result_of, spoken
from agents.models.client import Models
from agents.models.errors import ModelFailed
from agents.seam import ACTIVE_SOUL, Answer, Drained, Failure, Outcome, OverBudget, Person, Silence, Turn
from agents.souls.roster import reachable
from agents.souls.soul import LEAD, Soul
from agents.storage.backends import Storage
from agents.telemetry.spans import name_lead, with_turn_span


class Team:
    """The seam's `Team`, on LangGraph."""

    def __init__(
        self, graphs: SoulGraphs, models: Models, storage: Storage, *, history_characters: int
    ) -> None:
        self.graph = graphs.graph(LEAD)
        self.memories = storage.memories
        self._souls = graphs.souls
        self._models = models
        self._checkpoints = storage.checkpoints
        self._history_characters = history_characters
        self._graphs = graphs
        self._leads: dict[str, Graph] = {}
        self._control = RunControl()

    async def warm_up(self) -> None:
        await asyncio.to_thread(warm_up)

    def drain(self) -> None:
        self._control.request_drain()

    def roster(self, channel: str, person: Person) -> list[Soul]:
        return reachable(self._graphs.lead_of(channel), self._souls, lambda soul: may_use(soul, person))

    async def checkpoint(self, thread_id: str) -> str | None:
        return await self._checkpoints.latest(thread_id)

    async def drop_checkpoints(self, thread_id: str, turn_id: str) -> None:
        await self._checkpoints.delete_turn(thread_id, turn_id)

    async def check_files(self, turn: Turn, paths: Sequence[str]) -> Sequence[str]:
        return await evidence.check_files(turn, paths)

    @with_turn_span
    async def run(self, turn: Turn) -> Outcome:
        try:
            # A deploy may have removed the node that a checkpoint waits for. Then the turn starts over.
            outcome = await self._run(turn, turn.id) or await self._run(turn, f"{turn.id}.again")
        except GraphDrained as drained:
            raise Drained from drained
        except (ModelFailed, OverBudget) as error:
            return Failure(str(error))
        return outcome or Failure("The team was changed while it worked on this. Please ask again.")

    async def _run(self, turn: Turn, scope: str) -> Outcome | None:
        config: RunnableConfig = {"configurable": {"thread_id": turn.thread_id, "turn": scope}}
        saved = await self._checkpoints.aget_tuple(config) if turn.resumed else None
        soul = self._souls.get(str(saved.metadata.get("lead"))) if saved else await self._lead(turn)
        if not soul:
            return (
                None if saved else Failure(f'{turn.soul} does not work here for you. "help" lists who does.')
            )
        if not may_use(soul, turn.person):
            return Failure(f"Sorry, {soul.name} is not open to you. An admin can change that.")
        if not saved and needs_no_lead(soul, turn):
            return Silence()
        name_lead(soul.name)
        config["metadata"] = {"lead": soul.name}
        start: Any = {"messages": [spoken(line) for line in turn.request]}
        if saved:
            start = Command(resume=resume_values(dict(turn.replies))) if turn.replies else None

        with working_on(turn, Job("lead", soul.name, lead=True)):
            await condense(self._souls[SUMMARISER], self._models, self._history_characters)
            try:
                async with asyncio.timeout(soul.timeout):
                    graph = self._checkpointed(soul)
                    state = await graph.ainvoke(start, config, durability="sync", control=self._control)
            except TimeoutError:
                return Failure(out_of_time(soul))
            except CalledOff as called_off:
                return await _stopped(str(called_off), turn)
            if pauses := state.get("__interrupt__"):
                return question_of(pauses[0])
            return await _outcome(soul, turn, state["messages"])

    def _checkpointed(self, soul: Soul) -> Graph:
        if soul.name not in self._leads:
            self._leads[soul.name] = self._graphs.graph(soul.name).copy({"checkpointer": self._checkpoints})
        return self._leads[soul.name]

    async def _lead(self, turn: Turn) -> Soul | None:
        roster = self.roster(turn.channel, turn.person)
        wanted = turn.soul or await turn.notes.get(ACTIVE_SOUL)
        return next((soul for soul in roster if soul.name == wanted), None if turn.soul else roster[0])


async def _outcome(lead: Soul, turn: Turn, messages: Sequence[AnyMessage]) -> Outcome | None:
    """Return what the lead's graph came to, or None if it ended with no result."""
    if not (result := result_of(messages)):
        return None
    last = messages[-1]
    if is_silent(last):
        await last_run.record(result.text, messages, posted=False)
        return Silence(result.text)
    if line := stop_line(last):
        return await _stopped(line, turn)
    worked = bool(lead.pattern) or any(isinstance(m, AIMessage) and m.tool_calls for m in messages)
    answer = await evidence.render_checked(result.text, turn, receipts=worked)
    if gave_up(last):
        return Failure(answer.text)
    await last_run.record(answer.said, messages, posted=True)
    return answer


async def _stopped(line: str, turn: Turn) -> Answer:
    """Work that was called off has no findings, so its one line gets no footer."""
    checked = await evidence.render_checked(line, turn, receipts=False)
    return Answer(checked.said, checked.said, stopped=True)
