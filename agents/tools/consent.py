"""What the tools whose effect outlasts the thread share.

Where others' text may have prompted a call, the requester confirms it first.
"""

from collections.abc import Collection, Sequence
from typing import Literal

from agents.context import current_job, current_turn
from agents.graph.interrupts import confirm
from agents.seam import Action
from agents.souls.soul import Soul
from agents.storage.memories import Memories
from agents.tools.untrusted import chat_lines, has_read_untrusted, mark_untrusted, requesters_words

Kind = Literal["remembered", "forgotten", "scheduled", "rescheduled", "cancelled", "listed"]


class Consent:
    def __init__(self, memories: Memories, souls: Collection[Soul]) -> None:
        self._memories = memories
        self._approved = {(soul.name, name) for soul in souls for name in soul.needs_approval}

    async def obtain(self, tool: str, question: str, text: str) -> None:
        """Raise `ToolException` if the requester is asked and declines. An approved call is not asked about."""
        approved = (current_job().soul, tool) in self._approved
        if not approved and await _may_be_anothers_wish(text, self._memories):
            confirm(question, text)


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


async def origins_of(text: str) -> Sequence[str]:
    """Return the channels from which a model may have taken this text."""
    turn = current_turn()
    if not turn.chat or await _is_requesters_wording(text):
        return ()
    return await turn.chat.origins()


async def record_action(kind: Kind, text: str) -> None:
    turn = current_turn()
    await turn.ledger.add(Action(turn.id, kind, text))
