"""A conversation's workspace, stored by content."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from hashlib import sha256

from bot.database.interface import Database, Statement

UNATTACHED = (
    "conversation = ? AND attached != digest "
    "AND (substr(path, 1, 4) = 'out/' OR substr(path, 1, 8) = 'article/')"
)


@dataclass(frozen=True)
class StoredFiles:
    database: Database
    conversation: str

    async def listing(self) -> Mapping[str, str]:
        sql = "SELECT path, digest, executable FROM crew_files WHERE conversation = ?"
        rows = await self.database.rows(sql, self.conversation)
        return {row["path"]: row["digest"] + "+x" * row["executable"] for row in rows}

    async def read(self, path: str) -> bytes:
        rows = await self.database.rows(
            "SELECT content FROM crew_files JOIN crew_contents USING (conversation, digest) "
            "WHERE conversation = ? AND path = ?",
            *(self.conversation, path),
        )
        if not rows:
            raise KeyError(path)
        return bytes(rows[0]["content"])

    async def save(self, changes: Mapping[str, bytes | None], executable: Collection[str] = ()) -> None:
        statements = [
            s for path, data in changes.items() for s in self._saving(path, data, path in executable)
        ]
        unused = (
            "DELETE FROM crew_contents WHERE conversation = ? "
            "AND digest NOT IN (SELECT digest FROM crew_files WHERE conversation = ?)"
        )
        await self.database.run(*statements, (unused, self.conversation, self.conversation))

    def _saving(self, path: str, content: bytes | None, executable: bool) -> list[Statement]:
        if content is None:
            return [("DELETE FROM crew_files WHERE conversation = ? AND path = ?", self.conversation, path)]
        digest = sha256(content).hexdigest()
        return [
            (
                "INSERT INTO crew_contents (conversation, digest, content) VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
                self.conversation,
                digest,
                content,
            ),
            (
                "INSERT INTO crew_files (conversation, path, digest, executable) VALUES (?, ?, ?, ?) "
                "ON CONFLICT (conversation, path) "
                "DO UPDATE SET digest = excluded.digest, executable = excluded.executable",
                *(self.conversation, path, digest, int(executable)),
            ),
        ]

    async def unattached(self) -> dict[str, int]:
        """The size of each file in `out/` and `article/` that is new or changed since the last answer."""
        rows = await self.database.rows(
            "SELECT path, length(content) AS size FROM crew_files JOIN crew_contents USING (conversation, digest) "
            f"WHERE {UNATTACHED} ORDER BY path",
            self.conversation,
        )
        return {row["path"]: row["size"] for row in rows}

    def attaching(self) -> Statement:
        return f"UPDATE crew_files SET attached = digest WHERE {UNATTACHED}", self.conversation
