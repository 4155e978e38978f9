"""Whether a thread has read text that is not its requester's.

The answer is the thread's and not one turn's, since what a page said lives on in the team's earlier answers,
in summaries and in files. Once it is yes it stays so, in a note that every job and every worker sees.
"""

from agents.seam import UNTRUSTED, ChatLine, Turn

ATTACHMENTS = "in/"
PRIVATE = "private-chat"
"""The note that is set once the thread has read messages of a private channel."""


async def mark_untrusted(turn: Turn) -> None:
    if not await turn.notes.get(UNTRUSTED):
        await turn.notes.put(UNTRUSTED, "1")


async def mark_private(turn: Turn) -> None:
    await turn.notes.put(PRIVATE, "1")


async def holds_private_material(turn: Turn) -> bool:
    return turn.private or await has_attachments(turn) or bool(await turn.notes.get(PRIVATE))


async def has_read_untrusted(turn: Turn, *, count_nearby: bool = True) -> bool:
    """Nearby lines are those that were said in the channel just before the thread began."""
    if await turn.notes.get(UNTRUSTED):
        return True
    found = (
        any(line.foreign and (count_nearby or not line.nearby) for line in await chat_lines(turn))
        or await has_attachments(turn)
        # A thread that is older than the note has only its ledger to show what it read.
        or any(output.tool != "calculate" for output in await turn.ledger.outputs())
        or bool(await turn.ledger.runs() or await turn.ledger.latest_sources())
    )
    if found:
        await mark_untrusted(turn)
    return found


async def has_attachments(turn: Turn) -> bool:
    if any(line.files or line.images for line in await chat_lines(turn)):
        return True
    return any(path.startswith(ATTACHMENTS) for path in await turn.files.listing())


async def chat_lines(turn: Turn) -> list[ChatLine]:
    return [*await turn.conversation.history(), *turn.request, *await turn.conversation.steering()]


async def requesters_words(turn: Turn) -> str:
    """Give what the requester typed in this thread, without quotations and files."""
    lines = [line for line in await chat_lines(turn) if line.role == "person"]
    typed = [line.own_text if line.foreign else line.text for line in lines]
    return "\n".join([*typed, *turn.replies.values()])
