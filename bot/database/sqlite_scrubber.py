"""Clears what deleted rows left in a SQLite file, in steps so short that the bot works on meanwhile.

`secure_delete` blanks a row where it lies. But when SQLite rearranges a page, older copies of its rows stay in
the page's unallocated space. VACUUM would drop them, and hold up every write until the whole file is rewritten.
This blanks that space instead. The layout is from https://www.sqlite.org/fileformat.html.

It runs as a script in a process of its own, because closing a file drops every lock that the process has on it.
"""

import os
import sqlite3
import struct
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

STEP_BYTES = 8 * 1024 * 1024
VACUUM_STEP_PAGES = 500
PAUSE_SECONDS = 0.03
"""A writer that found the file locked sleeps before it tries again. The pause lets it in."""

LOCK_BYTE_OFFSET = 1 << 30
MAP_ENTRY_BYTES = 5
BTREE_MAP_TYPES = (1, 5)
PAGE_HEADER_BYTES = {2: 12, 5: 12, 10: 8, 13: 8}
"""By page type: interior pages have a longer header than leaves."""


class Scrubber:
    """Needs a database in WAL mode with incremental auto-vacuum, whose pointer map tells each page's type."""

    def __init__(self, path: Path) -> None:
        self._wal = Path(f"{path.resolve()}-wal")
        self._file = os.open(path, os.O_RDWR)
        # A checkpoint holds up writers for as long as it waits for readers, so it gives up soon.
        self._connection = sqlite3.connect(path, timeout=0.05, isolation_level=None)
        self._execute("PRAGMA secure_delete = ON")
        self._page_size = self._execute("PRAGMA page_size")
        reserved_bytes = os.pread(self._file, 1, 20)[0]
        self._pages_per_map = (self._page_size - reserved_bytes) // MAP_ENTRY_BYTES

    def run(self) -> None:
        # Pages that are freed meanwhile are left for the next time, so that this ends.
        for _ in range(0, self._execute("PRAGMA freelist_count"), VACUUM_STEP_PAGES):
            self._execute(f"PRAGMA incremental_vacuum({VACUUM_STEP_PAGES})", script=True)
            time.sleep(PAUSE_SECONDS)
        step = STEP_BYTES // self._page_size
        for first in range(2, self._execute("PRAGMA page_count") + 1, step):
            with self._file_to_ourselves():
                last = min(first + step - 1, self._execute("PRAGMA page_count"))
                for number in range(first, last + 1):
                    if self._is_btree_page(number):
                        self._blank_unallocated_space(number)
            time.sleep(PAUSE_SECONDS)
        os.fsync(self._file)
        self._empty_wal()
        self._connection.close()

    def _execute(self, sql: str, *, script: bool = False) -> int:
        """Run a statement once the file is free, and return the first value of its result, or 0."""
        while True:
            try:
                # `execute` stops `incremental_vacuum` after its first page.
                cursor = self._connection.executescript(sql) if script else self._connection.execute(sql)
                rows = cursor.fetchall()
                return int(rows[0][0]) if rows else 0
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
                    raise
            time.sleep(PAUSE_SECONDS)

    def _empty_wal(self) -> None:
        while self._execute("PRAGMA wal_checkpoint(TRUNCATE)"):
            time.sleep(0.2)

    @contextmanager
    def _file_to_ourselves(self) -> Iterator[None]:
        """With the write lock held and the WAL empty, the file is up to date and nothing can change it."""
        while True:
            self._empty_wal()
            self._execute("BEGIN IMMEDIATE")
            if not self._wal.stat().st_size:
                break
            self._execute("ROLLBACK")
        yield
        # A commit makes other connections drop their cached pages, which they might otherwise write back.
        self._execute(f"PRAGMA user_version = {self._execute('PRAGMA user_version')}")
        self._execute("COMMIT")

    def _is_btree_page(self, number: int) -> bool:
        lock_page = LOCK_BYTE_OFFSET // self._page_size + 1
        map_page = number - (number - 2) % (self._pages_per_map + 1)
        if map_page == lock_page:
            map_page += 1
        if number <= map_page or number == lock_page:
            return False
        entry = (map_page - 1) * self._page_size + (number - map_page - 1) * MAP_ENTRY_BYTES
        return os.pread(self._file, 1, entry)[0] in BTREE_MAP_TYPES

    def _blank_unallocated_space(self, number: int) -> None:
        """That space lies between a page's cell pointers and its cells."""
        offset = (number - 1) * self._page_size
        page = os.pread(self._file, self._page_size, offset)
        page_type, _first_freeblock, cells, cells_start = struct.unpack_from(">BHHH", page)
        start = PAGE_HEADER_BYTES[page_type] + 2 * cells
        unallocated = page[start : cells_start or 65536]
        if unallocated.strip(b"\0"):
            os.pwrite(self._file, bytes(len(unallocated)), offset + start)


if __name__ == "__main__":
    Scrubber(Path(sys.argv[1])).run()
