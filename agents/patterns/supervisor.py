"""The group's model picks the next member until the work is finished."""

from typing import Any

from langgraph.graph import StateGraph
from langgraph.types import Command
from pydantic import BaseModel, Field

from agents.context import report
from agents.graph.soul_graphs import SoulGraphs
from agents.patterns import group
from agents.patterns.group import GroupState, Next, paragraphs, section
from agents.patterns.options import ASK, FINISH
from agents.souls.soul import Soul


class NextStep(BaseModel):
    """Choose who works next. When a member did not finish, try another or give a better task."""

    reason: str = Field(default="", description="One short sentence.")
    next: str = Field(
        description=f"A member's name, `{FINISH}` once the task is done, or `{ASK}` for the person."
    )
    task: str = Field(default="", description="What that member is to do, or the question for the person.")


class SupervisorState(GroupState, total=False):
    member: str
    task: str
    steps: int
    correction: str


def build(soul: Soul, graphs: SoulGraphs) -> StateGraph[Any]:
    async def decide(state: SupervisorState) -> Next:
        members, done, steps = group.allowed_members(soul, graphs), state["done"], state.get("steps", 0)
        report("choosing the next step")
        question = paragraphs(
            section("Task", group.full_task(state)),
            section("Members", group.describe_members(members, graphs)),
            section("Results so far", group.format_results(done)),
            state.get("correction", ""),
        )
        try:
            step = await graphs.decide(soul, question, NextStep)
        except group.MODEL_ERRORS as error:
            return group.give_up(str(error), done)
        if not step:
            return group.give_up(f"{soul.name} could not decide on a next step.", done)

        choice = group.parse_name(step.next)
        if choice == FINISH and done:
            group.log_route(soul, "the end", "its model found the work finished", step.reason)
            return Command(goto="conclude")
        if choice == ASK and step.task and group.may_ask(state):
            group.log_route(soul, "the person", "its model has a question", step.reason)
            return await group.ask_person(step.task, then="decide")
        if steps >= soul.max_steps:
            group.log_route(soul, "the end", "it reached its step limit", step.reason)
            return group.give_up(f"{soul.name} reached its limit of {steps} steps before it finished.", done)
        if choice not in members:
            group.log_route(soul, "itself", "its model chose no member", step.next)
            correction = f"`{choice[:80]}` is not possible now. Choose a member."
            return Command(goto="decide", update={"steps": steps + 1, "correction": correction})
        after = f" after {done[-1]['member']} did not finish" if done and not done[-1]["ok"] else ""
        group.log_route(soul, choice, f"its model chose it{after}", step.reason)
        return Command(goto="work", update={"member": choice, "task": step.task, "steps": steps + 1})

    async def work(state: SupervisorState) -> Next:
        report("")
        task = paragraphs(
            state["task"],
            section("The whole task", group.full_task(state)),
            section("Results so far", group.format_results(state["done"])),
        )
        result = await group.run_member(graphs, state["member"], task, state["task"][:200])
        return Command(goto="decide", update={"done": [result], "correction": ""})

    async def conclude(state: SupervisorState) -> Next:
        last = state["done"][-1]
        gaps = "" if last["ok"] else group.failure(last)
        return await group.merge_results(soul, graphs, state, gaps, last.get("heard", 0))

    return group.build_graph(SupervisorState, decide, work, conclude)
