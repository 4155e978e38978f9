"""One repository as a tool call works with it: on its forge, in the host's mirror, and in a scratch repository."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from agents.forges.interface import Forge, PullRequest
from agents.pull_requests.records import Branch
from agents.repos.config import RepositoryError
from agents.repos.git import Git
from agents.repos.mirror import Mirror
from agents.repos.registry import Repositories
from agents.seam import Turn


@dataclass(frozen=True)
class Remote:
    name: str
    forge: Forge
    mirror: Mirror
    git: Git

    async def head(self, branch: str) -> str | None:
        """Fetch a branch, and give its commit. None if the forge has no such branch."""
        return await self.mirror.fetch(f"refs/heads/{branch}")

    async def require(self, commit: str) -> None:
        if not await self.mirror.obtain(commit):
            raise RepositoryError(
                f"{self.name} no longer has the commit {commit[:7]} that this work began from."
            )

    async def pull_request(self, branch: Branch) -> PullRequest | None:
        """One may have been opened just before a crash, or by a person, so it is looked for."""
        if branch.number:
            return await self.forge.pull_request(branch.number)
        return await self.forge.find_pull_request(branch.name, branch.target)


@asynccontextmanager
async def open_remote(repos: Repositories, turn: Turn, name: str) -> AsyncIterator[Remote]:
    """Raises `RepositoryRefused` unless the turn may use the repository now."""
    repository = await repos.admit(turn, name)
    mirror = repos.mirror(repository)
    async with mirror.scratch() as git:
        yield Remote(repository.name, repos.forge(repository), mirror, git)
