from contextlib import AsyncExitStack

import pytest

from agents.context import Job, working_on
from agents.models import backoff
from agents.standalone import standalone_turn
from agents.web.config import WebConfig
from agents.web.search import SearchFailed
from agents.web.tools import Web
from tests.fakes.site import FakeSite


def no_engines(_query):
    raise SearchFailed("The public engines did not answer.", transient=False)


class Researcher:
    """Calls the tools as a model does, and gets their messages."""

    def __init__(self, web):
        self.web = web
        self.turn = standalone_turn("thread")
        self.ledger = self.turn.ledger.entries

    async def use(self, tool, **args):
        with working_on(self.turn, Job("job", "researcher")):
            return await self.web.tools[tool].ainvoke({"type": "tool_call", "id": "1", "args": args})

    async def search(self, query):
        return await self.use("web_search", query=query)

    async def read(self, url, **args):
        return await self.use("read_page", url=url, **args)


@pytest.fixture
async def researcher(monkeypatch):
    monkeypatch.setattr(backoff, "FIRST_PAUSE", 0.002)
    async with AsyncExitStack() as stack:

        def make(engines=no_engines, **settings):
            web = Web(WebConfig(**settings), engines)
            stack.push_async_callback(web.close)
            return Researcher(web)

        yield make


@pytest.fixture
async def site():
    async with FakeSite() as site:
        yield site


@pytest.fixture
def reader(researcher, site):
    return researcher(fetch_allow=(site.address,))
