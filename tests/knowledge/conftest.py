"""The real runner and the built-in team in this process, on a platform in memory."""

import os
from datetime import UTC, datetime, timedelta

import pytest

from bot.engine.intake import Intake
from bot.engine.wiring import open_core
from bot.posting.delivery import Delivery
from bot.settings import Settings
from bot.store import schedules
from bot.store.claim import ThreadClaim
from bot.store.messages import EventKind
from bot.store.threads import thread_key
from tests.fakes.model import FakeModel
from tests.knowledge.world import Room, World


class Bot:
    def __init__(self, core, model):
        self.core, self.model, self.database = core, model, core.database
        self.world = World(
            general=Room(members={"ada", "bob"}),
            random=Room(members={"ada", "bob"}),
            partners=Room(members={"ada"}, shared=True),
            board=Room(private=True, members={"ada", "bob"}),
        )
        self.index = core.index
        self._ticks = 0
        self._runner = core.runner(Delivery(self.world, core.redact), self.world, unattended=True)
        self._intake = Intake(core.database, self._runner.access, wake=lambda _thread: None)

    async def said(self, channel, text, by="bob", **how):
        """Someone says this, and the index hears it."""
        message = self.world.say(channel, text, by, **how)
        await self.index.put([message])
        return message

    async def ask(self, text, *steps, follow_up=False, **where):
        """The models, whoever asks, take these steps in order. Returns what was posted."""
        if follow_up:
            where = {"channel": self.asked.place.channel, "thread": self.asked.place.thread}
        self.asked = self.world.question(text, **where)
        await self._intake.hear(self.asked)
        return await self._serve(steps)

    async def tick(self, *steps):
        [schedule] = await schedules.in_channel(self.database, self.asked.place.audience)
        self._ticks += 1
        due = datetime.now(UTC) - timedelta(minutes=self._ticks)
        await self._intake.store(schedule.message_for(due), EventKind.TICK)
        return await self._serve(steps)

    async def _serve(self, steps):
        steps = list(steps)

        def script(request):
            if request.system.startswith("You take notes"):
                return self.take_notes(request)
            step = steps.pop(0) if steps else "That is all."
            return step(request) if callable(step) else step

        self.model.script = script
        self.model.requests.clear()
        self.world.posted.clear()
        claim = ThreadClaim(self.database, thread_key(self.asked.place), "worker")
        assert await claim.take()
        await self._runner.serve(claim)
        return "\n".join(part.text for part in self.world.posted)

    @property
    def results(self):
        return self.model.requests[-1].results

    @property
    def seen(self):
        """All that the models were sent since the last message."""
        return "\n".join(request.text for request in self.model.requests)


@pytest.fixture
def environment():
    return {}


@pytest.fixture
def own_files():
    return {}


@pytest.fixture
async def bot(tmp_path, monkeypatch, environment, own_files):
    monkeypatch.chdir(tmp_path)
    for path, text in own_files.items():
        (tmp_path / path).parent.mkdir(parents=True)
        (tmp_path / path).write_text(text)
    async with FakeModel() as model:
        settings = {
            "THREADCREW_HOME": str(tmp_path),
            "THREADCREW_MODEL": "openai:scripted",
            "THREADCREW_SANDBOX": "none",
            "OPENAI_BASE_URL": model.url,
            "OPENAI_API_KEY": "sk-the-models-secret-key",
        }
        monkeypatch.setattr(os, "environ", settings | environment)
        async with open_core(Settings()) as core:
            yield Bot(core, model)
