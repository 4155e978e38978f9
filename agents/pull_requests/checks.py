"""What `threadcrew doctor` tries of the token and of each repository."""

import asyncio
import tempfile
from collections.abc import Collection
from pathlib import Path

from agents.forges.interface import Forge, ForgeError
from agents.pull_requests import commits
from agents.pull_requests.records import PREFIX
from agents.repos.config import ReposConfig, Repository, RepositoryError
from agents.repos.git import Git
from agents.repos.registry import Repositories
from agents.seam import Check
from agents.souls.soul import Soul

TOOLS = ("open_repo", "open_pull_request", "read_pull_request")


async def check_repositories(config: ReposConfig) -> list[Check]:
    """Nothing is cloned, pushed or opened."""
    with tempfile.TemporaryDirectory() as scratch:
        repos = Repositories(config, Path(scratch), Path(scratch))
        each = (_check_repository(repos, repository, config) for repository in config.repositories)
        return [*await _check_git(Git(Path(scratch) / "trial.git")), *await asyncio.gather(*each)]


async def check_souls(souls: Collection[Soul]) -> list[Check]:
    """An operator's own copy of the coder replaces the built-in one, and may be older than these tools."""
    missing = [name for name in TOOLS if not any(name in soul.tools for soul in souls)]
    if not missing or not souls:
        return []
    detail = f"No soul has {', '.join(missing)}. Add that to `tools` in your coder's SOUL.md."
    return [Check("repository tools", True, detail, warning=True)]


async def _check_git(git: Git) -> list[Check]:
    git.create()
    try:
        empty = (await git.run("mktree")).text
        await commits.merge(git, base=empty, ours=empty, theirs=empty)
    except RepositoryError as error:
        is_only_old = str(error) == commits.OLD_GIT
        return [Check("git", is_only_old, str(error), warning=is_only_old)]
    return []


async def _check_repository(repos: Repositories, repository: Repository, config: ReposConfig) -> Check:
    name, forge = f"repository {repository.name}", repos.forge(repository)
    try:
        info = await forge.repository()
        moved = info.name.lower() != repository.name.lower()
        branch = await repos.mirror(repository).default_branch()
    except (ForgeError, RepositoryError) as error:
        return Check(name, False, str(error))
    found = f"{'private' if info.private else 'public'}, on {branch}"
    if not config.token:
        return Check(name, True, f"{found}. Pull requests need THREADCREW_FORGE_TOKEN.", warning=True)
    if obstacle := await _obstacle(forge, branch):
        return Check(
            name, True, f"{found}. It can be read, but gets no pull requests. {obstacle}", warning=True
        )
    if moved:
        return Check(
            name, True, f"{found}. It is now {info.name}: put that in THREADCREW_REPOS.", warning=True
        )
    return Check(name, True, f"{found}; the token may push")


async def _obstacle(forge: Forge, branch: str) -> str:
    try:
        await forge.check_push()
        await forge.find_pull_request(f"{PREFIX}doctor", branch)
    except ForgeError as error:
        return str(error)
    return ""
