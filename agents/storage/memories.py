"""Facts that hold across threads, in the LangGraph store.

A memory is filed under the places where it may appear. A channel's stays in that channel. A person's follows
them around the workspace, unless it was told in a DM or a private channel: then it stays there too.
"""

from collections.abc import Sequence
from hashlib import sha256
from typing import Literal

from langgraph.store.base import BaseStore, Item, PutOp, SearchOp

from agents.context import current_turn
from agents.seam import Memory as Memory
from agents.seam import Turn
from agents.storage.checkpoints import Retrier

LONGEST = 500
MOST = 50
"""Memories of one channel, or of one person."""

Owner = Literal["person", "channel"]


def _digest(*parts: str) -> str:
    return sha256("\n".join(parts).encode()).hexdigest()[:24]


def _namespaces(audience: str, person: str) -> tuple[tuple[str, ...], ...]:
    """The channel's, the person's in this channel, and the person's in the workspace.

    The store matches namespaces by prefix, so they are all of one length.
    """
    workspace = audience.rpartition(":")[0]
    owners = [("channel", audience), ("private", audience, person), ("public", workspace, person)]
    return tuple(("memories", _digest(*owner)) for owner in owners)


def _memory(item: Item) -> Memory:
    value = item.value
    origins = tuple(value.get("origins", ()))
    return Memory(
        item.key, value["text"], value["owner"], value["soul"], value["by"], item.namespace, origins
    )


class Memories:
    def __init__(self, store: BaseStore, with_retries: Retrier) -> None:
        self._store = store
        self._with_retries = with_retries

    async def visible(self, audience: str, person: str) -> list[Memory]:
        found = await self._search(
            *(SearchOp(namespace, limit=MOST) for namespace in _namespaces(audience, person))
        )
        return [_memory(item) for item in sorted(found, key=lambda item: (item.created_at, item.key))]

    async def for_turn(self) -> list[Memory]:
        """Leave out what was drawn from a channel that this turn's readers may not draw on."""
        turn = current_turn()
        return [
            memory
            for memory in await self.visible(turn.audience, turn.person.id)
            if not memory.origins or (turn.chat and await turn.chat.admit(memory.origins))
        ]

    async def add(self, turn: Turn, text: str, owner: Owner, soul: str, origins: Sequence[str] = ()) -> None:
        if len(text) > LONGEST:
            raise ValueError(f"A memory holds at most {LONGEST} characters. Shorten it.")
        of_channel, private, public = _namespaces(turn.audience, turn.person.id)
        namespace = of_channel if owner == "channel" else private if turn.private else public
        if len(await self._search(SearchOp(namespace, limit=MOST))) >= MOST:
            raise ValueError(f'This {owner} has {MOST} memories, the limit. "memories" lists them.')
        value = {"text": text, "owner": owner, "soul": soul, "by": turn.person.id, "thread": turn.thread_id}
        key = _digest(*namespace, soul, text)[:6]
        await self._apply([PutOp(namespace, key, {**value, "origins": list(origins)})])

    async def remove(self, memories: Sequence[Memory]) -> None:
        await self._apply([PutOp(memory.namespace, memory.id, None) for memory in memories])

    async def erase(self, field: Literal["by", "thread"], value: str) -> None:
        """Remove all that a person told, or all that was told in a thread."""
        while found := await self._search(SearchOp(("memories",), {field: value}, limit=500)):
            await self._apply([PutOp(item.namespace, item.key, None) for item in found])

    async def _search(self, *searches: SearchOp) -> list[Item]:
        results = await self._with_retries(lambda: self._store.abatch(searches))
        return [i for items in results if isinstance(items, list) for i in items if isinstance(i, Item)]

    async def _apply(self, changes: Sequence[PutOp]) -> None:
        await self._with_retries(lambda: self._store.abatch(changes))
