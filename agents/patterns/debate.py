"""Members argue in turn for some rounds, and a judge decides."""

from typing import Any

from langgraph.graph import StateGraph
from langgraph.types import Command

from agents.context import report
from agents.graph.soul_graphs import SoulGraphs
from agents.patterns import group
from agents.patterns.group import GroupState, Next, paragraphs, section
from agents.patterns.options import Debate, options_of
from agents.souls.soul import Soul


def build(soul: Soul, graphs: SoulGraphs) -> StateGraph[Any]:
    options = options_of(soul, Debate)
    arbiter = options.judge or soul.members[-1]
    sides = [member for member in soul.members if member != arbiter]

    def task_for(state: GroupState, call: str) -> str:
        heard = section("The debate so far", group.format_results(state["done"]))
        return paragraphs(section("Question", group.full_task(state)), soul.prompt, heard, call)

    async def argue(state: GroupState) -> Next:
        finished, place = divmod(len(state["done"]), len(sides))
        if finished >= options.rounds:
            return Command(goto="judge")
        label = f"round {finished + 1} of {options.rounds}"
        group.log_route(soul, sides[place], f"its turn in {label}")
        report(label)
        task = task_for(state, f"This is {label}. Make your case, and answer what the others said.")
        result = await group.run_member(graphs, sides[place], task, label)
        if need := group.blocker(state, result):
            return await group.ask_person(need, then="argue")
        return Command(goto="argue", update={"done": [result]})

    async def judge(state: GroupState) -> Next:
        done = state["done"]
        if not any(each["ok"] for each in done):
            return group.give_up(group.failure(done[-1]))
        group.log_route(soul, arbiter, "the last round is over")
        report("judging")
        result = await group.run_member(graphs, arbiter, task_for(state, "The debate is over. Decide."))
        if need := group.blocker(state, result):
            return await group.ask_person(need, then="judge")
        if not result["ok"]:
            return group.give_up(group.failure(result), done)
        unheard = [side for side in sides if not any(e["ok"] and e["member"] == side for e in done)]
        caveat = f"Not heard, because of a failure: {', '.join(unheard)}." if unheard else ""
        return group.finish_with(result, caveat)

    return group.build_graph(GroupState, argue, judge)
