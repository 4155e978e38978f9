"""The group's model picks the next member until the work is finished."""

from typing import Any

from langgraph.graph import StateGraph
from langgraph.types import Command
from pydantic import BaseModel, Field

from agents.context import report
from agents.graph.soul_graphs import SoulGraphs
from agents.patterns import group
from agents.patterns.group import GroupWork, Next, paragraphs, section
from agents.patterns.options import ASK, FINISH
from agents.souls.soul import Soul


class NextStep(BaseModel):
    """Choose who works next. When a member did not finish, try another or give a better task."""

    reason: str = Field(default="", description="One short sentence.")
    next: str = Field(
        description=f"A member's name, `{FINISH}` once the task is done, or `{ASK}` for the person."
    )
    task: str = Field(default="", description="What that member is to do, or the question for the person.")


class Supervision(GroupWork, total=False):
    member: str
    task: str
    steps: int
    correction: str


def build(soul: Soul, graphs: SoulGraphs) -> StateGraph[Any]:
    async def decide(state: Supervision) -> Next:
        members, done, steps = group.open_members(soul, graphs), state["done"], state.get("steps", 0)
        report("choosing the next step")
        question = paragraphs(
            section("Task", group.brief(state)),
            section("Members", group.described(members, graphs)),
            section("Results so far", group.shown(done)),
            state.get("correction", ""),
        )
        try:
            step = await graphs.decide(soul, question, NextStep)
        except group.NO_REPLY as error:
            return group.give_up(str(error), done)
        if not step:
            return group.give_up(f"{soul.name} could not decide on a next step.", done)

        choice = group.name_in(step.next)
        if choice == FINISH and done:
            group.routed(soul, "the end", "its model found the work finished", step.reason)
            return Command(goto="conclude")
        if choice == ASK and step.task and group.may_ask(state):
            group.routed(soul, "the person", "its model has a question", step.reason)
            return await group.put_question(step.task, then="decide")
        if steps >= soul.max_steps:
            group.routed(soul, "the end", "it reached its step limit", step.reason)
            return group.give_up(f"{soul.name} reached its limit of {steps} steps before it finished.", done)
        if choice not in members:
            group.routed(soul, "itself", "its model chose no member", step.next)
            correction = f"`{choice[:80]}` is not possible now. Choose a member."
            return Command(goto="decide", update={"steps": steps + 1, "correction": correction})
        after = f" after {done[-1]['member']} did not finish" if done and not done[-1]["ok"] else ""
        group.routed(soul, choice, f"its model chose it{after}", step.reason)
        return Command(goto="work", update={"member": choice, "task": step.task, "steps": steps + 1})

    async def work(state: Supervision) -> Next:
        report(f"waiting for {state['member']}")
        task = paragraphs(
            state["task"],
            section("The whole task", group.brief(state)),
            section("Results so far", group.shown(state["done"])),
        )
        result = await group.contribution(graphs, state["member"], task, state["task"][:200])
        return Command(goto="decide", update={"done": [result], "correction": ""})

    async def conclude(state: Supervision) -> Next:
        last = state["done"][-1]
        return await group.merged(soul, graphs, state, *[group.failure(last)] * (not last["ok"]))

    return group.graph_of(Supervision, decide, work, conclude)
