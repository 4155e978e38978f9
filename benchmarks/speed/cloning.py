"""Looks into a SQLite database, and fills it with copies of the threads that it holds."""

import os
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

IDENTIFIERS = {
    "key",
    "thread",
    "turn",
    "conversation",
    "id",
    "author",
    "person",
    "partner",
    "request",
    "thread_id",
}


def used_bytes(path: Path) -> int:
    with closing(sqlite3.connect(path, 30)) as database:
        pages = "pragma_page_count, pragma_freelist_count, pragma_page_size"
        return int(
            database.execute(f"SELECT (page_count - freelist_count) * page_size FROM {pages}").fetchone()[0]
        )


def row_counts(path: Path) -> dict[str, int]:
    with closing(sqlite3.connect(path, 30)) as database:
        tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        return {name: database.execute(f"SELECT count(*) FROM {name}").fetchone()[0] for (name,) in tables}


def clone(path: Path, tables: Iterable[str], copies: int) -> None:
    """Each copy's identifiers get one prefix. Prefixes are spread like the hashes that real keys are."""
    with closing(sqlite3.connect(path, 30, isolation_level=None)) as database:
        database.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -200000;"
            "CREATE TEMP TABLE copies (prefix TEXT)"
        )
        prefixes = sorted(f"{number * 2654435761 % 2**32:08x}" for number in range(copies))
        database.executemany("INSERT INTO copies VALUES (?)", zip(prefixes))
        for table in tables:
            columns = database.execute("SELECT name, type, pk FROM pragma_table_info(?)", [table]).fetchall()
            keys = [(name, kind) for name, kind, key in columns if key]
            serial = keys[0][0] if len(keys) == 1 and keys[0][1] == "INTEGER" else None
            values = ", ".join(
                "NULL" if name == serial else f"prefix || {name}" if name in IDENTIFIERS else f'"{name}"'
                for name, _, _ in columns
            )
            database.execute(f"INSERT INTO {table} SELECT {values} FROM copies CROSS JOIN {table}")
        database.execute("PRAGMA journal_mode = WAL")
    # Or the bot's first commit would wait for all the copies to reach the disk.
    with path.open("rb") as file:
        os.fsync(file.fileno())
