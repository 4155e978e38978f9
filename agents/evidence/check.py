"""Checks one text against the ledger, and gives its faults or the text with its marks."""

import asyncio
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from agents.evidence import code, notes, receipts, runs
from agents.evidence.actions import check_action
from agents.evidence.citations import Evidence, Fault, claim_faults
from agents.evidence.claims import RUN_KINDS, Claim, find_claims
from agents.evidence.notes import Author, TurnNote
from agents.evidence.sources import Sources
from agents.evidence.text import literal
from agents.evidence.text.links import Link, bare, possible_keys
from agents.evidence.text.markdown import Document, Edit, Listing, edited, parse
from agents.evidence.text.references import references
from agents.evidence.text.sentences import sentences
from agents.seam import Answer, Run, Source, Turn

_FORGED = "(unverified: a receipt for a run that is not on record was removed)"
_NOTHING_READ = "*No source was read for this answer.*"
_NONE_RUN = "*The code above was not run.*"
_STATUS = re.compile(
    r"(?:\A[^\w\n]{0,6}status\W{1,6}(?:done|blocked|failed)|^[*_]*status\W{1,6}done)"
    r"[*_]*(?: *$|[.:,;][*_]*| [—–-] )\s*",
    re.IGNORECASE | re.MULTILINE,
)
_ATTRIBUTED = re.compile(
    r"\b(?:sa(?:ys|id)|report(?:s|ed)|[Aa]ccording|CI|pipeline|laut|selon)\b|によると|表示"
)
_OWN_IMAGE = re.compile(r"(?m)^!\[[^\[\]\n]*\]\((?:sandbox:)?(?:/workspace/|\./)?out/[^()\n]*\) *$")
_TEXT_UPLOAD = re.compile(r"in/.*\.(?:md|markdown|rst|txt|html?|[ct]sv|json|ya?ml|log)", re.IGNORECASE)
MOST_BYTES = 1_000_000
"""How much of a file is read for the check."""
_MOST_FAULTS = 30
_RUNS_FOR_THE_LEAD = 4


async def find_problems(text: str, turn: Turn, job: str | None, author: Author | None = None) -> list[str]:
    """Say what is wrong with an answer, for its author. With no `job`, it speaks for the whole turn."""
    faults = (await check(text, turn, job, author)).faults
    await notes.record(
        text, turn, job, author or Author(), [each for fault in faults for each in fault.figures]
    )
    found = list(dict.fromkeys(fault.message for fault in faults))
    if rest := found[_MOST_FAULTS:]:
        return [*found[:_MOST_FAULTS], f"There are {len(rest)} more faults of these kinds."]
    return found


async def annotate(text: str, turn: Turn, job: str | None) -> str:
    """Mark a specialist's result for the soul that delegated, and add what really ran."""
    checked = await check(text, turn, job)
    ran = _runs_of(await turn.ledger.runs(), turn, job)[-_RUNS_FOR_THE_LEAD:]
    disputed = [run for run in checked.disputed if run not in ran]
    return _joined(checked.said(checked.illustrations), receipts.in_full([*disputed, *ran]))


async def render_checked(text: str, turn: Turn, *, receipts: bool = True) -> Answer:
    """Give an answer as it is posted: marked, over a footer. Without `receipts` no run is looked up for it."""
    checked = await check(_without_status(text), turn, None)
    ran = _runs_of(await turn.ledger.runs(), turn, None) if receipts else []
    return checked.answer(ran, await _source_line(checked, turn))


async def render_document(text: str, turn: Turn) -> str:
    """Give a briefing or a report as it is attached: marked, over a numbered list of its sources."""
    checked = await check(text, turn, None, in_file=True)
    return _joined(checked.body(), checked.sources.numbered_list()) + "\n"


def claims_nothing(text: str) -> bool:
    """Whether a text has no link, code, receipt or claim of a deed, and so can be shown unchecked."""
    document = parse(text)
    cited = references(document)
    found = cited.cited or cited.listed or document.listings or receipts.imitations(document)
    return not (found or find_claims(document, sentences(document, cited)))


@dataclass
class Checked:
    document: Document
    sources: Sources
    note: TurnNote
    faults: list[Fault]
    claimed: list[Run]
    """The runs that the text speaks of."""
    disputed: list[Run] = field(default_factory=list)
    illustrations: list[Listing] = field(default_factory=list)

    def body(self, labelled: Collection[Listing] = (), cuts: Sequence[tuple[int, int]] = ()) -> str:
        edits: list[Edit] = [(start, end, "\0") for start, end in [*self.sources.references.ranges, *cuts]]
        edits += [fault.mark for fault in self.faults if fault.mark]
        edits += [code.label(self.document, each, each in labelled) for each in self.document.listings]
        edits += self.sources.edits()
        return _joined(
            _close_gaps(edited(self.document.text, edits)), self.sources.only_listed(allowed=False)
        )

    def said(self, labelled: Collection[Listing] = ()) -> str:
        return _joined(self.body(labelled), self.sources.only_listed(allowed=True))

    def answer(self, ran: Sequence[Run], source_line: str) -> Answer:
        footer = [source_line, receipts.footer(ran, self.claimed, self.disputed)]
        labelled = self.illustrations
        if len(labelled) > 1 and not footer[1]:
            # One line stands for the labels of a how-to with several snippets.
            labelled, footer[1] = [], _NONE_RUN
        # A chart that the text places is attached to the post.
        images = [match.span() for match in _OWN_IMAGE.finditer(self.document.prose)]
        posted = _joined(self.body(labelled, images), "  \n".join(filter(None, footer)))
        return Answer(posted, self.said() or posted, self.sources.passages(), receipts.in_full(ran))


