"""Checks one text against the ledger."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from agents.evidence import code, notes, receipts, reports, runs
from agents.evidence.actions import ActionCheck
from agents.evidence.citations import claim_faults
from agents.evidence.claims import RUN_KINDS, Claim, find_claims
from agents.evidence.documents import link_documents
from agents.evidence.ledger import Evidence, Fault
from agents.evidence.notes import Author
from agents.evidence.output import inline_faults
from agents.evidence.quotations import may_quote
from agents.evidence.sources import Sources
from agents.evidence.text import literal
from agents.evidence.text.documents import may_cite
from agents.evidence.text.links import Link, bare, possible_keys
from agents.evidence.text.markdown import CODE, Document, Listing, edited, parse, without_gaps
from agents.evidence.text.references import references
from agents.evidence.text.sentences import Sentence, sentences
from agents.repos.checkout import current_trees
from agents.seam import Action, Run, Source, ToolOutput, Turn

MOST_BYTES = 1_000_000
"""How much of a file is read for the check."""
_MOST_FAULTS = 30
_FORGED = "(unverified: a receipt for a run that is not on record was removed)"
_ATTRIBUTED = re.compile(r"\b(?:sa(?:ys|id)|report(?:s|ed)|[Aa]ccording|CI|laut|selon)\b|によると|据")
_TEXT_UPLOAD = re.compile(r"in/.*\.(?:md|markdown|rst|txt|html?|[ct]sv|json|ya?ml|log)", re.IGNORECASE)


@dataclass
class Checked:
    document: Document
    sources: Sources
    faults: list[Fault]
    claimed: list[Run]
    """The runs that the text speaks of."""
    disputed: list[Run] = field(default_factory=list)
    illustrations: list[Listing] = field(default_factory=list)


async def find_problems(text: str, turn: Turn, job: str | None, author: Author | None = None) -> list[str]:
    """Say what is wrong with an answer, for its author. With no `job`, it speaks for the whole turn."""
    faults = (await check(text, turn, job, author)).faults
    failed = [figure for fault in faults for figure in fault.figures]
    await notes.record(text, turn, job, author or Author(), failed)
    return list(dict.fromkeys(fault.message for fault in faults))[:_MOST_FAULTS]


def claims_nothing(text: str) -> bool:
    """Whether a text has no link, code, receipt or claim of a deed, and so can be shown unchecked."""
    document = parse(text)
    cited = references(document)
    found = cited.cited or cited.listed or document.listings or receipts.imitations(document)
    return not (found or may_cite(text) or find_claims(document, sentences(document, cited)))


async def check(
    text: str, turn: Turn, job: str | None, author: Author | None = None, *, in_file: bool = False
) -> Checked:
    """A file may speak of what the team did not do, and its code need not have run."""
    document, relayed, faults = await _without_receipts(text, turn)
    pages = await link_documents(document, turn)
    cited = references(document)
    said = sentences(document, cited)
    claims = find_claims(document, said)
    links = [link for link in cited.cited + cited.listed if link.url and not link.is_document]
    may_copy = notes.has_figure(text) or may_quote(document)
    checkable = links or pages or claims or may_copy or CODE in document.prose
    actions = await turn.ledger.actions() if checkable else ()
    evidence = await _gather(turn, links, actions, may_copy, in_file) if checkable else Evidence({}, (), ())
    evidence.sources |= pages
    sources = Sources(document.text, cited, evidence)
    checked = Checked(document, sources, [*faults, *sources.faults()], relayed)
    if not checkable:
        return checked

    note = await notes.load(turn)
    stale = await code.stale_files(evidence.runs, turn.files) if claims or document.listings else {}
    trees = await current_trees(turn.files) if claims and any(run.tree for run in evidence.runs) else set()
    own, can_run = runs_of(evidence.runs, turn, job), author.programs if author else ()
    noted = {name for each, names in note.programs.items() if job in (None, each) for name in names}
    programs = can_run or noted or (["python", "bash"] if own else [])
    deeds = await _action_check(document, said, claims, turn, evidence, actions)
    for claim in claims:
        fault, run = None, None
        if in_file and (claim.kind not in RUN_KINDS or any(claim.clause in each for each in evidence.given)):
            continue
        if claim.kind not in RUN_KINDS:
            fault = deeds.fault(claim)
        elif not (claim.by_author or own) and (
            denial := await asyncio.to_thread(reports.find_denial, claim, evidence.given, document.text)
        ):
            problem = f"what is on record is “{literal.shortened(denial, 200)}”. Report that."
            fault = claim.fault(problem, "the record says otherwise")
        elif not _is_hearsay(claim, deeds.outputs, evidence, has_sandbox=bool(programs)):
            # "Did they pass?" is answered from an earlier turn's runs.
            candidates = own or (() if job else evidence.runs)
            fault, run = runs.check_run(claim, candidates, stale, document, trees)
        if run:
            (checked.disputed if fault else checked.claimed).append(run)
        if fault and not claim.sentence.marked:
            checked.faults.append(fault)
    if not in_file:
        checked.faults += deeds.schedule_faults()
    shown = [listing.code for listing in document.listings]
    # Indexing long pages takes long enough to hold up other threads' turns.
    checked.faults += await asyncio.to_thread(claim_faults, said, evidence, note.failed, shown)
    if not in_file:
        checked.faults += await asyncio.to_thread(inline_faults, document, said, evidence)
    if document.listings:
        code_check = code.CodeCheck(evidence, stale, () if in_file else programs, not can_run)
        faults, checked.illustrations = await asyncio.to_thread(code_check.review, document)
        checked.faults += faults
    return checked


def runs_of(thread_runs: Sequence[Run], turn: Turn, job: str | None) -> list[Run]:
    return [run for run in thread_runs if run.turn == turn.id and job in (None, run.job)]


async def _action_check(
    document: Document,
    said: Sequence[Sentence],
    claims: Sequence[Claim],
    turn: Turn,
    evidence: Evidence,
    actions: Sequence[Action],
) -> ActionCheck:
    own = [action for action in actions if action.turn == turn.id]
    earlier = [action for action in actions if action.turn != turn.id]
    paths = [*await turn.files.listing()] if claims else []
    shows_work = bool(document.listings or re.search("(?m)^>", document.text))
    outputs = await turn.ledger.outputs() if claims or own else ()
    return ActionCheck(
        said, claims, evidence, own, earlier, outputs, paths, shows_work, turn.cause == "schedule"
    )


def _is_hearsay(
    claim: Claim, outputs: Sequence[ToolOutput], evidence: Evidence, *, has_sandbox: bool
) -> bool:
    """Whether the claim passes on what a page, a person or an operator's tool said of a run elsewhere."""
    if has_sandbox and not _ATTRIBUTED.search(claim.text):
        return False
    if claim.by_author:
        return reports.is_run_by_tool(claim, outputs)
    cited = any(map(evidence.key, claim.sentence.links or claim.sentence.nearby))
    is_vague = claim.kind in ("outcome", "checked") and not has_sandbox
    return cited or is_vague or reports.is_reported(claim, evidence.given)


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
    return Evidence(by_key, [*await ledger.given(), *uploads], await ledger.runs(), request, done, linked)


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
