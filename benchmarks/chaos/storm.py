"""One chaos run. The seed fixes the questions and the order of the blows; the scheduler decides the rest."""

import asyncio
import math
import random
import statistics
import time
from collections import defaultdict
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from benchmarks.chaos.fleet import Fleet
from benchmarks.chaos.judge import Asked, Verdict, judge
from benchmarks.chaos.services import Services, question_text
from benchmarks.chaos.unasked import Unasked
from tests.fakes.discord import FakeDiscord
from tests.fakes.model import FakeModel
from tests.fakes.slack import FakeSlack
from tests.fakes.tavily import FakeTavily
from tests.platforms.driver import Thread
from tests.rig.deployment import Deployment, eventually
from tests.rig.postgres import Cluster

PEOPLE = ["ada", "grace", "alan", "edsger", "barbara", "donald", "frances", "ken"]
SOULS = {"orchestrator": 65, "researcher": 30, "coder": 5}
OPEN_THREADS = 12
MOST_IN_A_THREAD = 7
OUTAGE_SECONDS = 3
AIM_SECONDS = 10
QUIET_SECONDS = 75
"""With no new answer for this long, the rest are lost. Taking over from a dead worker may take a minute."""
LAST_EDIT_SECONDS = 10
LINGER_SECONDS = 3


@dataclass(frozen=True)
class Plan:
    database: str = "postgres"
    platform: str = "slack"
    questions: int = 1000
    workers: int = 3
    kills: int = 100
    duplicated: float = 0.05
    failing: float = 0.05
    rate: float = 5
    seed: int = 1
    unasked: float = 0.2
    """Alerts, reminders and thanks, for each question."""
    reminder_seconds: float = 20


@dataclass(frozen=True)
class Outcome:
    verdict: Verdict
    services: Services
    fleet: Fleet
    threads: int
    unasked: int
    model_calls: int
    seconds: float

    def __str__(self) -> str:
        verdict, repeats, recoveries = self.verdict, self.services.repeats, self.services.recoveries
        recovery = "no model call was cut off"
        if recoveries:
            recovery = f"p50 {statistics.median(recoveries):.1f} s, max {max(recoveries):.1f} s"
        rows = {
            "lost": _listed(verdict.lost),
            "duplicated": _listed(verdict.duplicated),
            "out of order": _listed(verdict.out_of_order),
            "turns set aside": verdict.set_aside,
            "turns failed": _listed(verdict.failed),
            "Stop buttons left": verdict.stop_buttons,
            "reactions left": verdict.signs,
            "workers that ended unasked": _listed(self.fleet.exits),
            "model calls": self.model_calls,
            "  repeated, had finished": repeats["finished"],
            "  repeated, cut off in flight": repeats["cut off"],
            "  repeated, made to fail": repeats["failed"],
            "searches repeated, had finished": self.services.repeated_searches,
            "recovery time": recovery,
            "run": f"{self.threads} threads, {self.unasked} alerts, reminders and thanks, "
            f"{self.fleet.kills} kills, {self.seconds:.0f} s",
        }
        return "\n".join(f"{name:33}{value}" for name, value in rows.items())


def _listed(items: list[str]) -> str:
    return f"{len(items)}  {list(dict.fromkeys(items))[:10]}" if items else "0"


@dataclass
class Talk:
    people: list[str]
    left: int
    thread: Thread | None = None


class Crowd:
    """People who ask in a few threads at a time, and do not wait for the answers."""

    def __init__(self, chat: FakeSlack | FakeDiscord, plan: Plan) -> None:
        self._chat, self._plan = chat, plan
        self._random = random.Random(f"crowd {plan.seed}")
        self._talks = [self._new_talk() for _ in range(OPEN_THREADS)]
        self.asked = defaultdict[Thread, list[Asked]](list)
        self.count = 0
        self.unasked = Unasked(chat, plan.seed, plan.duplicated)

    def _new_talk(self) -> Talk:
        people = self._random.sample(PEOPLE, self._random.choice([1, 1, 2, 3]))
        return Talk(people, self._random.randint(1, MOST_IN_A_THREAD))

    async def ask(self) -> None:
        chance = self._random
        self.count += 1
        talk = chance.choice(self._talks)
        question = Asked(f"Q{self.count}", chance.choice(talk.people))
        [soul] = chance.choices([*SOULS], [*SOULS.values()])
        message = await self._chat.say(
            question_text(question.name, soul),
            by=question.person,
            thread=talk.thread,
            # Someone who has the thread to themselves needs no mention after the first.
            mention=not talk.thread or len(talk.people) > 1,
            duplicate=chance.random() < self._plan.duplicated,
        )
        self.asked[message.thread].append(question)
        talk.thread, talk.left = message.thread, talk.left - 1
        if not talk.left:
            self._talks[self._talks.index(talk)] = self._new_talk()
        await asyncio.sleep(chance.uniform(0.2, 1.8) / self._plan.rate)

    def verdict(self) -> Verdict:
        others = {case.message.thread for case in self.unasked.cases}
        threads = [thread for thread in self._chat.threads if thread not in others]
        verdict = judge(self.asked, {thread: self._chat.posts(thread) for thread in threads})
        self.unasked.add_to(verdict)
        verdict.signs = len(self._chat.busy)
        return verdict

    def transcript(self) -> str:
        return "\n".join(
            f"{thread.id} {datetime.fromtimestamp(post.at, UTC):%T.%f} {post.author} {post.buttons} {post.text!r}"
            for thread, posts in self._chat.threads.items()
            for post in posts
        )