async def check(
    text: str, turn: Turn, job: str | None, author: Author | None = None, *, in_file: bool = False
) -> Checked:
    """A file may speak of what the team did not do, and its code need not have run."""
    document, relayed, faults = await _without_receipts(text, turn)
    cited = references(document)
    said = sentences(document, cited)
    claims = find_claims(document, said)
    links = [link for link in cited.cited + cited.listed if link.url]
    note = await notes.load(turn)
    checkable = links or claims or document.listings or re.search(r"\d", text)
    evidence = await _gather(turn, links, note) if checkable else Evidence({}, (), ())
    sources = Sources(document.text, cited, evidence)
    checked = Checked(document, sources, note, [*faults, *sources.faults()], relayed)
    if not checkable:
        return checked

    stale = await code.stale_files(evidence.runs, turn.files) if claims or document.listings else {}
    own = _runs_of(evidence.runs, turn, job)
    programs = {name for each, names in note.programs.items() if job in (None, each) for name in names}
    programs = (
        set(author.programs)
        if author and author.programs
        else programs or ({"python", "bash"} if own else set())
    )
    for claim in claims:
        fault, run = None, None
        if claim.kind not in RUN_KINDS:
            fault = None if in_file else await check_action(claim, turn)
        elif not await _is_hearsay(claim, turn, evidence, has_sandbox=bool(programs)):
            # "Did they pass?" is answered from an earlier turn's runs.
            fault, run = runs.check_run(claim, own or (() if job else evidence.runs), stale, document.text)
        if run:
            (checked.disputed if fault else checked.claimed).append(run)
        if fault and not claim.sentence.marked:
            checked.faults.append(fault)
    # Indexing long pages takes long enough to hold up other threads' turns.
    checked.faults += await asyncio.to_thread(claim_faults, said, evidence, note.failed)
    if document.listings:
        request = " ".join(line.text for line in turn.request[-1:])
        relayed_text = not (author and author.programs)
        code_check = code.CodeCheck(evidence, stale, () if in_file else programs, request, relayed_text)
        faults, checked.illustrations = await asyncio.to_thread(code_check.review, document)
        checked.faults += faults
    return checked


async def _is_hearsay(claim: Claim, turn: Turn, evidence: Evidence, *, has_sandbox: bool) -> bool:
    """Whether the claim passes on what a page, a person or an operator's tool said of a run elsewhere."""
    if has_sandbox and not _ATTRIBUTED.search(claim.text):
        return False
    if claim.by_author:
        outputs = await turn.ledger.outputs()
        return runs.is_reported(
            claim, [f"{each.tool} {each.text}" for each in outputs if each.tool != "calculate"]
        )
    cited = any(map(evidence.key, claim.sentence.links or claim.sentence.nearby))
    return cited or runs.is_reported(claim, evidence.given)


async def _gather(turn: Turn, links: Sequence[Link], note: TurnNote) -> Evidence:
    ledger = turn.ledger
    retrieved = [*await ledger.sources({key for link in links for key in link.keys})]
    unread = [link for link in links if not any(source.key in link.keys for source in retrieved)]
    latest = await ledger.latest_sources() if unread or note.failed else ()
    by_key: dict[str, list[Source]] = {}
    for source in dict.fromkeys([*retrieved, *latest]):
        by_key.setdefault(source.key, []).append(source)
    hosts = {link.host for link in unread}
    pages = [source.text for source in latest if any(host in source.text for host in hosts)]
    on_pages = await asyncio.to_thread(bare, " ".join(pages).replace("](", "] "))
    linked = {key for link in on_pages for key in link.keys}
    paths = [path for path in await turn.files.listing() if _TEXT_UPLOAD.fullmatch(path)] if unread else []
    uploads = [(await turn.files.read(path))[:MOST_BYTES].decode(errors="replace") for path in paths]
    return Evidence(by_key, [*await ledger.given(), *uploads], await ledger.runs(), linked=linked)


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
        document = parse(_close_gaps(edited(document.text, edits)), known)
    return document, [run for run in relayed if run.turn != turn.id], faults


async def _source_line(checked: Checked, turn: Turn) -> str:
    if checked.sources.numbers or (since := checked.note.unread_at) is None:
        return checked.sources.footer()
    read_since = any(source.retrieved_at > since for source in await turn.ledger.latest_sources())
    return "" if read_since else _NOTHING_READ


def _without_status(text: str) -> str:
    """A specialist's status line is for the lead, and not for the channel."""
    text = re.sub(r"(?i)\A(1\. )?`(status: \w+)`", r"\2", re.sub(r"\r\n?", "\n", text))
    prose = parse(text).prose if _STATUS.search(text) else ""
    cuts = [(*match.span(), "") for match in _STATUS.finditer(prose)]
    return edited(text, cuts) or text.rpartition(":")[2].strip("*_` \n").capitalize()


def _runs_of(thread_runs: Sequence[Run], turn: Turn, job: str | None) -> list[Run]:
    return [run for run in thread_runs if run.turn == turn.id and job in (None, run.job)]


def _joined(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def _close_gaps(text: str) -> str:
    """Leave one empty line where a NUL stands for what was cut."""
    return _joined(*(part.strip("\n") for part in text.split("\0") if part.strip())).rstrip()
