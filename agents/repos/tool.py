"""The `open_repo` tool."""

from collections.abc import Awaitable, Callable, Collection
from dataclasses import replace

from langchain_core.tools import BaseTool, StructuredTool, ToolException
from langgraph.prebuilt import ToolRuntime
from pydantic import BaseModel

from agents.context import current_turn, report
from agents.repos.checkout import (
    Checkout,
    checkout_changes,
    closing_changes,
    load_checkout,
    load_closed_checkout,
)
from agents.repos.config import FOLDER, RepositoryError
from agents.repos.mirror import Mirror
from agents.repos.overview import describe, read_plain_file
from agents.repos.sync import CheckoutSync
from agents.repos.trees import list_tree, tree_id
from agents.sandbox.ordering import position_in_step
from agents.sandbox.pool import WorkspacePool
from agents.sandbox.threads import in_thread
from agents.seam import Files, Turn
from agents.tools.untrusted import mark_private

InstallDeclared = Callable[[Turn, Collection[str], Callable[[str], Awaitable[bytes]]], Awaitable[str]]
FollowPullRequest = Callable[[Turn, Checkout], Awaitable[str]]


class OpenRepo(BaseModel):
    """Put one of the team's git repositories at /workspace/repo, to change its code or answer questions about it.
    `repo` is owner/name; give "" to learn which there are. Call it at the start of each task; your changes are kept."""

    repo: str
    branch: str | None = None


def open_repo_tool(
    pool: WorkspacePool, sync: CheckoutSync, install: InstallDeclared, follow: FollowPullRequest
) -> BaseTool:
    async def open_repo(runtime: ToolRuntime, repo: str, branch: str | None = None) -> str:
        turn = current_turn()
        async with pool.hold(turn.thread_id, *position_in_step(runtime)) as workspace:
            try:
                repository = await sync.admit(turn, repo)
                report(f"opening {repository.name}")
                if await sync.repositories.may_be_private(repository):
                    await mark_private(turn)
                mirror = sync.repositories.mirror(repository)
                checkout = await _store_checkout(mirror, turn.files, branch or None)
            except RepositoryError as error:
                raise ToolException(f"Error: {error}") from error
            news = await follow(turn, checkout) if checkout.pinned else ""
            await pool.refresh(workspace, turn)
            if not workspace.repo:
                raise ToolException(f"Error: {workspace.repo_refusal}")
            overview = await in_thread(describe, workspace, workspace.repo)
            paths = sorted(path.removeprefix(f"{FOLDER}/") for path in workspace.repo.files())
            installed = await install(turn, paths, lambda path: in_thread(read_plain_file, workspace, path))
            parts = [news, overview, installed]
            return workspace.with_notices("\n\n".join(filter(None, parts)))

    return StructuredTool(
        name="open_repo",
        description=" ".join((OpenRepo.__doc__ or "").split()),
        args_schema=OpenRepo,
        coroutine=open_repo,
        handle_tool_error=True,
    )


async def _store_checkout(mirror: Mirror, files: Files, branch: str | None) -> Checkout:
    """A checkout with work in it stays as it is, and any other moves to its branch's head."""
    name, current = mirror.repository.name, await load_checkout(files)
    if not current and any(path.partition("/")[0] == FOLDER for path in await files.listing()):
        raise RepositoryError(f"The workspace has a `{FOLDER}` of its own. Rename it, then call this again.")
    is_open = current is not None and current.repository.lower() == name.lower()
    checkout = current if is_open else await load_closed_checkout(files, name)
    if checkout and (checkout.changes or checkout.pinned):
        if branch not in (None, checkout.branch):
            raise RepositoryError(
                f"This thread has work on the branch {checkout.branch}. Start a new thread for another branch."
            )
    else:
        checkout = await _at_head(mirror, checkout, branch)
    closing = closing_changes(current) if current and not is_open else {}
    await files.save(await checkout_changes(files, checkout, {}) | closing)
    return checkout


async def _at_head(mirror: Mirror, earlier: Checkout | None, branch: str | None) -> Checkout:
    refs = await mirror.update()
    if not branch and earlier and f"refs/heads/{earlier.branch}" in refs:
        branch = earlier.branch
    branch = branch or await mirror.default_branch()
    if not (head := refs.get(f"refs/heads/{branch}")):
        raise RepositoryError(f"{mirror.repository.name} has no branch {branch!r}. Leave out `branch`.")
    if earlier and (earlier.branch, earlier.base) == (branch, head):
        return earlier
    async with mirror.scratch() as git:
        await list_tree(git, head)  # It refuses a repository that is too large.
        tree = await tree_id(git, head, {})
    checkout = Checkout(mirror.repository.name, branch, head, tree)
    return replace(checkout, git_files=earlier.git_files_without_head()) if earlier else checkout
