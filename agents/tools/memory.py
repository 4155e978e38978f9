"""The tools that keep and drop memories. Each records what it did, for the runtime to report."""

from collections.abc import Collection

from langchain_core.tools import BaseTool, ToolException, tool

from agents.context import current_job, current_turn
from agents.souls.soul import Soul
from agents.storage.memories import LONGEST, Memories, Owner
from agents.tools.consent import Consent, origins_of, record_action
from agents.tools.schedule import schedule_tool


def memory_tools(memories: Memories, souls: Collection[Soul] = ()) -> list[BaseTool]:
    """Build `remember`, `forget` and `schedule`, whose effects outlast the thread."""
    consent = Consent(memories, souls)

    @tool
    async def remember(fact: str, owner: Owner = "channel") -> str:
        """Keep a fact for later threads. It belongs to this person or to the whole channel."""
        fact, job = fact.strip(), current_job()
        if not 0 < len(fact) <= LONGEST:
            raise ToolException(f"A memory holds at least one and at most {LONGEST} characters.")
        whose = "about you" if owner == "person" else "for everyone in this channel"
        await consent.obtain("remember", f"Shall I remember this {whose}?", fact)
        await memories.add(current_turn(), fact, owner, "" if job.lead else job.soul, await origins_of(fact))
        await record_action("remembered", fact)
        return "Remembered."

    @tool
    async def forget(fact: str) -> str:
        """Drop a remembered fact, given in its exact words."""
        fact = fact.strip()
        found = [memory for memory in await memories.for_turn() if memory.text == fact]
        if not found:
            return 'No memory has these words. The person can say "memories".'
        await consent.obtain("forget", "Shall I forget this?", fact)
        # Recorded first: after a crash between the two, the call would find nothing left to record.
        await record_action("forgotten", fact)
        await memories.remove(found)
        return "Forgotten."

    return [remember, forget, schedule_tool(consent)]
