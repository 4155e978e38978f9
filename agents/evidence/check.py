"""Checks one text against the ledger, and gives its faults or the text with its marks."""

import asyncio
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from agents.evidence import code, notes, receipts, runs
from agents.evidence.citations import Evidence, Fault, claim_faults
from agents.evidence.notes import Author, TurnNote
from agents.evidence.sources import Sources
from agents.evidence.text import literal
from agents.evidence.text.links import Link, bare
from agents.evidence.text.markdown import Document, Edit, edited, parse
from agents.evidence.text.references import references
from agents.evidence.text.sentences import sentences
from agents.seam import Answer, Run, Source, Turn

_FORGED = "(unverified: a receipt for a run that is not on record was removed)"
_NOTHING_READ = "*No source was read for this answer.*"
_STATUS = re.compile(
    r"(?:\A[^\w\n]{0,6}status\W{1,6}(?:done|blocked|failed)|^[*_]*status\W{1,6}done)"
    r"[*_]*(?: *$|[.:,;][*_]*| [—–-] )\s*",
    re.IGNORECASE | re.MULTILINE,
)
_MOST_FAULTS = 30
_RUNS_FOR_THE_LEAD = 4


async def find_problems(text: str, turn: Turn, job: str | None, author: Author | None = None) -> list[str]:
    """Say what is wrong with an answer, for its author. With no `job`, it speaks for the whole turn."""
    faults = (await check(text, turn, job, author)).faults
    await notes.record(turn, job, author or Author(), [each for fault in faults for each in fault.figures])
    found = list(dict.fromkeys(fault.message for fault in faults))
    if rest := found[_MOST_FAULTS:]:
        return [*found[:_MOST_FAULTS], f"There are {len(rest)} more faults of these kinds."]
    return found


async def annotate(text: str, turn: Turn, job: str | None) -> str:
    """Mark a specialist's result for the soul that delegated, and add what really ran."""
    checked = await check(text, turn, job)
    ran = _runs_of(await turn.ledger.runs(), turn, job)[-_RUNS_FOR_THE_LEAD:]
    disputed = [run for run in checked.disputed if run not in ran]
    return _joined(checked.said(), receipts.in_full([*disputed, *ran]))


async def render_checked(text: str, turn: Turn, *, receipts: bool = True) -> Answer:
    """Give an answer as it is posted: marked, over a footer. Without `receipts` no run is looked up for it."""
    checked = await check(_without_status(text), turn, None)
    ran = _runs_of(await turn.ledger.runs(), turn, None) if receipts else []
    return checked.answer(ran, await _source_line(checked, turn))


async def render_document(text: str, turn: Turn, given: Collection[str] = ()) -> str:
    """Give a briefing or a report as it is attached: marked, over a numbered list of its sources."""
    checked = await check(text, turn, None, given=given)
    return _joined(checked.body(), checked.sources.numbered_list()) + "\n"


def claims_nothing(text: str) -> bool:
    """Whether a text has no link, code, receipt or word of a run, and so can be shown unchecked."""
    document = parse(text)
    cited = references(document)
    found = cited.cited or cited.listed or document.listings or receipts.imitations(document)
    return not (found or runs.claims(document, sentences(document, cited)))


@dataclass
class Checked:
    document: Document
    sources: Sources
    note: TurnNote
    faults: list[Fault]
    claimed: list[Run]
    """The runs that the text speaks of."""
    disputed: list[Run] = field(default_factory=list)

    def body(self) -> str:
        edits: list[Edit] = [fault.mark for fault in self.faults if fault.mark]
        edits += self.sources.edits()
        edits += [(start, end, "\0") for start, end in self.sources.references.ranges]
        return _joined(
            _close_gaps(edited(self.document.text, edits)), self.sources.only_listed(allowed=False)
        )

    def said(self) -> str:
        return _joined(self.body(), self.sources.only_listed(allowed=True))

    def answer(self, ran: Sequence[Run], source_line: str) -> Answer:
        footer = "  \n".join(filter(None, [source_line, receipts.footer(ran, self.claimed, self.disputed)]))
        posted = _joined(self.body(), footer)
        return Answer(posted, self.said() or posted, self.sources.passages(), receipts.in_full(ran))


async def check(
    text: str, turn: Turn, job: str | None, author: Author | None = None, given: Collection[str] = ()
) -> Checked:
    """`given` holds further texts that count as the person's own."""
    document, relayed, faults = await _without_receipts(text, turn)
    cited = references(document)
    said = sentences(document, cited)
    claims = runs.claims(document, said)
    links = [link for link in cited.cited + cited.listed if link.url]
    note = await notes.load(turn)
    checkable = links or claims or document.listings or re.search(r"\d", text)
    evidence = await _gather(turn, links, note, given) if checkable else Evidence({}, (), ())
    sources = Sources(document.text, cited, evidence)
    checked = Checked(document, sources, note, [*faults, *sources.faults()], relayed)
    if not checkable:
        return checked

    stale = await code.stale_files(evidence.runs, turn.files) if claims or document.listings else {}
    # "Did they pass?" is answered from an earlier turn's runs.
    own = _runs_of(evidence.runs, turn, job) or (evidence.runs if job is None else [])
    if not _runs_of(evidence.runs, turn, job) and not document.listings:
        # With no code in play, a cited "the tests passed" reports what a page says.
        claims = [claim for claim in claims if not (claim.sentence.links or claim.sentence.nearby)]
    for claim in claims:
        fault, run = runs.judged(claim, own, stale, document.text)
        if run:
            (checked.disputed if fault else checked.claimed).append(run)
        if fault and not claim.sentence.marked:
            checked.faults.append(fault)
    # Indexing long pages takes long enough to hold up other threads' turns.
    checked.faults += await asyncio.to_thread(claim_faults, said, evidence, note.failed)
    checked.faults += await asyncio.to_thread(list, code.listing_faults(document, evidence, stale))
    return checked


async def _gather(turn: Turn, links: Sequence[Link], note: TurnNote, given: Collection[str]) -> Evidence:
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
    # Only their addresses are handed on, so that a figure on another page does not count as given.
    wanted = {key for link in unread for key in link.keys}
    addresses = [link.url for link in on_pages if wanted.intersection(link.keys)]
    return Evidence(by_key, [*await ledger.given(), *given, *addresses], await ledger.runs())


async def _without_receipts(text: str, turn: Turn) -> tuple[Document, list[Run], list[Fault]]:
    """Take out the receipts that a model wrote. Gives the runs that they match, and a fault for each other."""
    document = parse(text)
    if document.open_fence:
        document = parse(f"{document.text.rstrip()}\n{document.open_fence}")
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
        document = parse(_close_gaps(edited(document.text, edits)))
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
