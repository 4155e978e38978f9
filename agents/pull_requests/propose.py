"""Makes the commit that the requester is asked about. Nothing leaves the host here."""

import time
from itertools import count

from agents.pull_requests import approval, commits, description
from agents.pull_requests.catch_up import Standing, catch_up
from agents.pull_requests.diffs import read_diff
from agents.pull_requests.records import Proposal, branch_name
from agents.pull_requests.remote import Remote
from agents.redaction import Redactor
from agents.repos.checkout import Checkout
from agents.repos.config import RepositoryError
from agents.seam import Turn

MOST_PACK_MB = 20


async def propose(
    remote: Remote, turn: Turn, checkout: Checkout, title: str, body: str, redact: Redactor
) -> tuple[Proposal, bytes]:
    """Give the proposal, and the pack of its commit."""
    await remote.forge.check_push()
    standing = await catch_up(remote, turn, checkout)
    if standing.conflicts:
        raise RepositoryError(f"Nothing was pushed. {standing.conflict_report}")
    checkout, git = standing.checkout, remote.git
    adds_to = standing.pull_request if standing.head else None
    diff = await read_diff(git, await _shown_from(remote, standing), checkout.tree, redact)
    if not diff.files:
        raise RepositoryError(_nothing_to_propose(standing))

    wording = await description.checked_wording(title, body, turn, remote.name, checkout.tree, redact)
    message, now = description.commit_message(wording.title, turn, remote.name), int(time.time())
    commit = checkout.base
    if checkout.changes:
        commit = await commits.commit_tree(git, checkout.tree, checkout.base, message=message, at=now)
    objects = await commits.pack(git, commit, beyond=checkout.base)
    if len(objects) > MOST_PACK_MB * 2**20:
        raise RepositoryError(f"The changed files have over {MOST_PACK_MB} MB. Leave out the large ones.")

    earlier = standing.branch.name if standing.branch else None
    branch = (
        earlier if earlier and standing.head else await _new_branch(remote, turn, standing, title, redact)
    )
    receipts = redact(description.receipts_on(checkout.tree, await turn.ledger.runs(), checkout.changes))
    public = not (await remote.forge.repository()).private
    proposal = Proposal(
        repository=remote.name,
        branch=branch,
        target=standing.branch.target if standing.branch and standing.head else checkout.branch,
        number=adds_to.number if adds_to else None,
        earlier_branch=earlier,
        is_first_push=not standing.head,
        parent=checkout.base,
        commit=commit,
        tree=checkout.tree,
        title=wording.title,
        message=message,
        description=wording.description,
        asked_by=await description.asked_by(turn),
        receipts=receipts,
        question=approval.question(standing, branch, wording, diff, receipts, public=public),
        diff_file=diff.text if approval.is_attached(diff) else "",
        made_at=now,
    )
    return proposal, objects


async def _shown_from(remote: Remote, standing: Standing) -> str:
    """A branch that was pushed but got no pull request is shown whole."""
    base = standing.checkout.base
    if (
        standing.head
        and not standing.pull_request
        and (target := await remote.head(standing.checkout.branch))
    ):
        return await commits.merge_base(remote.git, base, target) or base
    return base


async def _new_branch(remote: Remote, turn: Turn, standing: Standing, title: str, redact: Redactor) -> str:
    """Find a name that no branch has, and that no pull request has had."""
    for serial in count():
        name = branch_name(turn.thread_id, redact(title), serial)
        if not await remote.head(name) and not await remote.forge.find_pull_request(
            name, standing.checkout.branch
        ):
            break
    return name


def _nothing_to_propose(standing: Standing) -> str:
    text = "There is nothing to propose: /workspace/repo has no new changes. Files that git ignores do not count."
    if pull_request := standing.pull_request:
        text += f" {standing.ending or 'The pull request has all of your work'}: {pull_request.url}"
    return text
