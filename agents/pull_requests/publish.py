"""Pushes an approved proposal and opens its pull request. Each step first looks whether it was taken before."""

import asyncio
import re
from dataclasses import dataclass, replace

from agents.evidence.text import literal
from agents.forges.interface import ForgeError, PullRequest
from agents.pull_requests import commits, description, text
from agents.pull_requests.records import Branch, Proposal, load_branch, save_branch
from agents.pull_requests.remote import Remote
from agents.repos.checkout import load_checkout
from agents.repos.config import RepositoryError
from agents.repos.git import GitResult
from agents.repos.trees import build_tree, diff_trees, move_base
from agents.seam import Turn

PAUSES = (1, 4, 10)
"""The seconds before each further try."""
LONGEST_BODY = 65_000
"""GitHub refuses a body of more than 65,536 characters."""
AGAIN = "Your changes are kept. Call open_pull_request again, so that the person sees what is pushed."
_REFUSED = re.compile(
    r"\[remote rejected\]|error: 40[13]|Authentication failed|could not read Username|denied"
)


@dataclass(frozen=True)
class Published:
    pull_request: PullRequest
    commit: str
    remark: str = ""


async def publish(remote: Remote, turn: Turn, proposal: Proposal, objects: bytes) -> Published:
    await remote.require(proposal.parent)
    await commits.unpack(remote.git, objects)
    branch = await _claim_branch(turn, proposal)
    commit = await _push(remote, proposal, branch)
    await _follow_in_workspace(remote, turn, proposal, commit)

    tested = await commits.tree_of(remote.git, commit) == proposal.tree
    section = description.section(proposal, commit, tested=tested)
    pull_request = await _find_or_create(remote, proposal, branch, section)
    await save_branch(turn.notes, remote.name, replace(branch, number=pull_request.number))
    remark = await _add_section(remote, proposal, pull_request, section)
    return Published(pull_request, commit, remark)


async def _claim_branch(turn: Turn, proposal: Proposal) -> Branch:
    """The branch is noted before it is pushed, so that the thread never loses sight of it."""
    known = await load_branch(turn.notes, proposal.repository)
    if known and known.name == proposal.branch:
        return replace(known, number=known.number or proposal.number)
    if known and known.name != proposal.earlier_branch:
        raise RepositoryError(f"Nothing was pushed: this thread has opened a pull request meanwhile. {AGAIN}")
    branch = Branch(proposal.branch, proposal.target)
    await save_branch(turn.notes, proposal.repository, branch)
    return branch


async def _push(remote: Remote, proposal: Proposal, branch: Branch) -> str:
    """Give the commit that holds the approved change on the forge."""
    if proposal.commit == proposal.parent:
        return proposal.commit
    failure = None
    for pause in (0, *PAUSES, None):
        head, pull_request = await remote.head(branch.name), await remote.pull_request(branch)
        # A push may have arrived although its reply did not.
        if pushed := await _pushed_before(remote, proposal, head, pull_request):
            return pushed
        if pull_request and (pull_request.state != "open" or not head):
            how = pull_request.state if pull_request.state != "open" else "left without its branch"
            raise RepositoryError(f"Nothing was pushed: #{pull_request.number} was {how} meanwhile. {AGAIN}")
        if not head and not proposal.is_first_push:
            raise RepositoryError(f"Nothing was pushed: the branch was deleted meanwhile. {AGAIN}")
        if pause is None or (failure and _is_refusal(failure)):
            break
        commit = (
            proposal.commit if head in (None, proposal.parent) else await _rebased(remote, proposal, head)
        )
        result = await remote.mirror.push(remote.git, commit, branch.name)
        if not result.exit_code:
            return commit
        failure = result
        if not _is_refusal(failure):
            await asyncio.sleep(pause)
    said = literal.shortened(f"{failure.text} {failure.errors}", 700) if failure else ""
    raise RepositoryError(
        f"The push to {branch.name} failed, and your changes are kept. The operator should check that "
        f"THREADCREW_FORGE_TOKEN and the repository's rules allow it. git said: {said}"
    )


def _is_refusal(result: GitResult) -> bool:
    said = f"{result.text} {result.errors}"
    return bool(_REFUSED.search(said)) and "cannot lock ref" not in said


async def _pushed_before(
    remote: Remote, proposal: Proposal, head: str | None, pull_request: PullRequest | None
) -> str | None:
    if not head and pull_request and pull_request.head and await remote.mirror.obtain(pull_request.head):
        head = pull_request.head
    if not head or head == proposal.parent:
        return None
    subject = proposal.message.partition("\n")[0]
    return await commits.find_own_commit(
        remote.git, head, after=proposal.parent, subject=subject, at=proposal.made_at
    )


async def _rebased(remote: Remote, proposal: Proposal, head: str) -> str:
    """People pushed while the approval was open. The change goes on top only if it stays the very same."""
    git = remote.git
    merged = await commits.merge(git, base=proposal.parent, ours=proposal.commit, theirs=head)
    approved = await diff_trees(git, proposal.parent, proposal.commit)
    if merged.conflicts or await diff_trees(git, head, merged.tree) != approved:
        raise RepositoryError(f"Nothing was pushed: people have changed the same files meanwhile. {AGAIN}")
    return await commits.commit_tree(git, merged.tree, head, message=proposal.message, at=proposal.made_at)


async def _follow_in_workspace(remote: Remote, turn: Turn, proposal: Proposal, commit: str) -> None:
    """Make the pushed commit the checkout's base. What was changed after the proposal stays as a change."""
    checkout = await load_checkout(turn.files)
    if not checkout or checkout.repository != remote.name or checkout.base != proposal.parent:
        return  # It has moved already, or will when it next catches up.
    tree = None
    if checkout.tree != proposal.tree:
        await build_tree(remote.git, checkout, turn.files)
        tree = (await commits.merge(remote.git, base=proposal.tree, ours=checkout.tree, theirs=commit)).tree
    await move_base(remote.git, checkout, turn.files, commit, tree)


async def _find_or_create(remote: Remote, proposal: Proposal, branch: Branch, body: str) -> PullRequest:
    title = text.without_mentions(proposal.title)
    pauses = iter(PAUSES)
    while True:
        try:
            found = await remote.pull_request(branch)
            return found or await remote.forge.create_pull_request(branch.name, branch.target, title, body)
        except ForgeError as error:
            may_pass = error.may_pass or "already exists" in error.reason
            if not may_pass or (pause := next(pauses, None)) is None:
                outcome = "could not be read" if branch.number else "was not opened"
                raise RepositoryError(
                    f"The commit is pushed to {branch.name}, but the pull request {outcome}. {error} "
                    "Once that is mended, open_pull_request goes on from here."
                ) from error
            await asyncio.sleep(pause)


async def _add_section(remote: Remote, proposal: Proposal, pull_request: PullRequest, section: str) -> str:
    """The body only grows, so what people wrote there stays. Give a remark if it cannot."""
    if description.section_mark(proposal) in pull_request.body:
        return ""
    body = f"{pull_request.body.rstrip()}\n\n{section}".lstrip()
    if len(body) > LONGEST_BODY:
        return "Its description is full, so this commit's receipts are not in it."
    try:
        await remote.forge.set_body(pull_request.number, body)
    except ForgeError as error:
        return f"This commit's receipts could not be added to its description. {error}"
    return ""
