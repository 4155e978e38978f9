"""Whole-program tests. They run on Slack and SQLite unless marked with `everywhere` or the like."""

import pytest

from tests.fakes.discord import FakeDiscord
from tests.fakes.model import FakeModel, call
from tests.fakes.slack import FakeSlack
from tests.fakes.tavily import FakeTavily
from tests.rig.deployment import Deployment
from tests.rig.postgres import new_database
from tests.rig.scripts import relay, team


@pytest.fixture
def platform():
    return "slack"


@pytest.fixture
def database():
    return "sqlite"


@pytest.fixture
async def chat(platform):
    async with {"slack": FakeSlack, "discord": FakeDiscord}[platform]() as chat:
        yield chat


@pytest.fixture
async def model():
    async with FakeModel() as model:
        yield model


@pytest.fixture
async def crew(request, tmp_path, model, chat, database, remembered_probe):
    uri = new_database(request.getfixturevalue("postgres_server")) if database == "postgres" else None
    async with Deployment(tmp_path, model, chat=chat, postgres=uri) as crew:
        crew.constants["agents.sandbox.sandbox.probe"] = remembered_probe
        yield crew
    print(crew.log)


@pytest.fixture
async def tavily(crew):
    async with FakeTavily() as tavily:
        crew.env |= {"TAVILY_API_KEY": "tvly-the-search-key", "TAVILY_API_URL": tavily.url}
        yield tavily


@pytest.fixture
def deploys(crew, model):
    """Has the `ops` soul deploy v2, and gives what was deployed."""
    model.script = team(
        orchestrator=call("ops", task="Deploy", handoff=True), other=[call("deploy", version="v2"), relay]
    )
    log = crew.folder / "deploys"
    log.touch()
    return lambda: log.read_text().split()
