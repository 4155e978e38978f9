"""The group's model splits the task, members do the parts side by side, and the results are merged."""

from typing import Any, TypedDict

from langgraph.graph import StateGraph
from langgraph.types import Command, Send
from pydantic import BaseModel, Field

from agents.context import report
from agents.evidence.text import literal
from agents.graph.soul_graphs import SoulGraphs
from agents.patterns import group
from agents.patterns.concurrency import branch_slot
from agents.patterns.group import GroupState, Next, paragraphs, section
from agents.patterns.options import Workers, options_of
from agents.souls.soul import Soul


class Part(BaseModel):
    member: str = Field(default="", description="The name of the member that does it.")
    task: str = Field(description="It must stand alone: no part sees another's result.")


class Split(BaseModel):
    """Split the task into parts that can be done at the same time."""

    parts: list[Part] = []
    question: str = Field(default="", description="Only if you cannot split it without asking the person.")


class WorkersState(GroupState, total=False):
    left_out: list[str]


class Share(TypedDict):
    member: str
    task: str
    whole: str
    total: int


def build(soul: Soul, graphs: SoulGraphs) -> StateGraph[Any]:
    options = options_of(soul, Workers)

    async def split(state: WorkersState) -> Next:
        if not (members := group.allowed_members(soul, graphs)):
            return group.give_up(f"No member of {soul.name} is available to this person.")
        whole = group.full_task(state)
        question = paragraphs(
            section("Task", whole),
            section("Members", group.describe_members(members, graphs)),
            f"Make at most {options.max_parts} parts.",
        )
        report("splitting the task")
        try:
            plan = await graphs.decide(soul, question, Split) or Split()
        except group.MODEL_ERRORS as error:
            return group.give_up(str(error))
        if plan.question and not plan.parts and group.may_ask(state):
            group.log_route(soul, "the person", "its model has a question")
            return await group.ask_person(plan.question, then="split")

        wanted = dict.fromkeys(
            (group.parse_name(p.member), p.task.strip()) for p in plan.parts if p.task.strip()
        )
        parts = list(wanted) or [("", group.request_of(state))]
        taken, shares = parts[: options.max_parts], []
        for name, task in taken:
            member = name if name in members else members[0]
            cause = "its model gave it a part" if name in members else "its model named no member"
            group.log_route(soul, member, cause, task)
            shares.append(Send("work", Share(member=member, task=task, whole=whole, total=len(taken))))
        return Command(goto=shares, update={"left_out": [task for _, task in parts[len(taken) :]]})

    async def work(share: Share) -> Next:
        task = paragraphs(share["task"], section("It is one part of this task", share["whole"]))
        async with branch_slot(options.max_parallel, share["total"]):
            result = await group.run_member(graphs, share["member"], task, share["task"][:200])
        return Command(goto="merge", update={"done": [result]})

    async def merge(state: WorkersState) -> Next:
        report("merging the results")
        gaps = [(each["label"], each["text"]) for each in state["done"] if not each["ok"]]
        gaps += [(task, f"Past the limit of {options.max_parts} parts.") for task in state["left_out"]]
        listed = "\n".join(f"- {literal.plain(task, 200)}: {literal.plain(why, 300)}" for task, why in gaps)
        heard = min(each.get("heard", 0) for each in state["done"])
        return await group.merge_results(soul, graphs, state, f"Not done:\n{listed}" if gaps else "", heard)

    return group.build_graph(WorkersState, split, work, merge)
