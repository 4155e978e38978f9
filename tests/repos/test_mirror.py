"""The mirror against a forge over HTTP."""

import asyncio
import os

import pytest

from agents.forges import open_forge
from agents.repos.config import RepositoryError, parse_repositories
from agents.repos.mirror import Mirror
from tests.fakes.github import FakeGitHub, refusal


@pytest.fixture
async def github(tmp_path):
    async with FakeGitHub(tmp_path) as github:
        yield github


@pytest.fixture
def repo(github):
    return github.repository({"a": "1\n"}, private=True)


@pytest.fixture
def new_mirror(tmp_path, github, repo):
    def new_mirror(token=github.token):
        [repository] = parse_repositories([repo.url])
        authorization = open_forge("github", repo.url, token).git_authorization
        return Mirror(repository, tmp_path / "home", tmp_path, authorization)

    return new_mirror


async def test_workers_fetch_at_once_and_after_one_was_killed(new_mirror, repo):
    results = await asyncio.gather(*(new_mirror().update() for _ in range(3)))
    assert results == [{"refs/heads/main": repo.head("main")}] * 3

    mirror = new_mirror()
    (mirror.objects.parent / "refs/heads/main.lock").touch()
    newer = repo.push({"a": "2\n"})
    assert await mirror.fetch("refs/heads/main") == newer
    assert await mirror.fetch("refs/heads/absent") is None
    assert not await mirror.obtain("1" * 40)


async def test_a_bad_token_and_a_redirect_name_their_fix(new_mirror, github, repo):
    with pytest.raises(RepositoryError, match="THREADCREW_FORGE_TOKEN"):
        await new_mirror("ghp_revoked").update()

    github.fail("info/refs", refusal(301, "Moved", headers={"Location": f"{github.origin}/other/info/refs"}))
    with pytest.raises(RepositoryError, match="has moved"):
        await new_mirror().update()
    assert not [request for request in github.requests if "/other" in request]


async def test_a_history_past_the_limit_is_refused(new_mirror, repo, monkeypatch):
    repo.push({str(n): os.urandom(12_000) for n in range(100)})
    monkeypatch.setattr("agents.repos.mirror.MAX_MIRROR_MB", 1)

    with pytest.raises(RepositoryError, match="its history has over 1 MB"):
        await new_mirror().update()
