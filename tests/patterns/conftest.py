import ddgs
import ddgs.exceptions
import pytest

from tests.fakes.model import FakeModel
from tests.fakes.tavily import FakeTavily
from tests.patterns.room import Room
from tests.patterns.scripts import search


@pytest.fixture(autouse=True)
def no_duckduckgo(monkeypatch):
    """Search falls back on it, and its client is native code, which the socket guard does not cover."""

    def offline(*_, **__):
        raise ddgs.exceptions.DDGSException("Tests do not reach DuckDuckGo.")

    monkeypatch.setattr(ddgs, "DDGS", offline)


@pytest.fixture
async def room(tmp_path):
    async with FakeModel() as model, FakeTavily(search) as tavily, Room(tmp_path, model, tavily) as room:
        yield room
