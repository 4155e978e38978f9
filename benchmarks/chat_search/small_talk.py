"""How long small talk takes before, during and after a backfill.

A real process answers against a fake Slack with a long history and an instant model. The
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
from tests.rig.postgres import Cluster

PAGE = 200
WARM_UP_TURNS = 5
REMOVAL_SECONDS = 3


def pages_read(stage: Stage) -> int:
    slack, archive = stage.slack, stage.slack.channel_id("archive")
    return sum(
        call.method == "conversations.history" and slack.channel_of(call) == archive for call in slack.calls
    )


async def add_history(stage: Stage, count: int) -> None:
    words, start = zipf(random.Random(0), WORDS), time.time() - 60 * count - 3600
    stage.slack.channel("archive", joined=False)
    for number in range(count):
        await stage.slack.say(" ".join(islice(words, 14)), channel="archive", at=start + 60 * number)
        if number % 1000 == 0:
            await asyncio.sleep(0)


async def measure(kind: str, turns: int, requests: int) -> list[str]:
    async with AsyncExitStack() as stack:
        settings = {"THREADCREW_INDEX_REQUESTS": str(requests)}
        if kind == "postgres":
            settings["POSTGRES_URI"] = stack.enter_context(Cluster()).uri
        stage = await stack.enter_async_context(staged(THREADCREW, **settings))
        pages = 2 * BURST + turns // 10
        await add_history(stage, pages * PAGE)
        await stage.turns(WARM_UP_TURNS)

        seconds = {"before": await stage.turns(turns)}
        stage.slack.change_channel("archive", joined=True)
        await stage.slack.until(lambda: pages_read(stage) >= BURST)
        earlier = pages_read(stage)
        seconds["backfilling"] = await stage.turns(turns)
        meanwhile, left = pages_read(stage) - earlier, pages - pages_read(stage)
        stage.slack.change_channel("archive", joined=False)
        await asyncio.sleep(REMOVAL_SECONDS)
        seconds["after"] = await stage.turns(turns)
    lines = [
        f"{name:12} median {median(each) * 1000:4.0f} ms   p95 {quantiles(each, n=20)[-1] * 1000:4.0f} ms"
        for name, each in seconds.items()
    ]
    return [*lines, f"{meanwhile} pages were read during those turns, and {left} were left"]
