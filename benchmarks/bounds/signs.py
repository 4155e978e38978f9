"""The rows in which Slack's rate limits decide how soon people see that the bot is at work."""

import asyncio
import math
import time
from collections.abc import Sequence
from statistics import median

from benchmarks.bounds.load import JOB_SECONDS, Job, Load, answered, answers, prepared
from benchmarks.speed.table import Line, ours

THREADS, CHANNELS, THINK_SECONDS = 100, 20, 20
POSTS_IN_A_BURST, BURST_SECONDS = 3, 3
"""What the fake Slack takes in one channel. It also takes 50 reactions a minute in all."""
MARGIN_SECONDS = 2
"""A sign counts as prompt if it comes within this of the moment that the limits allow."""
RETRY_AFTER_SECONDS = 15


async def slow_threads() -> list[Line]:
    async with prepared() as load:
        await load.start()
        await load.stage.turn()
        load.slack.rate_limits = True
        jobs = [
            await load.ask(seconds=THINK_SECONDS, by=f"asker{n % CHANNELS}", channel=f"team{n % CHANNELS}")
            for n in range(THREADS)
        ]
        signs = await _first_signs(load, jobs)
        await answers(jobs)
        seconds = time.perf_counter() - jobs[0].asked_at
    name = f"{THREADS} threads of {THINK_SECONDS} s in {CHANNELS} channels, with rate limits"
    silent = sum(sign >= THINK_SECONDS for sign in signs)
    # By posts alone, each channel's last thread waits for the bursts before it.
    allowed = (math.ceil(THREADS / CHANNELS / POSTS_IN_A_BURST) - 1) * BURST_SECONDS
    figure = f"p50 {median(signs):.1f} s, slowest {max(signs):.1f} s; the limits allow {allowed} s"
    target = allowed + MARGIN_SECONDS
    return [
        answered(name, sum(job.answered_at.done() for job in jobs), THREADS, seconds),
        ours(f"{name}: show nothing while the model thinks", str(silent), "none", not silent),
        ours(f"{name}: first sign", figure, f"{target} s", max(signs) <= target),
    ]


async def limited_channel() -> list[Line]:
    """One channel refuses every post. Reactions are withheld, so that the only sign is a status post."""
    async with prepared() as load:
        load.slack.withhold("reactions:write")
        await load.start()
        await load.stage.turn()
        load.slack.rate_limit("post", channel="limited", retry_after=RETRY_AFTER_SECONDS)
        await load.ask(channel="limited")
        await load.ask(seconds=RETRY_AFTER_SECONDS, channel="limited")
        await load.slack.until(lambda: any(call.status == 429 for call in load.slack.calls))
        await asyncio.sleep(2)
        signing = asyncio.create_task(_first_signs(load, [await load.ask(seconds=8, channel="elsewhere")]))
        seen = await load.observe(asyncio.gather(signing, asyncio.sleep(3)))
    name, [sign] = "one channel answers 429", signing.result()
    return [
        seen.others(name),
        ours(
            f"{name}: first sign in another", f"{sign:.1f} s", f"{MARGIN_SECONDS} s", sign <= MARGIN_SECONDS
        ),
    ]


async def _first_signs(load: Load, jobs: Sequence[Job]) -> list[float]:
    """Return the seconds until each thread first shows a reaction, a status or a post."""
    seconds: dict[int, float] = {}
    deadline = time.perf_counter() + JOB_SECONDS
    while len(seconds) < len(jobs) and time.perf_counter() < deadline:
        for number, job in enumerate(jobs):
            if number not in seconds and (job.thread in load.slack.busy or load.slack.posts(job.thread)):
                seconds[number] = time.perf_counter() - job.asked_at
        await asyncio.sleep(0.05)
    return [seconds.get(number, math.inf) for number in range(len(jobs))]
