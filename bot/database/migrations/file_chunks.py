"""The part of format 2 that stores large files in chunks."""

import sqlite3
from uuid import uuid4

from bot.database.interface import COLUMN_TYPES, Dialect

CHUNK_BYTES = 512 * 1024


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


def split_large_contents(connection: sqlite3.Connection) -> None:
    """Move the large files of format 1 into chunks, since deleting one whole would hold up all of SQLite.

    A file that is not moved stays readable. SQL cannot do this without loading each file many times over.
    """
    large = "SELECT rowid, conversation FROM crew_contents WHERE length(content) > ?"
    for row, conversation in connection.execute(large, [CHUNK_BYTES]).fetchall():
        upload = uuid4().hex
        with connection:
            connection.execute("BEGIN IMMEDIATE")
            with connection.blobopen("crew_contents", "content", row, readonly=True) as content:
                size = len(content)
                for number, chunk in enumerate(iter(lambda: content.read(CHUNK_BYTES), b"")):
                    values = [conversation, upload, number, chunk]
                    connection.execute("INSERT INTO crew_chunks VALUES (?, ?, ?, 0, ?)", values)
            moved = "UPDATE crew_contents SET content = x'', upload = ?, size = ? WHERE rowid = ?"
            connection.execute(moved, [upload, size, row])
