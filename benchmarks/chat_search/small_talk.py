"""How long small talk takes while a backfill runs, and with the index off.

Two real processes answer in turn, each against a fake Slack with a long history and an instant model. The
default pace is Discord's, which is ten times Slack's, with Slack's pages of 200 messages.
"""

import asyncio
import random
import time
from contextlib import AsyncExitStack
from itertools import islice
from statistics import median, quantiles

from benchmarks.chat_search.scale import WORDS, zipf
from benchmarks.speed.contenders import THREADCREW
from benchmarks.speed.stage import Stage, staged
from bot.index.backfill import BURST
from tests.rig.postgres import Cluster, new_database

PAGE = 200
WARM_UP_TURNS = 5


def pages_read(stage: Stage) -> int:
    return sum(call.method == "conversations.history" for call in stage.slack.calls)


async def add_history(stage: Stage, count: int) -> None:
    words, start = zipf(random.Random(0), WORDS), time.time() - 60 * count - 3600
    stage.slack.channel("archive", joined=False)
    for number in range(count):
        await stage.slack.say(" ".join(islice(words, 14)), channel="archive", at=start + 60 * number)
        if number % 1000 == 0:
            await asyncio.sleep(0)


async def measure(kind: str, turns: int, requests: int) -> list[str]:
    async with AsyncExitStack() as stack:
        server = stack.enter_context(Cluster()).uri if kind == "postgres" else None
        stages = {}
        for name, index in (("index off", "off"), ("backfilling", "on")):
            settings = {"THREADCREW_INDEX": index, "THREADCREW_INDEX_REQUESTS": str(requests)}
            settings |= {"POSTGRES_URI": new_database(server)} if server else {}
            stages[name] = await stack.enter_async_context(staged(THREADCREW, **settings))
            await stages[name].turns(WARM_UP_TURNS)

        busy, pages = stages["backfilling"], 2 * BURST + turns * requests // 120
        await add_history(busy, pages * PAGE)
        busy.slack.change_channel("archive", joined=True)
        await busy.slack.until(lambda: pages_read(busy) > BURST)
        before = pages_read(busy)
        seconds: dict[str, list[float]] = {name: [] for name in stages}
        for _ in range(turns):
            for name, stage in stages.items():
                seconds[name] += await stage.turns(1)
        lines = [
            f"{name:12} median {median(each) * 1000:4.0f} ms   p95 {quantiles(each, n=20)[-1] * 1000:4.0f} ms"
            for name, each in seconds.items()
        ]
        return [
            *lines,
            f"{pages_read(busy) - before} pages were read meanwhile, and {pages_read(busy)} of {pages} in all",
        ]
