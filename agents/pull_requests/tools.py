"""`open_pull_request` and `read_pull_request`, as models get them."""

from collections.abc import Callable, Iterator
from contextlib import AbstractAsyncContextManager, contextmanager
from dataclasses import dataclass
from hashlib import sha256

from langchain_core.tools import BaseTool, StructuredTool, ToolException
from langgraph.prebuilt import ToolRuntime
from pydantic import BaseModel

from agents.context import current_job, current_turn
from agents.forges.interface import ForgeError
from agents.graph.interrupts import APPROVE, DENY, agrees, ask
from agents.pull_requests.approval import DIFF_FILE
from agents.pull_requests.catch_up import catch_up, report_on_target
from agents.pull_requests.description import NO_RUN, check_lengths
from agents.pull_requests.feedback import read_feedback, source
from agents.pull_requests.propose import propose
from agents.pull_requests.publish import Published, publish
from agents.pull_requests.records import Proposal, ProposalStore
from agents.pull_requests.remote import open_remote
from agents.redaction import Redactor
from agents.repos.checkout import Checkout, load_checkout
from agents.repos.config import RepositoryError
from agents.repos.registry import Repositories
from agents.seam import Action, Turn


class OpenPullRequest(BaseModel):
    """Propose the changes in /workspace/repo as a draft pull request, or add them to this thread's open one.
    Run the tests after your last edit, then call this: it commits, asks the person to approve the diff, and
    pushes. Say in `body` what changed and why. The receipts are added for you."""

    title: str
    body: str = ""


class ReadPullRequest(BaseModel):
    """Read the state, review comments and failed checks of this thread's pull request, and bring what people
    pushed to it into /workspace/repo. Call it first in a follow-up."""

    skip_comments: int = 0


@dataclass(frozen=True)
class PullRequests:
    repos: Repositories
    hold_workspace: Callable[[ToolRuntime], AbstractAsyncContextManager[object]]
    """Keeps the thread's other calls off its files."""
    redact: Redactor

    def tools(self) -> list[BaseTool]:
        return [
            StructuredTool(
                name=name,
                description=" ".join((schema.__doc__ or "").split()),
                args_schema=schema,
                coroutine=run,
            )
            for name, schema, run in (
                ("open_pull_request", OpenPullRequest, self.open),
                ("read_pull_request", ReadPullRequest, self.read),
            )
        ]

    async def open(self, runtime: ToolRuntime, title: str, body: str = "") -> str:
        """This runs again from its top after the person's reply, and after a crash."""
        turn, key = current_turn(), _call_key(runtime)
        store, result_note = ProposalStore(turn.files, key), f"pull-request:{key}"
        if result := await turn.notes.get(result_note):
            await store.remove()
            return result
        with _as_tool_error():
            proposal = await store.load() or await self._propose(runtime, store, title, body)
            files = {DIFF_FILE: proposal.diff_file} if proposal.diff_file else None
            # The time is part of the question's identity, so no reply to an earlier proposal can answer it.
            reply = ask(
                proposal.question, (APPROVE, DENY), attempt=proposal.made_at, approval=True, files=files
            )
            if not agrees(reply):
                await store.remove()
                raise ToolException(f"The person did not approve, so nothing was pushed. They said: {reply}")
            async with (
                self.hold_workspace(runtime),
                open_remote(self.repos, turn, proposal.repository) as remote,
            ):
                published = await publish(remote, turn, proposal, await store.objects())
        result = await _record(turn, proposal, published)
        await turn.notes.put(result_note, result)
        await store.remove()
        return result

    async def _propose(self, runtime: ToolRuntime, store: ProposalStore, title: str, body: str) -> Proposal:
        check_lengths(title, body)
        turn = current_turn()
        async with self.hold_workspace(runtime):
            checkout = await _open_checkout(turn)
            async with open_remote(self.repos, turn, checkout.repository) as remote:
                proposal, objects = await propose(remote, turn, checkout, title, body, self.redact)
            await store.save(proposal, objects)
        return proposal

    async def read(self, runtime: ToolRuntime, skip_comments: int = 0) -> str:
        turn = current_turn()
        with _as_tool_error():
            async with self.hold_workspace(runtime):
                checkout = await _open_checkout(turn)
                async with open_remote(self.repos, turn, checkout.repository) as remote:
                    standing = await catch_up(remote, turn, checkout)
                    parts = [standing.news, await report_on_target(remote, standing)]
        if pull_request := standing.pull_request:
            text, sources = await read_feedback(
                remote.forge, pull_request, standing.head or pull_request.head, max(skip_comments, 0)
            )
            await turn.ledger.add(*sources)
            parts.append(text)
        else:
            parts.append(f"This thread has no pull request in {remote.name}.")
        return "\n\n".join(filter(None, parts))


def _call_key(runtime: ToolRuntime) -> str:
    """Some models give each call the same id, so the message that made the call counts too."""
    messages = runtime.state.get("messages", []) if isinstance(runtime.state, dict) else []
    identity = current_turn().id, current_job().id, len(messages), runtime.tool_call_id
    return sha256(repr(identity).encode()).hexdigest()[:24]


@contextmanager
def _as_tool_error() -> Iterator[None]:
    try:
        yield
    except (RepositoryError, ForgeError) as error:
        raise ToolException(str(error)) from error


async def _open_checkout(turn: Turn) -> Checkout:
    if not (checkout := await load_checkout(turn.files)):
        raise RepositoryError("No repository is open in this thread. Call open_repo first.")
    return checkout


async def _record(turn: Turn, proposal: Proposal, published: Published) -> str:
    """Write what was done into the ledger, and give it in words for the model."""
    pull_request, commit = published.pull_request, published.commit[:7]
    what = f"pull request #{pull_request.number} in {proposal.repository}"
    if proposal.number:
        what = f"commit {commit} on {what}"
    elif pull_request.draft:
        what = f"draft {what}"
    sentences = [
        f"The person approved. {'Pushed' if proposal.number else 'Opened'} {what}: {pull_request.url}"
    ]
    if pull_request.state != "open":
        sentences.append(f"It has been {pull_request.state} since.")
    elif not proposal.number and not pull_request.draft:
        sentences.append("The forge did not make it a draft.")
    if proposal.receipts == NO_RUN:
        sentences.append("Its description says that no command was run on these very files.")
    result = "\n".join([*sentences, published.remark]).strip()
    await turn.ledger.add(
        Action(turn.id, "proposed", what, pull_request.url),
        source(pull_request.url, f"Pull request #{pull_request.number}", f"{proposal.title}\n{result}"),
    )
    return result
