"""A conversation's ledger: what was retrieved and what ran."""

import json
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass

from agents.seam import Output, Run, Source
from bot.database.interface import Database, Statement, digest, marks

LATEST = 200
"""How many commands, and how many tool outputs, an answer is held against."""


@dataclass(frozen=True)
class StoredLedger:
    database: Database
    conversation: str

    async def add(self, *entries: Source | Run | Output) -> None:
        await self.database.run(*map(self._adding, entries))

    def _adding(self, entry: Source | Run | Output) -> Statement:
        fields = asdict(entry)
        subject = digest(entry.key) if isinstance(entry, Source) else ""
        # A page that is read again with the same text is stored once.
        content = digest({**fields, "retrieved_at": None})
        return (
            "INSERT INTO crew_ledger (conversation, kind, subject, digest, entry) VALUES (?, ?, ?, ?, ?) "
            "ON CONFLICT DO NOTHING",
            *(
                self.conversation,
                type(entry).__name__,
                subject,
                content,
                json.dumps(fields, ensure_ascii=False),
            ),
        )

    async def sources(self, keys: Collection[str]) -> Sequence[Source]:
        if not (subjects := [digest(key) for key in keys]):
            return []
        rows = await self.database.rows(
            "SELECT entry FROM crew_ledger WHERE conversation = ? AND kind = 'Source' "
            f"AND subject IN ({marks(subjects)}) ORDER BY number",
            *(self.conversation, *subjects),
        )
        return [Source(**json.loads(row["entry"])) for row in rows]

    def _latest(self, kind: str) -> Statement:
        sql = "SELECT entry FROM crew_ledger WHERE conversation = ? AND kind = ? ORDER BY number DESC LIMIT ?"
        return sql, self.conversation, kind, LATEST

    async def runs(self) -> Sequence[Run]:
        [rows] = await self.database.run(self._latest("Run"))
        return [Run(**json.loads(row["entry"])) for row in reversed(rows)]

    async def given(self) -> Sequence[str]:
        said = "SELECT text FROM crew_lines WHERE conversation = ? AND role = 'person'", self.conversation
        lines, outputs = await self.database.run(said, self._latest("Output"))
        return [row["text"] for row in lines] + [json.loads(row["entry"])["text"] for row in outputs]
