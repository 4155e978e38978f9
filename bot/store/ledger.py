"""A conversation's ledger: what was retrieved and what ran."""

import json
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from typing import TypeVar

from agents.seam import Action, LedgerEntry, Run, Source, ToolOutput
from bot.database.interface import Queries, Statement, digest, marks

Entry = TypeVar("Entry", Source, Run, ToolOutput, Action)
KINDS = {Source: "Source", Run: "Run", ToolOutput: "Output", Action: "Action"}
"""The stored name of each kind of entry."""
LATEST = 200
"""How many entries of each kind an answer is held against."""


@dataclass(frozen=True)
class StoredLedger:
    database: Queries
    conversation: str

    async def add(self, *entries: LedgerEntry) -> None:
        await self.database.run(*map(self._insert, entries))

    def _insert(self, entry: LedgerEntry) -> Statement:
        fields = asdict(entry)
        subject = digest(entry.key) if isinstance(entry, Source) else ""
        # A page that is read again with the same text is stored once.
        content = digest({**fields, "retrieved_at": None})
        return (
            "INSERT INTO crew_ledger (conversation, kind, subject, digest, entry) VALUES (?, ?, ?, ?, ?) "
            "ON CONFLICT DO NOTHING",
            self.conversation,
            KINDS[type(entry)],
            subject,
            content,
            json.dumps(fields, ensure_ascii=False),
        )

    async def sources(self, keys: Collection[str]) -> Sequence[Source]:
        if not (subjects := [digest(key) for key in keys]):
            return []
        rows = await self.database.rows(
            "SELECT entry FROM crew_ledger WHERE conversation = ? AND kind = 'Source' "
            f"AND subject IN ({marks(subjects)}) ORDER BY number",
            self.conversation,
            *subjects,
        )
        return [Source(**json.loads(row["entry"])) for row in rows]

    async def _latest(self, kind: type[Entry]) -> list[Entry]:
        sql = "SELECT entry FROM crew_ledger WHERE conversation = ? AND kind = ? ORDER BY number DESC LIMIT ?"
        rows = await self.database.rows(sql, self.conversation, KINDS[kind], LATEST)
        return [kind(**json.loads(row["entry"])) for row in reversed(rows)]

    async def latest_sources(self) -> Sequence[Source]:
        return await self._latest(Source)

    async def runs(self) -> Sequence[Run]:
        return await self._latest(Run)

    async def outputs(self) -> Sequence[ToolOutput]:
        return await self._latest(ToolOutput)

    async def actions(self) -> Sequence[Action]:
        return await self._latest(Action)

    async def given(self) -> Sequence[str]:
        sql = "SELECT text FROM crew_lines WHERE conversation = ? AND role = 'person'"
        said = [row["text"] for row in await self.database.rows(sql, self.conversation)]
        return said + [output.text for output in await self.outputs()]
