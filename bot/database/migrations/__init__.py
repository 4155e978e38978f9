"""The format of the stored data. A released migration never changes: a new one goes at the end."""

from agents.seam import SetupError
from bot.database.interface import Database
from bot.database.migrations import file_chunks, format_1

MIGRATIONS = [format_1.statements, file_chunks.statements]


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
        steps = [(sql,) for sql in migration(database.dialect)]
        await database.run_once(*steps, ("INSERT INTO crew_format VALUES (?)", version))
