"""One cheap decision, by keyword or by model, gives the whole task to one member."""

import re
from collections.abc import Sequence
from typing import Any

from langgraph.graph import StateGraph
from langgraph.types import Command
from pydantic import BaseModel, Field

from agents.context import report
from agents.graph.soul_graphs import SoulGraphs
from agents.patterns import group
from agents.patterns.group import GroupState, Next, paragraphs, section
from agents.patterns.options import Router, options_of
from agents.souls.soul import Soul

# Thai, Chinese and Japanese put no space around a word, and Korean none before a particle.
_LETTER = r"[^\W\u0e00-\u0e7f\u3000-\ud7af]"


class Route(BaseModel):
    """Choose the one member that fits the task best."""

    reason: str = Field(default="", description="One short sentence.")
    member: str = Field(default="", description="The member's name.")
    question: str = Field(default="", description="Only if you cannot choose without asking the person.")


class RouterState(GroupState, total=False):
    member: str


def _any_of(keywords: Sequence[str]) -> re.Pattern[str]:
    words = "|".join(r"\s+".join(map(re.escape, keyword.casefold().split())) for keyword in keywords)
    return re.compile(rf"(?<!{_LETTER})(?:{words})(?!{_LETTER})")


def build(soul: Soul, graphs: SoulGraphs) -> StateGraph[Any]:
    options = options_of(soul, Router)
    shortcuts = {member: _any_of(words) for member, words in options.keywords.items() if words}

    def to(member: str, cause: str, words: str = "") -> Next:
        group.log_route(soul, member, cause, words)
        return Command(goto="work", update={"member": member})

    async def route(state: RouterState) -> Next:
        if not (members := group.allowed_members(soul, graphs)):
            return group.give_up(f"No member of {soul.name} is available to this person.")
        request = group.request_of(state).casefold()
        hits = [name for name in members if name in shortcuts and shortcuts[name].search(request)]
        if len(hits) == 1:
            return to(hits[0], "one of its keywords matched")

        fallback = options.fallback if options.fallback in members else members[0]
        question = paragraphs(
            section("Task", group.full_task(state)),
            section("Members", group.describe_members(members, graphs)),
        )
        report("choosing who takes this")
        try:
            choice = await graphs.decide(soul, question, Route) or Route()
        except group.MODEL_ERRORS:
            return to(fallback, "the fallback, since its model gave no reply")
        if (member := group.parse_name(choice.member)) in members:
            return to(member, "its model chose it", choice.reason)
        if choice.question and group.may_ask(state):
            group.log_route(soul, "the person", "its model has a question", choice.reason)
            return await group.ask_person(choice.question, then="route")
        return to(fallback, "the fallback, since its model chose no member", choice.member)

    async def work(state: RouterState) -> Next:
        report("")
        result = await group.run_member(graphs, state["member"], group.full_task(state))
        if need := group.blocker(state, result):
            return await group.ask_person(need, then="work")
        return group.finish_with(result) if result["ok"] else group.give_up(group.failure(result))

    return group.build_graph(RouterState, route, work)
