"""The rows in which tools do heavy or slow work."""

import asyncio
import shlex

from benchmarks.bounds.load import answered, answers, prepared
from benchmarks.speed.table import Line, ours
from tests.fakes.model import call
from tests.rig.postgres import Cluster, programs

FILES, FILE_MB, MEMORY_MB = 4, 250, 500
COMMANDS, COMMAND_SECONDS, COMMAND_MB = 50, 3, 100
BUSY = f"""
import time
start, held = time.time(), b"x" * ({COMMAND_MB} << 20)
while time.time() < start + {COMMAND_SECONDS}:
    pass
print(start, time.time())
"""
SLOW_CALLS, SLOW_SECONDS = 6, 8
SLOW_TOOL = f'''
import time

def wait() -> str:
    """Waits."""
    time.sleep({SLOW_SECONDS})
    return "waited"
'''


async def no_load() -> list[Line]:
    async with prepared() as load:
        await load.start()
        await load.stage.turn()
        seen = await load.observe(asyncio.sleep(5))
    return [ours("no load: memory", f"{seen.megabytes:.0f} MB"), seen.others("no load")]


async def files_on_sqlite() -> list[Line]:
    return await _files("SQLite")


async def files_on_postgres() -> list[Line]:
    if not programs():
        return [ours("large files on Postgres", "Postgres is not installed", "all")]
    with Cluster(durable=True) as cluster:
        return await _files("Postgres", POSTGRES_URI=cluster.uri)


async def _files(database: str, **settings: str) -> list[Line]:
    """Each thread writes a file. After a kill, which loses the local copies, each checks its file."""
    write = f"head -c {FILE_MB}M /dev/urandom > out/large && cksum out/large > sum"
    phases = {"write": write, "read back": "cksum out/large | cmp - sum"}
    lines, threads = [], [None] * FILES
    async with prepared(**settings) as load:
        for phase, command in phases.items():
            await load.start()
            await load.stage.turn()
            jobs = [await load.run(command, by=f"writer{n}", thread=one) for n, one in enumerate(threads)]
            seen = await load.observe(answers(jobs))
            threads = [job.thread for job in jobs]
            name = f"{FILES} threads {phase} {FILE_MB} MB each, {database}"
            lines += [
                answered(name, sum(job.succeeded for job in jobs), FILES, seen.seconds),
                ours(
                    f"{name}: memory",
                    f"{seen.megabytes:.0f} MB",
                    f"{MEMORY_MB} MB",
                    seen.megabytes < MEMORY_MB,
                ),
                seen.others(name),
            ]
    return lines


async def commands() -> list[Line]:
    """One person's commands each keep a core busy and hold memory. Another person then runs a quick one."""
    async with prepared() as load:
        await load.start()
        await load.stage.turn()
        jobs = [await load.run(f"python -c {shlex.quote(BUSY)}") for _ in range(COMMANDS)]
        arriving = await load.observe(asyncio.sleep(2 * COMMAND_SECONDS))
        other = await load.run("true", by="bob", channel="elsewhere")
        seen = await load.observe(answers([*jobs, other]))
    spans = [[float(word) for word in job.result.split()[:2]] for job in jobs if job.succeeded]
    at_once = max((sum(start <= moment < end for start, end in spans) for moment, _ in spans), default=0)
    waited = f"{other.answered_at.result() - other.asked_at:.2f} s" if other.succeeded else "no answer"
    name = f"one person's {COMMANDS} busy commands"
    return [
        answered(name, len(spans), COMMANDS, arriving.seconds + seen.seconds),
        ours(f"{name}: at once, and memory", f"{at_once}, {max(arriving.megabytes, seen.megabytes):.0f} MB"),
        ours(f"{name}: another person's command", waited),
        arriving.others(f"{name}, as they all arrive"),
        seen.others(f"{name}, as they run"),
    ]


async def slow_tools() -> list[Line]:
    """The others get long answers here, since those are rendered on a thread."""
    async with prepared() as load:
        soul = load.stage.home / "souls" / "waiter"
        soul.mkdir(parents=True)
        (soul / "SOUL.md").write_text("---\ndescription: Waits.\n---\nWait.")
        (soul / "tools.py").write_text(SLOW_TOOL)
        load.padding = "All is well here. " * 130
        await load.start()
        await load.stage.turn()
        jobs = [await load.ask(call("wait"), soul="waiter") for _ in range(SLOW_CALLS)]
        seen = await load.observe(answers(jobs))
    name = f"{SLOW_CALLS} `tools.py` calls of {SLOW_SECONDS} s"
    good = sum(job.answered_at.done() and job.result == "waited" for job in jobs)
    return [answered(name, good, SLOW_CALLS, seen.seconds), seen.others(name)]
