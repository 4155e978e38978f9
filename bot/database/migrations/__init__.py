"""The format of the stored data. A released migration never changes: a new one goes at the end."""

from agents.seam import SetupError
from bot.database.interface import Database
from bot.database.migrations import format_1, format_2, format_3

MIGRATIONS = [format_1.statements, format_2.statements, format_3.statements]
"""Each gives its SQL, for a dialect and the names of the tables that exist."""
LIST_TABLES = {
    "sqlite": "SELECT name FROM sqlite_master WHERE type = 'table'",
    "postgres": "SELECT tablename AS name FROM pg_tables WHERE schemaname = current_schema()",
}


async def migrate(database: Database) -> None:
    """Bring the database to today's format. Each migration is one transaction."""
    await database.rows("CREATE TABLE IF NOT EXISTS crew_format (version INTEGER PRIMARY KEY)")
    [row] = await database.rows("SELECT coalesce(max(version), 0) AS version FROM crew_format")
    if row["version"] > len(MIGRATIONS):
        raise SetupError(
            f"The database has format {row['version']}, written by a newer threadcrew; this one knows up to "
            f"format {len(MIGRATIONS)}. Upgrade threadcrew. Nothing was changed."
        )
    for version, migration in enumerate(MIGRATIONS[row["version"] :], row["version"] + 1):
        tables = {table["name"] for table in await database.rows(LIST_TABLES[database.dialect])}
        steps = [(sql,) for sql in migration(database.dialect, tables)]
        await database.run_once(*steps, ("INSERT INTO crew_format VALUES (?)", version))
