"""Tools whose effect outlasts the thread: memories and schedules."""

from langchain_core.tools import BaseTool, tool
from pydantic.json_schema import SkipJsonSchema

from agents.context import current_job, current_turn
from agents.storage.memories import Memories, Owner


def memory_tools(memories: Memories) -> list[BaseTool]:
    @tool
    async def remember(fact: str, owner: Owner = "channel") -> str:
        """Keep a fact for later threads. It belongs to this person or to the whole channel."""
        job = current_job()
        await memories.add(current_turn(), fact.strip(), owner, "" if job.lead else job.soul)
        return "Remembered."

    @tool
    async def forget(fact: str) -> str:
        """Drop a remembered fact, given in its exact words."""
        found = [memory for memory in await memories.for_turn() if memory.text == fact.strip()]
        await memories.remove(found)
        return "Forgotten." if found else 'No memory has these words. The person can say "memories".'

    return [remember, forget]


@tool
async def schedule(cron: str, request: str, timezone: str | SkipJsonSchema[None] = None) -> str:
    """Repeat a request in this thread. `cron` has five fields. Give an IANA `timezone` only if one is named."""
    turn = current_turn()
    if turn.schedules is None:
        raise ValueError("Schedules need Slack or Discord.")
    return await turn.schedules.add(cron, timezone or turn.person.timezone, request)
