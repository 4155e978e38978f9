import pytest

from tests.fakes.github import FakeGitHub


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr("agents.forges.rest.PAUSES", (0, 0))


@pytest.fixture
async def github(tmp_path):
    async with FakeGitHub(tmp_path) as github:
        yield github
