"""A pull request's words: the model's after the evidence check, and what the runtime adds to them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

from agents import evidence
from agents.evidence import receipts
from agents.evidence.runs import has_failed, is_inert, is_test
from agents.evidence.text import literal
from agents.pull_requests import text
from agents.pull_requests.records import Proposal
from agents.redaction import Redactor
from agents.repos.config import FOLDER, RepositoryError
from agents.seam import Ledger, Run, Turn
from agents.tools.untrusted import requesters_words

TITLE_CHARACTERS = 200
BODY_CHARACTERS = 10_000
MOST_RECEIPTS = 5
NO_RUN = "No command was run on these very files."


@dataclass(frozen=True)
class Wording:
    """Mentions are still whole in it, so that it reads well in the approval."""

    title: str
    description: str


def check_lengths(title: str, body: str) -> None:
    if not literal.shortened(title, TITLE_CHARACTERS) or len(title) > TITLE_CHARACTERS:
        raise RepositoryError(f"Give a title of 1 to {TITLE_CHARACTERS} characters.")
    if len(body) > BODY_CHARACTERS:
        raise RepositoryError(f"The body may have {BODY_CHARACTERS:,} characters. Shorten it.")


async def checked_wording(
    title: str, body: str, turn: Turn, repository: str, tree: str, redact: Redactor
) -> Wording:
    """Mark what is unbacked. Only a run on this tree backs a claim that something ran."""
    allowed = text.asked_to_close(await requesters_words(turn), repository)
    narrowed = replace(turn, ledger=cast(Ledger, _LedgerOfTree(turn.ledger, tree)))

    async def checked(words: str) -> str:
        marked = await evidence.render_document(redact(words), narrowed)
        return text.without_closing(redact(marked.strip()), repository, allowed)

    first_line = (await checked(literal.shortened(title, TITLE_CHARACTERS))).partition("\n")[0]
    return Wording(first_line[:250].strip() or "Proposed changes", await checked(body))


@dataclass(frozen=True)
class _LedgerOfTree:
    ledger: Ledger
    tree: str

    async def runs(self) -> Sequence[Run]:
        return [run for run in await self.ledger.runs() if run.tree == self.tree]

    def __getattr__(self, name: str) -> Any:
        return getattr(self.ledger, name)


def receipts_on(tree: str, runs: Sequence[Run], changed: Collection[str]) -> str:
    """Give the last run of each command on this tree. Where they are many, tests and failures are kept."""
    latest = {run.command: run for run in runs if run.tree == tree and not is_inert(run)}.values()
    ranked = sorted(latest, key=lambda run: (is_test(run), has_failed(run)))
    kept = [run for run in latest if run in ranked[-MOST_RECEIPTS:]]
    if not kept:
        return NO_RUN
    parts = [receipts.in_full([replace(run, files=()) for run in kept])]
    if more := len(latest) - len(kept):
        parts.append(f"{more} more {'command' if more == 1 else 'commands'} ran on these files.")
    for run in kept:
        if any(path.removeprefix(f"{FOLDER}/") in changed for path in run.files):
            parts.append(f"{literal.span(run.command, 160)} itself changed these files as it ran.")
    return "\n\n".join(parts)


async def asked_by(turn: Turn) -> str:
    """The channel is not named, since the repository may have readers who do not know of it."""
    if not turn.place:
        return "Asked for at the operator's terminal."
    name = literal.plain(turn.person.name, 80) or "someone"
    link = (await turn.place.describe()).link
    return f"Asked for by {name} in {literal.link('this thread', link) if link else 'a chat'}."


def commit_message(title: str, turn: Turn, repository: str) -> str:
    name = literal.shortened(turn.person.name, 80) if turn.place else "the operator"
    return text.without_mentions(f"{title}\n\nRequested-by: {text.without_closing(name, repository)}\n")


def section_mark(proposal: Proposal) -> str:
    """Tells whether a body has the section of this proposal already."""
    return f"<!-- threadcrew {proposal.commit} -->"


def section(proposal: Proposal, commit: str, *, tested: bool) -> str:
    """Give one commit's part of the body. It is not `tested` if others pushed while it awaited approval."""
    heading = f"### Follow-up: {literal.plain(proposal.title, 250)}" if proposal.number else ""
    facts = f"{proposal.asked_by} Commit {commit}.\n\n{proposal.receipts if tested else NO_RUN}"
    parts = [heading, proposal.description, "---", text.without_closing(facts, proposal.repository)]
    return "\n\n".join([section_mark(proposal), *map(text.inert_markdown, filter(None, parts))])
