"""Parses a text, and gathers what the ledger holds that bears on it."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass

from agents.evidence import notes, receipts
from agents.evidence.claims import Claim, find_claims
from agents.evidence.documents import link_documents
from agents.evidence.ledger import Evidence, Fault
from agents.evidence.quotations import may_quote
from agents.evidence.text import literal
from agents.evidence.text.links import Link, bare, possible_keys
from agents.evidence.text.markdown import CODE, Document, edited, parse, without_gaps
from agents.evidence.text.references import References, references
from agents.evidence.text.sentences import Sentence, sentences
from agents.seam import Action, Run, Source, Turn

MOST_BYTES = 1_000_000
"""How much of a file is read for the check."""
_FORGED = "(unverified: a receipt for a run that is not on record was removed)"
_TEXT_UPLOAD = re.compile(r"in/.*\.(?:md|markdown|rst|txt|html?|[ct]sv|json|ya?ml|log)", re.IGNORECASE)


@dataclass
class Reading:
    document: Document
    """The text without the receipts that a model wrote."""
    references: References
    sentences: list[Sentence]
    claims: list[Claim]
    relayed: list[Run]
    """The runs of earlier turns that those receipts match."""
    forged: list[Fault]
    """A fault for each receipt that matches no run."""
    is_checkable: bool
    """If the text holds nothing to check, the ledger is not read, and `evidence` and `actions` are empty."""
    evidence: Evidence
    actions: Sequence[Action]

    @property
    def code(self) -> list[str]:
        return [listing.code for listing in self.document.listings]


async def read(text: str, turn: Turn, *, in_file: bool = False) -> Reading:
    document, relayed, forged = await _without_receipts(text, turn)
    pages = await link_documents(document, turn)
    cited = references(document)
    said = sentences(document, cited)
    claims = find_claims(document, said)
    links = [link for link in cited.cited + cited.listed if link.url and not link.is_document]
    may_copy = notes.has_figure(text) or may_quote(document)
    is_checkable = bool(links or pages or claims or may_copy or CODE in document.prose)
    actions = await turn.ledger.actions() if is_checkable else ()
    evidence = (
        await _gather(turn, links, actions, may_copy, in_file) if is_checkable else Evidence({}, (), ())
    )
    evidence.sources |= pages
    return Reading(document, cited, said, claims, relayed, forged, is_checkable, evidence, actions)


async def _gather(
    turn: Turn, links: Sequence[Link], actions: Sequence[Action], all_pages: bool, in_file: bool
) -> Evidence:
    ledger = turn.ledger
    retrieved = [*await ledger.sources({key for link in links for key in link.keys})]
    unread = [link for link in links if not any(source.key in link.keys for source in retrieved)]
    latest = await ledger.latest_sources() if unread or all_pages else ()
    by_key: dict[str, list[Source]] = {}
    for source in dict.fromkeys([*retrieved, *latest]):
        by_key.setdefault(source.key, []).append(source)
    hosts = {link.host for link in unread}
    pages = [source.text for source in latest if any(host in source.text for host in hosts)]
    on_pages = await asyncio.to_thread(bare, " ".join(pages).replace("](", "] "))
    linked = {key for link in on_pages for key in link.keys}
    paths = filter(_TEXT_UPLOAD.fullmatch, await turn.files.listing() if unread or in_file else ())
    uploads = [(await turn.files.read(path))[:MOST_BYTES].decode(errors="replace") for path in paths]
    request = turn.request[-1].text if turn.request else ""
    done = [action.text for action in actions if action.turn == turn.id]
    given = [*await ledger.given(), *uploads]
    has_listed = any(action.kind == "listed" and action.turn == turn.id for action in actions)
    return Evidence(
        by_key, given, await ledger.runs(), request, done, linked, await ledger.outputs(), has_listed
    )


async def _without_receipts(text: str, turn: Turn) -> tuple[Document, list[Run], list[Fault]]:
    """Take out the receipts that a model wrote. Gives the runs that they match, and a fault for each other."""
    # Where Chinese or Japanese words follow an address with no space, the ledger says where it ends.
    keys = possible_keys(text)
    known = {source.key for source in await turn.ledger.sources(keys)} if keys else set()
    document = parse(text, known)
    if document.open_fence:
        document = parse(f"{document.text.rstrip()}\n{document.open_fence}", known)
    edits, relayed, faults = [], [], []
    for imitation in receipts.imitations(document):
        run = imitation.run(await turn.ledger.runs()) if imitation.line else None
        if run:
            relayed.append(run)
        elif imitation.line:
            line = literal.shortened(imitation.line, 200)
            faults.append(Fault(f"No run matches “{line}”. Leave receipts to the runtime."))
        edits.append((imitation.start, imitation.end, _FORGED if imitation.line and not run else "\0"))
    if edits:
        document = parse(without_gaps(edited(document.text, edits)), known)
    return document, [run for run in relayed if run.turn != turn.id], faults
