"""Small reads of SQLite, done on the event loop.

Most reads are look-ups by key that cost less than a trip to the database's thread, and on that thread they would
wait behind large writes. With a write-ahead log a reader waits for no writer.
"""

import sqlite3
from collections.abc import Sequence
from pathlib import Path

from bot.database.interface import Row

MOST_STEPS = 5_000
"""A read that takes more of SQLite's instructions, about 0.2 ms of work, is given up."""
SLOW_TABLES = ("crew_chat_terms", "crew_chunks", "crew_contents")
"""A full-text search or a file's content can take long in a single instruction."""


class QuickReader:
    def __init__(self, path: Path) -> None:
        self._connection = sqlite3.connect(path, timeout=0, isolation_level=None, check_same_thread=False)
        self._connection.row_factory = sqlite3.Row
        self._hundreds_left = 0
        self._connection.set_progress_handler(self._is_too_long, 100)

    def read(self, statements: Sequence[tuple[str, Sequence[object]]]) -> list[list[Row]] | None:
        """Return the rows of these SELECTs, or None if they are for the database's thread after all."""
        if any("crew_" not in sql or any(table in sql for table in SLOW_TABLES) for sql, _ in statements):
            return None
        self._hundreds_left = MOST_STEPS // 100
        try:
            with self._connection as connection:
                if len(statements) > 1:
                    connection.execute("BEGIN")
                return [connection.execute(sql, values).fetchall() for sql, values in statements]
        except sqlite3.OperationalError:
            return None

    def _is_too_long(self) -> bool:
        self._hundreds_left -= 1
        return self._hundreds_left == 0

    def close(self) -> None:
        self._connection.close()
