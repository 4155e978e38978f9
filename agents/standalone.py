"""A thread's storage in memory, so that the graph also runs with no chat side, as under `langgraph dev`."""

from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from hashlib import sha256
from pathlib import Path

from langgraph.config import get_config

from agents.seam import Action, ChatLine, LedgerEntry, Person, Run, Source, ToolOutput, Turn, Usage


@dataclass
class MemoryLedger:
    entries: list[LedgerEntry] = field(default_factory=list)
    said: list[str] = field(default_factory=list)
    """What people wrote."""

    async def add(self, *entries: LedgerEntry) -> None:
        self.entries += entries

    async def sources(self, keys: Collection[str]) -> Sequence[Source]:
        return [entry for entry in self.entries if isinstance(entry, Source) and entry.key in keys]

    async def runs(self) -> Sequence[Run]:
        return [entry for entry in self.entries if isinstance(entry, Run)]

    async def latest_sources(self) -> Sequence[Source]:
        return [entry for entry in self.entries if isinstance(entry, Source)]

    async def outputs(self) -> Sequence[ToolOutput]:
        return [entry for entry in self.entries if isinstance(entry, ToolOutput)]

    async def actions(self) -> Sequence[Action]:
        return [entry for entry in self.entries if isinstance(entry, Action)]

    async def given(self) -> Sequence[str]:
        return self.said + [output.text for output in await self.outputs()]


@dataclass
class MemoryFiles:
    files: dict[str, tuple[str, bytes]] = field(default_factory=dict)

    async def listing(self) -> Mapping[str, str]:
        return {path: version for path, (version, _) in self.files.items()}

    async def read(self, path: str) -> bytes:
        return self.files[path][1]

    async def stream(self, path: str) -> AsyncIterator[bytes]:
        yield self.files[path][1]

    async def save(
        self, changes: Mapping[str, bytes | Path | None], executable: Collection[str] = ()
    ) -> None:
        for path, content in changes.items():
            if content is None:
                self.files.pop(path, None)
                continue
            data = content.read_bytes() if isinstance(content, Path) else content
            self.files[path] = sha256(data).hexdigest() + ("+x" if path in executable else ""), data


@dataclass
class MemoryNotes:
    notes: dict[str, str] = field(default_factory=dict)

    async def get(self, key: str) -> str | None:
        return self.notes.get(key)

    async def put(self, key: str, text: str) -> None:
        self.notes[key] = text


@dataclass
class MemoryConversation:
    earlier: list[ChatLine] = field(default_factory=list)
    later: list[ChatLine] = field(default_factory=list)

    async def history(self) -> Sequence[ChatLine]:
        return self.earlier

    async def condense(self, through: str, summary: str) -> None:
        cut = [line.id for line in self.earlier].index(through) + 1
        self.earlier[:cut] = [ChatLine(through, "summary", "", summary)]

    async def steering(self) -> Sequence[ChatLine]:
        return self.later


@dataclass
class Tally:
    """A budget with no cap."""

    calls: list[Usage] = field(default_factory=list)

    async def check(self) -> None:
        return

    async def spend(self, usage: Usage) -> None:
        self.calls.append(usage)


def standalone_turn(thread_id: str, *request: str) -> Turn:
    person = Person("local:you", "You", admin=True)
    return Turn(
        thread_id=thread_id,
        id=thread_id,
        person=person,
        channel="local:local:local",
        request=[ChatLine(f"request-{n}", "person", person.name, text) for n, text in enumerate(request)],
        conversation=MemoryConversation(),
        ledger=MemoryLedger(said=list(request)),
        files=MemoryFiles(),
        notes=MemoryNotes(),
        budget=Tally(),
        report=lambda _event: None,
    )


_kept_turn = lru_cache(maxsize=64)(standalone_turn)


def studio_turn() -> Turn:
    """Return the turn of the Studio thread that is running: an admin's, with no budget."""
    return _kept_turn(str(get_config()["configurable"].get("thread_id")))
