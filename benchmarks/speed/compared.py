"""The rows in which other bots run beside threadcrew."""

import asyncio
import json
import math
from collections.abc import Mapping, Sequence

from benchmarks.speed.bench import WARM_UP_TURNS, Bench
from benchmarks.speed.contenders import PEERS, THREADCREW, Contender
from benchmarks.speed.stage import Stage, megabytes, pong, staged
from benchmarks.speed.table import Line, ours
from tests.fakes.model import Request, call
from tests.rig.scripts import requests_of, team

MODEL_SECONDS = 2
MOST_TOKENS = 1500


def percentile(values: Sequence[float], share: float) -> float:
    return sorted(values)[math.ceil(len(values) * share) - 1]


def against_peers(measure: str, found: Mapping[str, float], form: str, share: float) -> Line:
    """Judged only when every peer ran, since the missing one may be the faster."""
    figures = {name: form.format(value) for name, value in found.items()}
    target = f"{share:.0%} of the faster peer's"
    if not all(peer.name in found for peer in PEERS):
        return Line(measure, figures, target)
    limit = share * min(found[peer.name] for peer in PEERS)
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
        lines.append(against_peers(f"event to answer, p{rank} of {rounds}", found, "{:.0f} ms", 0.5))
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


async def burst(bench: Bench) -> list[Line]:
    threads, memory = bench.sized(100, 4), {}

    async def measure(contender: Contender) -> float:
        async with staged(contender) as stage:
            await stage.turns(WARM_UP_TURNS)
            await asyncio.sleep(0.5)
            stage.slow_model(MODEL_SECONDS)
            async with bench.watching(stage, "burst") as peak:
                answered, seconds = await stage.burst(threads)
            memory[contender.name] = f"{peak.megabytes:.0f} MB"
            return seconds if answered == threads else math.inf

    found = await bench.each(measure)
    return [
        against_peers(f"{threads} threads at once, {MODEL_SECONDS} s model", found, "{:.1f} s", 0.25),
        Line("the same, peak memory", memory),
    ]
