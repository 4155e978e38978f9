"""The part of format 2 that stores large files in chunks."""

from bot.database.interface import COLUMN_TYPES, Dialect


def statements(dialect: Dialect) -> list[str]:
    # A row of crew_contents holds its bytes itself, as in format 1, or names the upload whose chunks do.
    return [
        "ALTER TABLE crew_contents ADD COLUMN upload TEXT",
        "ALTER TABLE crew_contents ADD COLUMN size BIGINT",
        "CREATE INDEX crew_contents_upload ON crew_contents (upload) WHERE upload IS NOT NULL",
        "CREATE TABLE crew_chunks (conversation TEXT NOT NULL, upload TEXT NOT NULL, number INTEGER NOT NULL, "
        f"stored_at DOUBLE PRECISION NOT NULL, content {COLUMN_TYPES[dialect]['bytes']} NOT NULL, "
        "PRIMARY KEY (conversation, upload, number))",
    ]
