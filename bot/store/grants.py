"""The operator's sign-ins to MCP servers. They arrive here encrypted, and belong to no thread and no person."""

from dataclasses import dataclass

from bot.database.interface import Queries


@dataclass(frozen=True)
class StoredGrants:
    """The seam's `GrantRows`."""

    database: Queries

    async def read(self, key: str) -> str | None:
        rows = await self.database.rows("SELECT sealed FROM crew_grants WHERE key = ?", key)
        return rows[0]["sealed"] if rows else None

    async def write(self, key: str, sealed: str) -> None:
        sql = "INSERT INTO crew_grants VALUES (?, ?) ON CONFLICT (key) DO UPDATE SET sealed = excluded.sealed"
        await self.database.rows(sql, key, sealed)

    async def replace(self, key: str, old: str, new: str) -> bool:
        # The new value matches too, since a statement may be applied twice.
        sql = "UPDATE crew_grants SET sealed = ? WHERE key = ? AND sealed IN (?, ?) RETURNING key"
        return bool(await self.database.rows(sql, new, key, old, new))

    async def remove(self, key: str) -> bool:
        return bool(await self.database.rows("DELETE FROM crew_grants WHERE key = ? RETURNING key", key))
