"""Keeps `/workspace/repo` equal to the thread's stored checkout, for the turns that may use it."""

import logging
from contextlib import suppress
from dataclasses import replace

from agents.repos.changes import Base
from agents.repos.checkout import Checkout, load_checkout
from agents.repos.config import FOLDER, Repository, RepositoryError
from agents.repos.export import export, initial_git_files
from agents.repos.mirror import Mirror
from agents.repos.registry import Repositories
from agents.repos.trees import build_tree, list_folders, list_tree, move_base
from agents.repos.working_tree import HISTORY, WorkingTree
from agents.sandbox.backends.interface import Backend
from agents.sandbox.threads import in_thread
from agents.sandbox.usage import WorkspaceFull
from agents.sandbox.workspace import Workspace
from agents.seam import Files, Turn

log = logging.getLogger(__name__)

NAMED_FILES = 10


class CheckoutSync:
    def __init__(self, repositories: Repositories, backend: Backend | None) -> None:
        self.repositories = repositories
        self._backend = backend

    async def admit(self, turn: Turn, name: str) -> Repository:
        if self._backend and not self._backend.shares_folders:
            raise RepositoryError("Repositories need a local sandbox, and the operator chose a hosted one.")
        return await self.repositories.admit(turn, name)

    async def restore(self, workspace: Workspace, turn: Turn) -> None:
        """If the turn cannot have the repository, the workspace goes without it. The stored changes stay."""
        if not (checkout := await load_checkout(turn.files)):
            return
        try:
            repository = await self.admit(turn, checkout.repository)
            if not await _is_current(workspace, checkout):
                await in_thread(workspace.remove_repo)
                workspace.repo = await self._create(workspace, turn.files, repository, checkout)
        except RepositoryError as error:
            workspace.repo_refusal = str(error)
        except OSError as error:
            log.warning("Could not write the checkout of %s", checkout.repository, exc_info=True)
            workspace.repo_refusal = f"Its files could not be written: {error.strerror}."
        if workspace.repo_refusal:
            await in_thread(workspace.remove_repo)

    async def _create(
        self, workspace: Workspace, files: Files, repository: Repository, checkout: Checkout
    ) -> WorkingTree:
        mirror, forge = self.repositories.mirror(repository), self.repositories.forge(repository)
        if not await mirror.obtain(checkout.base):
            checkout, notice = await _replace_lost_base(mirror, checkout, files)
            workspace.notices.append(notice)
        history = self._backend.path_of(HISTORY, mirror.objects) if self._backend else HISTORY
        git_files = initial_git_files(checkout, await mirror.refs(), history)
        async with mirror.scratch() as git:
            base = Base(
                await list_tree(git, checkout.base), await list_folders(git, checkout.base), git_files
            )
            staging = await export(git, checkout, files, git_files)
            staging.rename(workspace.root / FOLDER)
        return await in_thread(WorkingTree, workspace, mirror, forge, checkout, base)


async def _is_current(workspace: Workspace, checkout: Checkout) -> bool:
    tree = workspace.repo
    if not tree or not tree.has_history or replace(tree.checkout, pinned=checkout.pinned) != checkout:
        return False
    tree.checkout = checkout
    if not tree.is_checked:
        with suppress(WorkspaceFull):
            found, _ = await workspace.read_repo(tree)
            tree.is_checked = found == checkout and tree.has_history
    return tree.is_checked


async def _replace_lost_base(mirror: Mirror, checkout: Checkout, files: Files) -> tuple[Checkout, str]:
    """Lay the changed files over the branch as it is now, since a force-push has removed their base."""
    refs = await mirror.refs()
    if f"refs/heads/{checkout.branch}" not in refs:
        checkout = replace(checkout, branch=await mirror.default_branch())
    head = refs[f"refs/heads/{checkout.branch}"]
    async with mirror.scratch() as git:
        theirs = await list_tree(git, head)
        tree = await build_tree(git, replace(checkout, base=head), files)
        moved = await move_base(git, checkout, files, head, tree, pinned=False)
    notice = (
        f"The forge no longer has commit {checkout.base[:12]}, as its history was rewritten. "
        f"Your changed files now lie on {head[:12]}, the head of {checkout.branch}."
    )
    both = [path for path, one in checkout.changes.items() if theirs.get(path) not in (one.before, one.after)]
    if both:
        notice += (
            f" Others changed {len(both)} of them too, and yours replace theirs: "
            f"{', '.join(map(ascii, both[:NAMED_FILES]))}. Read `git diff`, and put their work back."
        )
    return moved, notice
