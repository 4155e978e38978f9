"""Checks one text against the ledger."""

import asyncio
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from agents.evidence import code, notes, receipts, reports, runs
from agents.evidence.actions import ActionCheck
from agents.evidence.citations import claim_faults
from agents.evidence.claims import RUN_KINDS, Claim, find_claims
from agents.evidence.ledger import Evidence, Fault
from agents.evidence.notes import Author
from agents.evidence.output import inline_faults
from agents.evidence.reading import Reading, read
from agents.evidence.sources import Sources
from agents.evidence.text import literal
from agents.evidence.text.documents import may_cite
from agents.evidence.text.markdown import Document, Listing, parse
from agents.evidence.text.references import references
from agents.evidence.text.sentences import sentences
from agents.repos.checkout import current_trees
from agents.seam import Run, Turn

_MOST_FAULTS = 30
_ATTRIBUTED = re.compile(r"\b(?:sa(?:ys|id)|report(?:s|ed)|[Aa]ccording|CI|laut|selon)\b|によると|据")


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
    reading = await read(text, turn, in_file=in_file)
    sources = Sources(reading.document.text, reading.references, reading.evidence)
    checked = Checked(reading.document, sources, [*reading.forged, *sources.faults()], reading.relayed)
    if reading.is_checkable:
        work = await _work(reading, turn, job, author or Author())
        # Indexing long pages takes long enough to hold up other threads' turns.
        await asyncio.to_thread(_review, checked, reading, work, in_file)
    return checked


def runs_of(thread_runs: Sequence[Run], turn: Turn, job: str | None) -> list[Run]:
    return [run for run in thread_runs if run.turn == turn.id and job in (None, run.job)]


@dataclass
class _Work:
    """What the author did in this turn, and could have done."""

    deeds: ActionCheck
    own_runs: Sequence[Run]
    claimable_runs: Sequence[Run]
    stale_files: dict[str, str]
    trees: Collection[str]
    programs: Collection[str]
    """What the author's sandbox can run or, for a lead, its specialists'."""
    may_relay: bool
    """The author has no sandbox, so its code may be a specialist's."""
    failed_figures: Collection[str]


async def _work(reading: Reading, turn: Turn, job: str | None, author: Author) -> _Work:
    claims, document, evidence = reading.claims, reading.document, reading.evidence
    note = await notes.load(turn)
    own = runs_of(evidence.runs, turn, job)
    noted = {name for each, names in note.programs.items() if job in (None, each) for name in names}
    deeds = ActionCheck(
        reading.sentences,
        claims,
        evidence,
        actions=[action for action in reading.actions if action.turn == turn.id],
        earlier=[action for action in reading.actions if action.turn != turn.id],
        paths=[*await turn.files.listing()] if claims else [],
        shows_work=bool(document.listings or re.search("(?m)^>", document.text)),
        is_scheduled=turn.cause == "schedule",
    )
    return _Work(
        deeds,
        own_runs=own,
        # "Did they pass?" is answered from an earlier turn's runs.
        claimable_runs=own or (() if job else evidence.runs),
        stale_files=await code.stale_files(evidence.runs, turn.files) if claims or document.listings else {},
        trees=await current_trees(turn.files) if claims and any(run.tree for run in evidence.runs) else (),
        programs=author.programs or noted or (["python", "bash"] if own else []),
        may_relay=not author.programs,
        failed_figures=note.failed,
    )


def _review(checked: Checked, reading: Reading, work: _Work, in_file: bool) -> None:
    document, said, evidence = reading.document, reading.sentences, reading.evidence
    for claim in reading.claims:
        if in_file and (claim.kind not in RUN_KINDS or any(claim.clause in each for each in evidence.given)):
            continue
        fault, run = _judge(claim, document, evidence, work)
        if run:
            (checked.disputed if fault else checked.claimed).append(run)
        if fault and not claim.sentence.marked:
            checked.faults.append(fault)
    if not in_file:
        checked.faults += work.deeds.schedule_faults()
    checked.faults += claim_faults(said, evidence, work.failed_figures, reading.code)
    if not in_file:
        checked.faults += inline_faults(document, said, evidence)
    if document.listings:
        programs = () if in_file else work.programs
        code_check = code.CodeCheck(evidence, work.stale_files, programs, work.may_relay)
        faults, checked.illustrations = code_check.review(document)
        checked.faults += faults


def _judge(
    claim: Claim, document: Document, evidence: Evidence, work: _Work
) -> tuple[Fault | None, Run | None]:
    """Return a claim's fault, if any, and the run that it is about."""
    if claim.kind not in RUN_KINDS:
        return work.deeds.fault(claim), None
    is_report = not (claim.by_author or work.own_runs or evidence.cited_by(claim.sentence))
    if is_report and (denial := reports.find_denial(claim, evidence.given, document.text)):
        problem = f"what is on record is “{literal.shortened(denial, 200)}”. Report that."
        return claim.fault(problem, "the record says otherwise"), None
    if _is_hearsay(claim, evidence, has_sandbox=bool(work.programs)):
        return None, None
    return runs.check_run(claim, work.claimable_runs, work.stale_files, document, work.trees)


def _is_hearsay(claim: Claim, evidence: Evidence, *, has_sandbox: bool) -> bool:
    """Whether the claim passes on what a page, a person or an operator's tool said of a run elsewhere."""
    if has_sandbox and not _ATTRIBUTED.search(claim.text):
        return False
    if claim.by_author:
        return reports.is_run_by_tool(claim, evidence.outputs)
    cited = any(map(evidence.key, claim.sentence.links or claim.sentence.nearby))
    is_vague = claim.kind in ("outcome", "checked") and not has_sandbox
    return cited or is_vague or reports.is_reported(claim, evidence.given)
