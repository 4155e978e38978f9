"""The rows in which other bots run beside threadcrew."""

import asyncio
import json
import math
import time
from collections.abc import Mapping, Sequence
from itertools import pairwise
from statistics import median

from benchmarks.speed.bench import WARM_UP_TURNS, Bench
from benchmarks.speed.contenders import FLOOR, PEERS, THREADCREW, Contender
from benchmarks.speed.stage import Stage, megabytes, pong, staged
from benchmarks.speed.table import Line, ours
from tests.fakes.model import Request, call
from tests.rig.scripts import requests_of, team

MODEL_SECONDS = 2
SETTLE_SECONDS = 4
"""For what a bot does in the background after its start."""
MOST_TOKENS = 1500


def percentile(values: Sequence[float], share: float) -> float:
    return sorted(values)[math.ceil(len(values) * share) - 1]


def against_peers(
    measure: str, found: Mapping[str, float], form: str, share: float, floor: float = 0
) -> Line:
    """Of a figure above `floor`, only the part above it counts."""
    figures = {name: form.format(value) for name, value in found.items()}
    target = f"{share:.0%} of the fastest peer's" + (" time above the floor" if floor else "")
    if not (peers := [found[peer.name] for peer in PEERS if peer.name in found]):
        return Line(measure, figures, target)
    limit = floor + share * (min(peers) - floor)
    return Line(measure, figures, f"{form.format(limit)}, {target}", found[THREADCREW.name] <= limit)


async def latency(bench: Bench) -> list[Line]:
    rounds, memory = bench.sized(200, 10), {}

    async def measure(contender: Contender) -> list[float]:
        async with staged(contender) as stage:
            await stage.turns(WARM_UP_TURNS)
            memory[contender.name] = f"{megabytes(stage.family()):.0f} MB"
            async with bench.watching(stage, "latency"):
                return await stage.turns(rounds)

    times = await bench.each(measure)
    lines = []
    for rank in (50, 99):
        found = {name: 1000 * percentile(seconds, rank / 100) for name, seconds in times.items()}
        lines.append(
            against_peers(
                f"event to answer, p{rank} of {rounds}", found, "{:.0f} ms", 0.3 if rank == 50 else 0.5
            )
        )
    return [*lines, Line("memory at rest", memory)]


def tokens(request: Request) -> int:
    schemas = json.dumps(request.body["tools"], separators=(",", ":")) if request.tools else ""
    return (len(request.text) + len(schemas)) // 4


async def _one_turn(stage: Stage) -> list[Request]:
    """A turn's model calls, with those that a bot makes after it has answered."""
    stage.model.record, stage.model.requests = True, []
    await stage.turn(pause=1)
    return stage.model.requests


async def prompt(bench: Bench) -> list[Line]:
    async def measure(contender: Contender) -> list[Request]:
        async with staged(contender) as stage:
            await _one_turn(stage)
            return await _one_turn(stage)

    requests = await bench.each(measure)
    sizes = {name: max(map(tokens, made)) for name, made in requests.items()}
    return [
        Line(
            "small-talk prompt with tools, characters / 4",
            {name: f"{size:,}" for name, size in sizes.items()},
            f"{MOST_TOKENS:,}",
            sizes[THREADCREW.name] <= MOST_TOKENS,
        ),
        Line(
            "model calls, small talk",
            {name: str(len(made)) for name, made in requests.items()},
            "1",
            len(requests[THREADCREW.name]) == 1,
        ),
    ]


async def handoff(_bench: Bench) -> list[Line]:
    async with staged(THREADCREW) as stage:
        stage.model.script = team(
            orchestrator=[lambda request: call("researcher", task=request.asked, handoff=True), pong],
            researcher=[call("write_file", file_path="notes.md", content="Notes."), pong],
        )
        calls = len(await _one_turn(stage))
        own = len(requests_of(stage.model, "researcher"))
    figure = f"its own {own} + {calls - own}"
    return [ours("model calls, a specialist with handoff", figure, "its own + 1", calls == own + 1)]


async def prefix(_bench: Bench) -> list[Line]:
    """A provider's cache holds if a request has the tools of the one before, and starts with its messages."""
    async with staged(THREADCREW) as stage:
        write, read = (
            call("write_file", file_path="a.py", content="print(1)"),
            call("read_file", file_path="a.py"),
        )
        stage.model.script = team(
            orchestrator=[
                call("researcher", task="Work it out"),
                call("remember", fact="We like short answers"),
                call("coder", task="Write it"),
                pong,
            ],
            researcher=[
                call("calculate", expression="6 * 7"),
                "See [this](https://example.com/unread).",
                "42",
            ],
            coder=[write, read, call("execute", command="python a.py"), "It prints 1."],
        )
        await _one_turn(stage)
        jobs = [requests_of(stage.model, soul) for soul in ("orchestrator", "researcher", "coder")]
    pairs = [pair for job in jobs for pair in pairwise(job)]
    extending = sum(
        later.body["tools"] == earlier.body["tools"]
        and later.messages[: len(earlier.messages)] == earlier.messages
        for earlier, later in pairs
    )
    measure = "requests in a job that extend the one before"
    return [ours(measure, f"{extending} of {len(pairs)}", "all", extending == len(pairs) > 0)]


async def start(bench: Bench) -> list[Line]:
    """The first start, which makes the database and the bytecode, is left out."""

    async def measure(contender: Contender) -> tuple[float, float]:
        connected, answered = [], []
        async with staged(contender) as stage:
            await stage.turn()
            for _ in range(bench.sized(5, 1)):
                await stage.stop()
                started = time.perf_counter()
                await stage.start()
                connected.append(time.perf_counter() - started)
                await stage.turn(pause=0)
                answered.append(time.perf_counter() - started)
                await asyncio.sleep(0.5)
        return median(connected), median(answered)

    found = await bench.each(measure)
    return [
        against_peers(
            "start to connected, p50", {name: pair[0] for name, pair in found.items()}, "{:.2f} s", 1
        ),
        Line("start to first answer, p50", {name: f"{pair[1]:.2f} s" for name, pair in found.items()}),
    ]


async def burst(bench: Bench) -> list[Line]:
    threads, memory = bench.sized(100, 4), {}

    async def measure(contender: Contender) -> float:
        async with staged(contender) as stage:
            await stage.turns(WARM_UP_TURNS)
            await asyncio.sleep(SETTLE_SECONDS)
            stage.slow_model(MODEL_SECONDS)
            async with bench.watching(stage, "burst") as peak:
                answered, seconds = await stage.burst(threads)
            memory[contender.name] = f"{peak.megabytes:.0f} MB"
            return seconds if answered == threads else math.inf

    found = await bench.each(measure)
    return [
        against_peers(
            f"{threads} threads at once, {MODEL_SECONDS} s model",
            found,
            "{:.1f} s",
            0.2,
            found.get(FLOOR.name, 0),
        ),
        Line("the same, peak memory", memory),
    ]
