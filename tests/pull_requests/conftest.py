"""The real team in this process, with a repository on the fake of GitHub. The test makes the model's calls."""

import pytest

from agents.souls import loader
from tests.fakes.github import FakeGitHub
from tests.fakes.model import FakeModel
from tests.pull_requests.thread import Thread


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr("agents.forges.rest.PAUSES", (0, 0))
    monkeypatch.setattr("agents.pull_requests.publish.PAUSES", (0, 0))


@pytest.fixture
async def github(tmp_path):
    async with FakeGitHub(tmp_path) as github:
        yield github


@pytest.fixture
def repo(github):
    return github.repository({"shop.py": "PRICE = 1\n", "README.md": "A shop.\n"})


@pytest.fixture
async def thread(tmp_path, monkeypatch, repo):
    monkeypatch.setattr(loader, "BUILT_IN", tmp_path / "built-in")
    async with FakeModel() as model, Thread(tmp_path, model, repo) as thread:
        await thread.start()
        yield thread
