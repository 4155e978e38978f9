"""CPU for one streamed call: our Chat Completions client beside LangChain's. Each figure includes the fake server.

Run it with `python -m benchmarks.model_clients`.
"""

import asyncio
import time
from functools import partial

from langchain_core.messages import HumanMessage, SystemMessage
from langchain_openai import ChatOpenAI
from langchain_openrouter import ChatOpenRouter

from agents.context import Job, working_on
from agents.models.client import Models
from agents.models.config import ModelConfig
from agents.models.probe import ECHO
from agents.standalone import standalone_turn
from tests.fakes.model import FakeModel

CALLS = 50
MESSAGES = [SystemMessage("Be brief. " * 300), HumanMessage("Hello")]


async def stream(chat):
    return [chunk async for chunk in chat.astream(MESSAGES, tools=[ECHO])]


async def main():
    async with FakeModel(lambda _: "word " * 400, record=False) as server:
        ours = Models(ModelConfig("openai:scripted", openai_url=server.url))
        stock = {"model": "scripted", "base_url": server.url, "api_key": "none"}
        clients = {
            "threadcrew": partial(ours.ask, MESSAGES, names=[None], tools=[ECHO]),
            "ChatOpenAI": partial(stream, ChatOpenAI(**stock)),
            "ChatOpenRouter": partial(stream, ChatOpenRouter(**stock)),
        }
        with working_on(standalone_turn("benchmark"), Job("job", "researcher")):
            for name, ask in clients.items():
                await ask()
                started = time.process_time()
                for _ in range(CALLS):
                    await ask()
                print(f"{name}: {(time.process_time() - started) / CALLS * 1000:.1f} ms")
        await ours.close()


if __name__ == "__main__":
    asyncio.run(main())
