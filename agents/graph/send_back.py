"""Sends an answer that failed the evidence check back to its author."""

from langchain_core.messages import AIMessage, HumanMessage

from agents import evidence
from agents.context import current_turn
from agents.graph.steps import record_send_back
from agents.graph.work import notice

SENT_BACK = "faults"
"""The kind of the notice. It is stored in checkpoints."""


async def send_back_notice(
    reply: AIMessage, job: str | None, author: evidence.Author | None = None
) -> HumanMessage | None:
    """Return what to tell the author, or None if the answer passes. With no `job`, it speaks for the turn."""
    problems = await evidence.find_problems(str(reply.text), current_turn(), job, author=author)
    if not problems:
        return None
    await record_send_back(problems)
    listed = "\n".join(f"- {problem}" for problem in problems)
    text = f"Your answer was not sent: it failed the evidence check.\n{listed}\nMend it and give it again, whole."
    return notice(SENT_BACK, text)
