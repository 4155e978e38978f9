"""What a large repository costs: `python -m benchmarks.repository`. It exits with 1 if a target is missed.

The forge is a loopback fake of GitHub with real git behind it, and the database is SQLite.
"""

import asyncio
import os
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from agents.repos.config import MAX_FILES, ReposConfig, parse_repositories
from agents.sandbox import SandboxConfig
from agents.sandbox.sandbox import Sandbox, open_sandbox
from agents.standalone import standalone_turn
from benchmarks.chat_search.databases import new_database
from bot.database.interface import Database
from bot.store.files import StoredFiles
from bot.store.ledger import StoredLedger
from bot.store.lines import StoredNotes
from tests.fakes.github import TOKEN, FakeGitHub
from tests.repos.upstream import BareRepository
from tests.sandbox.conftest import Coder

FILES = 20_000
OPENINGS = 3
ROUNDS = 15


def source_files(count: int, lines: int) -> dict[str, str]:
    """Twenty files to a folder, and no two alike. A hundred lines are about 4 kB."""
    chance = random.Random(0)
    return {
        f"src/part{n // 400}/unit{n // 20}/module{n}.py": "".join(
            f"value_{n}_{line} = compute({chance.randrange(10**9)}, scale)\n" for line in range(lines)
        )
        for n in range(count)
    }


def coder_in(sandbox: Sandbox, database: Database, thread: str) -> Coder:
    turn = replace(
        standalone_turn(thread),
        files=StoredFiles(database, thread),
        ledger=StoredLedger(database, thread),
        notes=StoredNotes(database, thread),
    )
    return Coder(sandbox, turn)


async def seconds(call: Callable[[], Awaitable[str]], expected: str, rounds: int = 1) -> float:
    times = []
    for _ in range(rounds):
        started = time.perf_counter()
        result = await call()
        times.append(time.perf_counter() - started)
        assert expected in result, result
    return statistics.median(times)


async def database_bytes(database: Database) -> int:
    [row] = await database.rows(
        "SELECT page_count * page_size AS size FROM pragma_page_count, pragma_page_size"
    )
    return int(row["size"])


def show(name: str, value: float, unit: str = "s", under: float | None = None) -> bool:
    met = under is None or value < under
    target = "" if under is None else f"under {under:g} {unit}: {'met' if met else 'MISSED'}"
    print(f"{name:58} {value:7.3f} {unit:3} {target}", flush=True)
    return met


async def measure(sandbox: Sandbox, database: Database, large: str, too_large: str) -> bool:
    def opening(thread: str, name: str = large) -> Callable[[], Awaitable[str]]:
        return partial(coder_in(sandbox, database, thread).call, "open_repo", repo=name)

    opened = f"{FILES:,} files"
    show("open, cold mirror", await seconds(opening("cold"), opened))
    warm = statistics.median([await seconds(opening(f"warm {n}"), opened) for n in range(OPENINGS)])
    results = [show("open, warm mirror", warm, under=5)]

    coder, empty = coder_in(sandbox, database, "work"), coder_in(sandbox, database, "empty")
    before = await database_bytes(database)
    await coder.call("open_repo", repo=large)
    await coder.run("cd repo && sed -i s/scale/factor/ src/part0/unit0/*.py")
    added = (await database_bytes(database) - before) / 1e6
    results.append(show("database, after opening and changing 20 files", added, "MB", under=1))

    commands = {
        "a command that changes nothing": "true",
        "a command that changes a file": "mkdir -p repo && date +%N >> repo/notes.txt",
        "a command of 1 s": "sleep 1",
    }
    for name, command in commands.items():
        rounds = 3 if "sleep" in command else ROUNDS
        plain = await seconds(partial(empty.run, command), "[exit 0]", rounds)
        extra = await seconds(partial(coder.run, command), "[exit 0]", rounds) - plain
        results.append(show(f"{name}, beyond {plain:.2f} s with none open", extra, under=0.3))

    calls = {
        "git status": (partial(coder.run, "git -C repo status --short"), "module0.py"),
        "grep for one line": (partial(coder.call, "grep", pattern="value_19999_7 "), "module19999.py:8"),
        "glob for one file": (partial(coder.call, "glob", pattern="**/module777.py"), "module777.py"),
        "read_file": (partial(coder.call, "read_file", file_path="repo/src/part0/unit1/module20.py"), "#L1"),
    }
    for name, (call, expected) in calls.items():
        show(name, await seconds(call, expected, 3))

    for mirror in ("cold", "warm"):
        refusal = await seconds(opening(f"refused {mirror}", too_large), "too large")
        results.append(show(f"{MAX_FILES + 1:,} files are refused, {mirror} mirror", refusal, under=5))
    return all(results)


async def main(folder: Path) -> bool:
    async with FakeGitHub(folder) as github, new_database("sqlite") as database:
        large, too_large = github.repository({}), github.repository({})
        BareRepository(large.bare).commit(source_files(FILES, 100))
        BareRepository(too_large.bare).commit(source_files(MAX_FILES + 1, 1))
        repos = ReposConfig(parse_repositories([large.url, too_large.url]), "github", TOKEN)
        sandbox = await open_sandbox(SandboxConfig(folder / "home", install=()), repos)
        print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}, {sandbox.check().detail.split()[0]}")
        try:
            return await measure(sandbox, database, large.name, too_large.name)
        finally:
            await sandbox.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        sys.exit(0 if asyncio.run(main(Path(temporary))) else 1)
