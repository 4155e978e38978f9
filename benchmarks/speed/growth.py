"""The rows on how threadcrew bears more: threads at once, turns in a thread, stored threads, workers."""

import asyncio
import time
from pathlib import Path
from statistics import median

from benchmarks.speed import cloning
from benchmarks.speed.bench import WARM_UP_TURNS, Bench
from benchmarks.speed.contenders import THREADCREW
from benchmarks.speed.stage import Stage, pong, staged
from benchmarks.speed.table import Line, cores, ours
from tests.rig.postgres import Cluster, programs
from tests.rig.scripts import team

MOST_MEGABYTES = 300
MOST_SLOWING = 1.2
LEAST_GAIN = 1.7
CORES_FOR_TWO = 4
"""One for each worker, one for Postgres and one for the fakes."""
WINDOW = 40
"""Turns. Whole rounds of summarising fit into it, and the history's length varies with those."""
SUMMARY = "They exchanged greetings and asked after each other. " * 15


def _database(stage: Stage) -> Path:
    return stage.home / ".threadcrew" / "threadcrew.db"


def _slowing(measure: str, more: list[float], fewer: list[float]) -> Line:
    ratio = median(more) / median(fewer)
    figure = f"{ratio:.2f}× ({median(more) * 1000:.0f} ms, {median(fewer) * 1000:.0f} ms)"
    return ours(measure, figure, f"{MOST_SLOWING}×", ratio <= MOST_SLOWING)


async def crowd(bench: Bench) -> list[Line]:
    threads = bench.sized(1000, 10)
    async with staged(THREADCREW) as stage:
        await stage.turns(WARM_UP_TURNS)
        async with bench.watching(stage, "crowd") as peak:
            answered, seconds = await stage.burst(threads)
    figure = f"{answered:,} in {seconds:.1f} s, {peak.megabytes:.0f} MB"
    met = answered == threads and peak.megabytes < MOST_MEGABYTES
    return [ours(f"{threads:,} threads at once", figure, f"all answered, under {MOST_MEGABYTES} MB", met)]


async def long_thread(bench: Bench) -> list[Line]:
    """Late turns take turns with the early ones of other threads, so that a drift in speed hits both."""
    last = bench.sized(500, 20)
    marks, sizes, late, early = [last // 5, last // 2, last], [], [], []
    async with staged(THREADCREW) as stage:
        stage.model.script = team(orchestrator=pong, summariser=SUMMARY)
        await stage.turns(WARM_UP_TURNS)
        empty, long = cloning.used_bytes(_database(stage)), None
        for number in range(1, last + 1):
            long, _ = await stage.turn(long, pause=0.5 if number in marks else 0.01)
            if number in marks:
                sizes.append((cloning.used_bytes(_database(stage)) - empty) / 1000)
        async with bench.watching(stage, "long-thread"):
            while len(late) < WINDOW:
                short = None
                for number in range(1, 8):
                    short, seconds = await stage.turn(short)
                    if number >= 3:
                        early.append(seconds)
                        late.append((await stage.turn(long))[1])
    before, after = ((sizes[n + 1] - sizes[n]) / (marks[n + 1] - marks[n]) for n in (0, 1))
    return [
        _slowing(f"turns {last + 1}–{last + WINDOW} against 3–7, medians", late, early),
        ours(
            f"storage at turn {' / '.join(map(str, marks))}",
            " / ".join(f"{size:,.0f}" for size in sizes) + " kB",
            f"linear: {before:.1f} kB a turn, then {after:.1f}",
            after <= before * MOST_SLOWING,
        ),
    ]


async def stored(bench: Bench) -> list[Line]:
    """Two bots answer by turns. The timed turns are follow-ups, so that the ten threads stay ten."""
    few, copies, rounds = 10, bench.sized(10_000, 2), bench.sized(10, 2)
    async with staged(THREADCREW) as small, staged(THREADCREW) as large:
        await asyncio.sleep(1)
        empty = cloning.row_counts(_database(large))
        places = {stage: [(await stage.turn())[0] for _ in range(few)] for stage in (small, large)}
        await asyncio.sleep(1)
        for stage in places:
            await stage.stop()
        filled = [
            table for table, rows in cloning.row_counts(_database(large)).items() if rows > empty[table]
        ]
        # The chat index has a benchmark of its own.
        filled = [table for table in filled if not table.startswith("crew_chat")]
        await asyncio.to_thread(cloning.clone, _database(large), filled, copies - 1)
        threads, size = (
            cloning.row_counts(_database(large))["crew_threads"],
            cloning.used_bytes(_database(large)),
        )
        for stage in places:
            await stage.start()
            for place in places[stage]:
                await stage.turn(place)
        times: dict[Stage, list[float]] = {small: [], large: []}
        async with bench.watching(large, "stored"):
            for number in range(few * rounds):
                for stage in places:
                    times[stage].append((await stage.turn(places[stage][number % few]))[1])
    measure = f"{threads:,} stored threads ({size / 10**6:,.0f} MB) against {few}"
    return [_slowing(measure, times[large], times[small])]


async def workers(bench: Bench) -> list[Line]:
    measure, target = "two workers against one, Postgres", f"{LEAST_GAIN}×, given {CORES_FOR_TWO} cores"
    if not programs():
        return [ours(measure, "Postgres is not installed", target)]
    threads, rates, busy = bench.sized(400, 10), [], []
    with Cluster(durable=True) as cluster:
        async with staged(THREADCREW, POSTGRES_URI=cluster.uri) as stage:
            for number in (1, 2):
                if number == 2:
                    await stage.start(POSTGRES_URI=cluster.uri)
                await stage.turns(WARM_UP_TURNS)
                await stage.burst(20 * number)
                await asyncio.sleep(1)
                async with bench.watching(stage, f"workers-{number}"):
                    before, started = _cpu_seconds(stage), time.perf_counter()
                    answered, seconds = await stage.burst(threads)
                    busy.append((_cpu_seconds(stage) - before) / (time.perf_counter() - started))
                rates.append(answered / seconds)
    gain = rates[1] / rates[0]
    met = True if gain >= LEAST_GAIN else False if cores() >= CORES_FOR_TWO else None
    return [
        ours(measure, f"{gain:.2f}× ({rates[1]:.0f} turns/s, {rates[0]:.0f})", target, met),
        ours("the same, cores that the workers used", f"{busy[1]:.1f}, {busy[0]:.1f}"),
    ]


def _cpu_seconds(stage: Stage) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in stage.family())
