"""Members pass the conversation to each other, and the one that answers keeps the thread's follow-ups.

A member hands over with a line of text, so any soul can be one, a group included. It cannot hand to a member that
has had this message already.
"""

import re
from collections.abc import Sequence
from typing import Any

from langgraph.graph import StateGraph
from langgraph.types import Command

from agents.context import current_job, current_turn, report
from agents.graph.soul_graphs import SoulGraphs
from agents.patterns import group
from agents.patterns.group import GroupState, Next, paragraphs, section
from agents.patterns.options import Handoffs, options_of
from agents.seam import ACTIVE_SOUL
from agents.souls.soul import Soul

BACK = "back"
_HANDOFF = re.compile(r"^[ *_`]{0,4}hand[ -]?off[*_]{0,2}:[ *_`@]{0,6}([\w-]+)", re.IGNORECASE | re.MULTILINE)


class HandoffState(GroupState, total=False):
    member: str
    cornered: bool
    """The member named nobody who can take over, and now has to answer."""


def _handoff_instructions(colleagues: Sequence[str], graphs: SoulGraphs, *, back: bool) -> str:
    ways = [group.describe_members(colleagues, graphs)]
    if back:
        ways.append(f"- {BACK}: anything that is not for this group.")
    if not any(ways):
        return "Nobody can take this over. Answer it yourself."
    how = "If this is for one of these, reply only with the line `Handoff: NAME` and a note for them."
    return "\n".join(filter(None, [how, *ways]))


def build(soul: Soul, graphs: SoulGraphs) -> StateGraph[Any]:
    options, holder = options_of(soul, Handoffs), f"holder:{soul.name}"

    async def set_active(member: str) -> None:
        """With no member, the thread's follow-ups return to the channel's lead."""
        notes = current_turn().notes
        await notes.put(holder, member)
        if member or await notes.get(ACTIVE_SOUL) == soul.name:
            await notes.put(ACTIVE_SOUL, soul.name if member else "")

    async def receive(_state: HandoffState) -> Next:
        if not (members := group.allowed_members(soul, graphs)):
            await set_active("")
            return group.give_up(f"No member of {soul.name} is available to this person.")
        active = await current_turn().notes.get(holder)
        member = active if active in members else members[0]
        group.log_route(
            soul, member, "it has the conversation" if member == active else "it is the first member"
        )
        return Command(goto="work", update={"member": member})

    async def work(state: HandoffState) -> Next:
        member, cornered = state["member"], state.get("cornered", False)
        had_it = {member, *(each["member"] for each in state["done"])}
        colleagues = [
            name for name in group.allowed_members(soul, graphs) if name not in had_it and not cornered
        ]
        back = not cornered and graphs.lead_of(current_turn().channel).name != soul.name
        notes = section("Passed on by", group.format_results(state["done"]))
        report("")
        task = paragraphs(
            group.full_task(state), soul.prompt, notes, _handoff_instructions(colleagues, graphs, back=back)
        )
        result = await group.run_member(graphs, member, task)
        if need := group.blocker(state, result):
            return await group.ask_person(need, then="work")
        if not result["ok"]:
            await set_active("")
            return group.give_up(group.failure(result))
        if not (handoff := _HANDOFF.search(result["text"])):
            await set_active(member if options.follow_ups else "")
            return group.finish_with(result)

        target = group.parse_name(handoff[1])
        if target in colleagues:
            group.log_route(soul, target, f"{member} handed over", result["text"])
            return Command(goto="work", update={"member": target, "done": [result]})
        if target == BACK and back:
            group.log_route(soul, "the lead", f"{member} handed back", result["text"])
            return Command(goto="hand_back", update={"done": [result]})
        if not cornered:
            group.log_route(soul, member, "it named nobody who can take over", result["text"])
            return Command(goto="work", update={"cornered": True})
        await set_active("")
        return group.give_up(f"The members of {soul.name} passed this around, and none of them took it.")

    async def hand_back(state: HandoffState) -> Next:
        await set_active("")
        declined = f"{soul.name} says that this is not for it."
        if not current_job().lead:
            return group.give_up(declined)
        lead = graphs.lead_of(current_turn().channel)
        result = await graphs.assign(lead.name, paragraphs(group.full_task(state), f"({declined})"))
        return group.finish(result.text, result.heard) if result.ok else group.give_up(result.text)

    return group.build_graph(HandoffState, receive, work, hand_back)
