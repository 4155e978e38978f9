"""Members work in a fixed order, each building on the last."""

from typing import Any

from langgraph.graph import StateGraph
from langgraph.types import Command

from agents.context import report
from agents.graph.soul_graphs import SoulGraphs
from agents.patterns import group
from agents.patterns.group import GroupState, Next, paragraphs, section
from agents.souls.soul import Soul


def build(soul: Soul, graphs: SoulGraphs) -> StateGraph[Any]:
    async def work(state: GroupState) -> Next:
        done = state["done"]
        if len(done) >= len(soul.members):
            return group.finish_with(done[-1])
        member, place = soul.members[len(done)], f"step {len(done) + 1} of {len(soul.members)}"
        group.log_route(soul, member, place)
        report(place)
        task = paragraphs(
            group.full_task(state),
            soul.prompt,
            section("Do your part, building on this", group.format_results(done[-1:])),
        )
        result = await group.run_member(graphs, member, task)
        if need := group.blocker(state, result):
            return await group.ask_person(need, then="work")
        if not result["ok"]:
            return group.give_up(group.failure(result), done[-1:])
        return Command(goto="work", update={"done": [result]})

    return group.build_graph(GroupState, work)
