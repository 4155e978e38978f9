import asyncio
from contextlib import AsyncExitStack

import pytest

from tests.fakes.slack import FakeSlack
from tests.platforms.worker import Worker, adapter_for

FAKES = {"slack": FakeSlack}


@pytest.fixture(params=FAKES)
async def chat(request):
    async with FAKES[request.param]() as chat:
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
