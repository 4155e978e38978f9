"""Brings a thread's checkout up to date with its pull request, as `git pull` would."""

from dataclasses import dataclass, replace

from agents.evidence.text import literal
from agents.forges.interface import ForgeError, PullRequest
from agents.pull_requests import commits
from agents.pull_requests.records import Branch, load_branch
from agents.pull_requests.remote import Remote, open_remote
from agents.repos.checkout import Checkout
from agents.repos.config import RepositoryError
from agents.repos.registry import Repositories
from agents.repos.trees import build_tree, move_base
from agents.seam import Turn

MOST_NAMED = 20


@dataclass(frozen=True)
class Standing:
    """Where the thread's work stands on the forge. The checkout's tree is in the scratch repository."""

    checkout: Checkout
    branch: Branch | None
    pull_request: PullRequest | None
    head: str | None
    """The commit of the thread's branch, while more can be added there."""
    merged_in: bool = False
    """Other people's commits were brought into the workspace just now."""
    conflicts: tuple[str, ...] = ()

    @property
    def ending(self) -> str:
        """Say how the thread's pull request ended, if it did."""
        if not self.pull_request or self.head:
            return ""
        how = {"merged": "was merged", "closed": "was closed unmerged", "open": "has lost its branch"}
        return f"Pull request #{self.pull_request.number} {how[self.pull_request.state]}"

    @property
    def news(self) -> str:
        """Tell the coder what catching up did to its files."""
        news = []
        if self.ending:
            news.append(f"{self.ending}, so open_pull_request would open a new one.")
        if self.conflicts:
            news.append(self.conflict_report)
        elif self.merged_in:
            news.append("People's commits were merged into /workspace/repo. `git log` shows them.")
        return " ".join(news)

    @property
    def conflict_report(self) -> str:
        names = _names(self.conflicts)
        return (
            f"Your changes conflict with commits that people pushed, in {names}. Their commits are now in "
            f"/workspace/repo, and nothing of yours is lost: a text file holds both sides between `<<<<<<< "
            f"{commits.OURS}` and `>>>>>>> {commits.THEIRS}`, a binary file is your version (`git show HEAD:PATH` "
            "gives theirs), and a file that one side deleted is the other's. Resolve each, or ask the person "
            "which side should win. Then run the tests and call open_pull_request. Mention the conflict in "
            "your answer."
        )


async def catch_up(remote: Remote, turn: Turn, checkout: Checkout) -> Standing:
    """Move the checkout onto the commit that its next one has to follow. It can be repeated."""
    await remote.require(checkout.base)
    await build_tree(remote.git, checkout, turn.files)
    branch = await load_branch(turn.notes, remote.name)
    pull_request = await remote.pull_request(branch) if branch else None
    has_ended = pull_request and pull_request.state != "open"
    head = await remote.head(branch.name) if branch and not has_ended else None
    standing = Standing(checkout, branch, pull_request, head)
    if head == checkout.base:
        return standing
    if head:
        merged = await commits.merge(remote.git, base=checkout.base, ours=checkout.tree, theirs=head)
        return await _move(remote, turn, standing, head, merged)
    return await _onto_target(remote, turn, standing)


async def follow_pull_request(repos: Repositories, turn: Turn, checkout: Checkout) -> str:
    """Catch up as the repository is opened again, and say where the pull request stands."""
    try:
        async with open_remote(repos, turn, checkout.repository) as remote:
            standing = await catch_up(remote, turn, checkout)
    except (RepositoryError, ForgeError) as error:
        return f"This thread's pull request could not be read, so these files may be out of date. {error}"
    if not standing.head or not standing.pull_request:
        return standing.news
    return (
        f"These are the files of this thread's open pull request #{standing.pull_request.number}. "
        f"read_pull_request gives its reviews and checks. {standing.news}"
    ).strip()


async def _onto_target(remote: Remote, turn: Turn, standing: Standing) -> Standing:
    """Prepare for a new pull request. It holds what no earlier one has merged."""
    checkout, git = standing.checkout, remote.git
    if not (target := await remote.head(checkout.branch)):
        # The branch that was opened has been merged or given up.
        checkout = replace(checkout, branch=await remote.mirror.default_branch())
        standing, target = replace(standing, checkout=checkout), await remote.head(checkout.branch)
    if not target:
        raise RepositoryError(f"{remote.name} has no branch {checkout.branch} for a pull request to go into.")
    if target == checkout.base:
        return standing
    fork = await commits.merge_base(git, checkout.base, target)
    was_abandoned = checkout.pinned and standing.branch and not _was_merged(standing)
    base = fork if fork and was_abandoned else checkout.base
    merged = await commits.merge(git, base=base, ours=checkout.tree, theirs=target)
    if fork == checkout.base and not checkout.pinned and not merged.conflicts:
        return standing  # The files stay those that were tested.
    return await _move(remote, turn, standing, target, merged)


def _was_merged(standing: Standing) -> bool:
    return standing.pull_request is not None and standing.pull_request.state == "merged"


async def _move(remote: Remote, turn: Turn, standing: Standing, base: str, merged: commits.Merge) -> Standing:
    before = standing.checkout
    moved = await move_base(remote.git, before, turn.files, base, merged.tree, pinned=base == standing.head)
    return replace(standing, checkout=moved, merged_in=moved.tree != before.tree, conflicts=merged.conflicts)


async def report_on_target(remote: Remote, standing: Standing) -> str:
    """Say so if the open pull request cannot be merged into its target."""
    head, pull_request = standing.head, standing.pull_request
    if not head or not pull_request or not (target := await remote.head(pull_request.base)):
        return ""
    fork = await commits.merge_base(remote.git, head, target)
    if not fork or fork == target:
        return ""
    if not (conflicts := (await commits.merge(remote.git, base=fork, ours=head, theirs=target)).conflicts):
        return ""
    return (
        f"The pull request conflicts with {pull_request.base}, in {_names(conflicts)}. You cannot push a merge. "
        f"A person can merge {pull_request.base} into its branch. Or they can close it: then open_pull_request "
        "lets you resolve the conflict, and opens a new one with all of the work."
    )


def _names(paths: tuple[str, ...]) -> str:
    return ", ".join(literal.span(path, 200) for path in paths[:MOST_NAMED])
