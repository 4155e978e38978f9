import pytest

from tests.fakes.model import FakeModel
from tests.fakes.tavily import FakeTavily
from tests.patterns.room import Room
from tests.patterns.scripts import search


@pytest.fixture
async def room(tmp_path, monkeypatch):
    monkeypatch.setattr("agents.web.search.PATIENCE", 0)
    async with FakeModel() as model, FakeTavily(search) as tavily, Room(tmp_path, model, tavily) as room:
        yield room
