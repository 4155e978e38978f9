import sqlite3
from contextlib import closing

from bot.database.sqlite_reader import QuickReader


def test_a_look_up_is_read_beside_a_writer_and_a_scan_is_handed_back(tmp_path):
    with closing(sqlite3.connect(tmp_path / "db", isolation_level=None)) as writer:
        writer.execute("PRAGMA journal_mode = WAL")
        writer.execute("CREATE TABLE crew_things (key INTEGER PRIMARY KEY, size)")
        writer.execute("BEGIN")
        writer.executemany("INSERT INTO crew_things VALUES (?, 1)", [(n,) for n in range(5_000)])
        writer.execute("COMMIT")
        look_up, scan = (
            ("SELECT size FROM crew_things WHERE key = ?", [7]),
            ("SELECT sum(size) FROM crew_things", []),
        )
        with closing(QuickReader(tmp_path / "db")) as reader:
            writer.execute("BEGIN IMMEDIATE")
            writer.execute("UPDATE crew_things SET size = 2")

            assert reader.read([look_up, scan]) is None
            assert reader.read([look_up])[0][0]["size"] == 1
            writer.execute("COMMIT")
            assert [rows[0]["size"] for rows in reader.read([look_up, look_up])] == [2, 2]
