from itertools import count
from types import SimpleNamespace

import pytest

from agents.forges.interface import RepoInfo
from agents.repos.checkout import load_checkout
from agents.repos.config import ReposConfig, parse_repository
from agents.sandbox import SandboxConfig
from agents.sandbox.sandbox import open_sandbox
from agents.standalone import standalone_turn
from tests.repos.upstream import Upstream
from tests.sandbox.backends import skip_unless_available
from tests.sandbox.conftest import Coder


class RepoCoder(Coder):
    async def open(self, repo="acme/shop", **arguments):
        return await self.call("open_repo", repo=repo, **arguments)

    async def sh(self, command):
        """Run a command in the repository that has to succeed, and return its output."""
        result = await self.run(f"cd repo && {command}")
        assert result.endswith("[exit 0]"), result
        return result.removesuffix("[exit 0]").rstrip("\n")

    async def checkout(self):
        return await load_checkout(self.turn.files)


@pytest.fixture
def upstream(tmp_path):
    return Upstream(tmp_path / "forge")


@pytest.fixture
def forge_says(monkeypatch):
    """What the forge's API answers of every repository, since a `file:` URL has no API."""
    says = SimpleNamespace(private=True, error=None)

    async def repository(_forge):
        if says.error:
            raise says.error
        return RepoInfo("acme/shop", says.private, "main", can_push=True)

    monkeypatch.setattr("agents.forges.gitea.Gitea.repository", repository)
    return says


@pytest.fixture
async def new_worker(tmp_path, upstream, forge_says, monkeypatch, remembered_probe):
    """Each worker has a data folder of its own, and so a cold mirror. All work on one thread."""
    monkeypatch.setattr("agents.sandbox.sandbox.probe", remembered_probe)
    sandboxes, numbers, turn = [], count(), standalone_turn("thread-1")

    async def new_worker(backend="bubblewrap", others=(), repos=None, **settings):
        if backend != "none":
            skip_unless_available(backend)
        config = SandboxConfig(tmp_path / f"home-{next(numbers)}", backend, **settings)
        # No setting may name a `file:` URL, so the forge is handed these repositories unparsed.
        local = {repository.url: repository for repository in (upstream.repository, *others)}
        monkeypatch.setattr(
            "agents.forges.gitea.parse_repository", lambda url: local.get(url) or parse_repository(url)
        )
        repos = repos or ReposConfig((upstream.repository, *others), "gitea")
        sandboxes.append(await open_sandbox(config, repos))
        return RepoCoder(sandboxes[-1], turn)

    yield new_worker
    for sandbox in sandboxes:
        await sandbox.close()
