import asyncio
from contextlib import AsyncExitStack

import pytest

from tests.fakes.discord import FakeDiscord
from tests.fakes.slack import FakeSlack
from tests.platforms.worker import Worker, adapter_for

FAKES = {"slack": FakeSlack, "discord": FakeDiscord}


@pytest.fixture(autouse=True)
def one_server_arrives_at_once(monkeypatch):
    monkeypatch.setattr("bot.platforms.discord.gateway.SERVER_SECONDS", 0.03)


@pytest.fixture(params=FAKES)
async def chat(request):
    async with FAKES[request.param]() as chat:
        chat.ack_seconds = 30
        yield chat


@pytest.fixture
async def start(chat):
    """Starts a worker that listens, and stops it after the test."""
    async with AsyncExitStack() as stack:

        async def start():
            worker = Worker(chat, adapter_for(chat))
            stack.push_async_callback(worker.stop)
            await worker.platform.open()
            worker.task = asyncio.create_task(worker.platform.listen(worker))
            await chat.until(lambda: worker.connections or worker.task.done())
            if worker.task.done():
                worker.task.result()
            return worker

        yield start


@pytest.fixture
async def bot(start):
    return await start()