async def run(plan: Plan, folder: Path) -> Outcome:
    services = Services(plan.seed, plan.failing, plan.reminder_seconds)
    async with AsyncExitStack() as stack:
        cluster = stack.enter_context(Cluster(durable=True)) if plan.database == "postgres" else None
        chat = await stack.enter_async_context({"slack": FakeSlack, "discord": FakeDiscord}[plan.platform]())
        model = await stack.enter_async_context(FakeModel(services.model, record=False))
        search = await stack.enter_async_context(FakeTavily(services.search))
        crew = Deployment(folder, model, chat=chat, postgres=cluster and cluster.uri)
        await stack.enter_async_context(crew)
        crew.env |= {"TAVILY_API_KEY": "tvly-the-search-key", "TAVILY_API_URL": search.url}
        crowd = Crowd(chat, plan)
        crowd.unasked.set_up(crew)
        fleet = Fleet(crew, plan.workers)
        stack.callback(asyncio.create_task(fleet.supervise()).cancel)
        await fleet.ready()
        await chat.connected(plan.workers)

        started = time.monotonic()
        chat.fail_share(plan.failing, plan.seed)
        async with asyncio.TaskGroup() as group:
            asking = group.create_task(_ask_and_kill(plan, crowd, fleet, services))
            group.create_task(crowd.unasked.run(plan.rate * plan.unasked, asking))
            if cluster:
                group.create_task(_outage(plan, crowd, cluster))
        await _settle(crowd, crew)
        seconds = time.monotonic() - started
        (folder / "threads.txt").write_text(crowd.transcript())
        return Outcome(
            crowd.verdict(), services, fleet, len(crowd.asked), len(crowd.unasked.cases), model.count, seconds
        )


async def _ask_and_kill(plan: Plan, crowd: Crowd, fleet: Fleet, services: Services) -> None:
    """Questions go on while a worker is down, and a kill waits until its victim is up.

    One kill in three waits for a model call. Otherwise a lone worker might only ever die while it catches up.
    """

    async def ask_until(count: int) -> None:
        while crowd.count < count:
            await crowd.ask()

    async def a_caller() -> int | None:
        with suppress(TimeoutError):
            return int((await eventually(lambda: services.calling, AIM_SECONDS))[-1])
        return None

    chance = random.Random(f"kills {plan.seed}")
    for kill in range(1, plan.kills + 1):
        victim, due = chance.randrange(plan.workers), plan.questions * kill // (plan.kills + 1)
        await ask_until(due - chance.randint(2, 7))
        await eventually(partial(fleet.serving, victim), 180)
        if aimed := kill % 3 == 1:
            await a_caller()
        await ask_until(due)
        if aimed and (caller := await a_caller()) is not None:
            victim = caller
        await fleet.kill(victim)
    await ask_until(plan.questions)


async def _outage(plan: Plan, crowd: Crowd, cluster: Cluster) -> None:
    await eventually(lambda: crowd.count >= plan.questions // 2, float("inf"))
    await asyncio.to_thread(cluster.crash)
    await asyncio.sleep(OUTAGE_SECONDS)
    await asyncio.to_thread(cluster.start)


async def _settle(crowd: Crowd, crew: Deployment) -> None:
    """Wait for the last answers, and then for any second copy of one."""
    fewest, deadline = math.inf, 0.0
    while missing := len(crowd.verdict().lost):
        if missing < fewest:
            fewest, deadline = missing, time.monotonic() + QUIET_SECONDS
        if time.monotonic() > deadline:
            return
        await asyncio.sleep(0.5)
    with suppress(TimeoutError):
        await crew.idle(QUIET_SECONDS)
    with suppress(TimeoutError):
        await eventually(
            lambda: not (crowd.verdict().stop_buttons or crowd.verdict().signs), LAST_EDIT_SECONDS
        )
    await asyncio.sleep(LINGER_SECONDS)
