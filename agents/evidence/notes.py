"""What the check remembers of a turn from one answer to the next, also across a restart."""

import asyncio
import json
import re
import time
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Self
from weakref import WeakValueDictionary

from agents.seam import Turn

NOT_READING = {"ask_user", "calculate", "remember", "forget", "schedule", "load_skill", "stay_silent"}
NOT_READING |= {"write_file", "edit_file", "ls", "glob"}
"""The built-in tools whose result is no source."""
_SEARCHES = {"web_search", "search_chat"}
_KEY = "evidence"
_locks = WeakValueDictionary[str, asyncio.Lock]()


@dataclass(frozen=True)
class Author:
    """The names of a soul's tools, of those that gave it a result, and of the programs that it can run."""

    tools: Collection[str] = ()
    used: Collection[str] = ()
    programs: Collection[str] = ()

    @classmethod
    def of(cls, tools: Sequence[Any], used: Collection[str]) -> Self:
        sandboxes = [tool.metadata or {} for tool in tools if tool.name == "execute"]
        programs = sandboxes[0].get("programs", ["python", "bash"]) if sandboxes else ()
        return cls([tool.name for tool in tools], used, programs)


@dataclass
class TurnNote:
    turn: str
    failed: list[str] = field(default_factory=list)
    """The figures that were sent back."""
    programs: dict[str, list[str]] = field(default_factory=dict)
    """What each job that has a sandbox can run there."""
    unread_at: float | None = None
    """When a soul that researches answered without having read anything."""


def has_figure(text: str) -> bool:
    """Digits at the end of a word, as in "user12", are no figure."""
    return bool(re.search(r"(?<![A-Za-z\d])v?\d", text))


def may_need_a_source(text: str) -> bool:
    return has_figure(text) or len(text) > 80


async def load(turn: Turn) -> TurnNote:
    stored = json.loads(await turn.notes.get(_KEY) or "{}")
    return TurnNote(**stored) if stored.get("turn") == turn.id else TurnNote(turn.id)


async def record(text: str, turn: Turn, job: str | None, author: Author, failed: Sequence[str]) -> None:
    # Small talk and questions need no source, whatever tools their author has.
    is_finding = may_need_a_source(text) or (job and "read_page" in author.tools)
    researches = (
        is_finding and not text.rstrip().endswith("?") and {"web_search", "read_page"} & {*author.tools}
    )
    unread = researches and not set(author.used) - NOT_READING - _SEARCHES
    if unread and _SEARCHES & set(author.used):
        unread = not await turn.ledger.latest_sources()
    if not (failed or unread or author.programs):
        return
    async with _locks.setdefault(turn.thread_id, asyncio.Lock()):  # A turn's jobs run side by side.
        note = await load(turn)
        note.failed = list(dict.fromkeys([*note.failed, *failed]))
        note.programs[job or ""] = list(author.programs)
        if unread:
            note.unread_at = time.time()
        await turn.notes.put(_KEY, json.dumps(asdict(note)))
