"""Tools whose effect outlasts the thread: memories and schedules.

Each records what it did, for the runtime to report. Where others' text may have prompted the call, the
requester confirms it first.
"""

from collections.abc import Collection, Sequence
from typing import Literal

from cron_descriptor import ExpressionDescriptor, FormatError, Options  # type: ignore[import-untyped]
from croniter import croniter
from langchain_core.tools import BaseTool, ToolException, tool
from pydantic.json_schema import SkipJsonSchema

from agents.context import current_job, current_turn
from agents.graph.interrupts import confirm
from agents.seam import Action
from agents.souls.soul import Soul
from agents.storage.memories import LONGEST, Memories, Owner
from agents.tools.untrusted import chat_lines, has_read_untrusted, mark_untrusted, requesters_words

LONGEST_REQUEST = 10_000


def memory_tools(memories: Memories, souls: Collection[Soul] = ()) -> list[BaseTool]:
    """Build `remember`, `forget` and `schedule`. One that needs approval anyway does not ask a second time."""
    approved = {(soul.name, name) for soul in souls for name in soul.needs_approval}

    async def confirm_if_needed(name: str, question: str, text: str) -> None:
        if (current_job().soul, name) not in approved and await _may_be_anothers_wish(text, memories):
            confirm(question, text)

    @tool
    async def remember(fact: str, owner: Owner = "channel") -> str:
        """Keep a fact for later threads. It belongs to this person or to the whole channel."""
        fact, job = fact.strip(), current_job()
        if not 0 < len(fact) <= LONGEST:
            raise ToolException(f"A memory holds at least one and at most {LONGEST} characters.")
        whose = "about you" if owner == "person" else "for everyone in this channel"
        await confirm_if_needed("remember", f"Shall I remember this {whose}?", fact)
        await memories.add(current_turn(), fact, owner, "" if job.lead else job.soul, await _origins_of(fact))
        await _record("remembered", fact)
        return "Remembered."

    @tool
    async def forget(fact: str) -> str:
        """Drop a remembered fact, given in its exact words."""
        fact = fact.strip()
        found = [memory for memory in await memories.for_turn() if memory.text == fact]
        if not found:
            return 'No memory has these words. The person can say "memories".'
        await confirm_if_needed("forget", "Shall I forget this?", fact)
        # Recorded first: after a crash between the two, the call would find nothing left to record.
        await _record("forgotten", fact)
        await memories.remove(found)
        return "Forgotten."

    @tool
    async def schedule(cron: str, request: str, timezone: str | SkipJsonSchema[None] = None) -> str:
        """Repeat a request in this thread. `cron` has five fields. Give an IANA `timezone` only if one is named."""
        turn, request = current_turn(), request.strip()
        if turn.schedules is None:
            raise ToolException("Schedules need Slack or Discord.")
        if not 0 < len(request) <= LONGEST_REQUEST:
            raise ToolException(f"A request holds at least one and at most {LONGEST_REQUEST} characters.")
        timezone = timezone or turn.person.timezone
        timing = f"{_in_words(cron)}, {timezone} time"
        question = "Shall I schedule this? It will run in your name."
        await confirm_if_needed("schedule", question, f"{request}\n\n{timing}")
        if turn.chat and await _origins_of(request):
            await turn.chat.tie_schedule(request)
        described = await turn.schedules.add(cron, timezone, request)
        await _record("scheduled", f"{request} ({timing})")
        return described

    return [remember, forget, schedule]


async def _may_be_anothers_wish(text: str, memories: Memories) -> bool:
    turn = current_turn()
    if await has_read_untrusted(turn, count_nearby=False):
        return True
    # Others' memories and nearby messages are in most prompts of a channel, so the requester's very words pass.
    others_nearby = any(line.foreign for line in await chat_lines(turn))
    if not others_nearby and all(memory.by == turn.person.id for memory in await memories.for_turn()):
        return False
    if await _is_requesters_wording(text):
        return False
    # The call runs again when the reply comes, and must wait for it even if that memory has gone by then.
    await mark_untrusted(turn)
    return True


async def _is_requesters_wording(text: str) -> bool:
    return text.rstrip(".").casefold() in (await requesters_words(current_turn())).casefold()


async def _origins_of(text: str) -> Sequence[str]:
    """Return the channels from which a model may have taken this text."""
    turn = current_turn()
    if not turn.chat or await _is_requesters_wording(text):
        return ()
    return await turn.chat.origins()


async def _record(kind: Literal["remembered", "forgotten", "scheduled"], text: str) -> None:
    turn = current_turn()
    await turn.ledger.add(Action(turn.id, kind, text))


def _in_words(cron: str) -> str:
    cron = " ".join(cron.split())
    if len(cron.split()) != 5 or not croniter.is_valid(cron):
        raise ToolException(f"{cron!r} is not a five-field cron expression, such as 0 9 * * 1.")
    try:
        options = Options(use_24hour_time_format=True, locale_code="en_US")
        return str(ExpressionDescriptor(cron, options).get_description())
    except FormatError:
        return cron
