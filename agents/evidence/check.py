"""One text held against the ledger: its faults, and the text with its marks."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from agents.evidence import code, receipts, runs
from agents.evidence.citations import Evidence, Fault, claim_fault
from agents.evidence.sources import Sources
from agents.evidence.text import literal
from agents.evidence.text.markdown import Document, Edit, edited, parse
from agents.evidence.text.references import references
from agents.evidence.text.sentences import sentences
from agents.seam import Answer, Run, Source, Turn

_FORGED = "(unverified: a receipt for a run that is not on record was removed)"
_MOST_FAULTS = 30


async def find_problems(text: str, turn: Turn, job: str | None) -> list[str]:
    """What is wrong with an answer, for its author. With no `job`, it speaks for the whole turn."""
    found = list(dict.fromkeys(fault.message for fault in (await _checked(text, turn, job)).faults))
    more = len(found) - _MOST_FAULTS
    return found[:_MOST_FAULTS] + [f"There are {more} more faults of these kinds."] * (more > 0)


async def annotate(text: str, turn: Turn, job: str | None) -> str:
    """A specialist's result for the soul that delegated: marked, and followed by what really ran."""
    checked = await _checked(text, turn, job)
    return _joined(checked.said(), checked.receipts(_of(checked.runs or await turn.ledger.runs(), turn, job)))


async def render_checked(text: str, turn: Turn, *, receipts: bool = True) -> Answer:
    """An answer as it is posted: marked, with numbered sources and, if asked, this turn's receipts."""
    checked = await _checked(text, turn, None)
    ran = _of(checked.runs or await turn.ledger.runs(), turn, None) if receipts else []
    posted = _joined(checked.body(numbered=True), checked.sources.listed(), checked.receipts(ran))
    return Answer(posted, checked.said() or posted, checked.sources.passages())


def claims_nothing(text: str) -> bool:
    """Whether a text has no link, code, receipt or word of a run, and so can be shown unchecked."""
    document = parse(text)
    cited = references(document)
    found = cited.cited or cited.listed or document.listings or receipts.imitations(document)
    return not (found or runs.claims(document, sentences(document, cited)))


@dataclass
class _Checked:
    document: Document
    sources: Sources
    runs: Sequence[Run] = ()
    faults: list[Fault] = field(default_factory=list)
    cuts: list[tuple[int, int]] = field(default_factory=list)
    relayed: list[Run] = field(default_factory=list)
    """Runs whose receipt the model wrote out. The runtime's own takes its place."""
    disputed: list[Run] = field(default_factory=list)

    def body(self, *, numbered: bool) -> str:
        text = self.document.text
        edits: list[Edit] = [fault.mark for fault in self.faults if fault.mark]
        edits += self.sources.edits(numbered=numbered)
        edits += [(start, end, "\0") for start, end in self.cuts]
        closing = "\n" + self.document.open_fence if self.document.open_fence else ""
        return _joined(_closed_up(edited(text, edits)) + closing, self.sources.struck())

    def said(self) -> str:
        return _joined(self.body(numbered=False), self.sources.unlisted())

    def receipts(self, ran: Sequence[Run]) -> str:
        wanted = {id(run) for run in [*ran, *self.relayed, *self.disputed]}
        return receipts.written([run for run in self.runs or ran if id(run) in wanted], self.disputed)


async def _checked(text: str, turn: Turn, job: str | None) -> _Checked:
    document = parse(text)
    imitations = receipts.imitations(document)
    thread_runs = await turn.ledger.runs() if imitations else None
    relayed, forged = [], []
    if thread_runs is not None:
        edits = []
        for imitation in imitations:
            run = imitation.run(thread_runs) if imitation.line else None
            made_up = bool(imitation.line) and run is None
            relayed += [run] if run else []
            forged += [imitation.line] * made_up
            edits.append((imitation.start, imitation.end, _FORGED if made_up else "\0"))
        document = parse(_closed_up(edited(document.text, edits)))
    cited = references(document)
    said = sentences(document, cited)
    claims = runs.claims(document, said)
    links = [link for link in cited.cited + cited.listed if link.url]
    by_key = defaultdict[str, list[Source]](list)
    for source in await turn.ledger.sources({key for link in links for key in link.keys}) if links else ():
        by_key[source.key].append(source)
    if thread_runs is None:
        thread_runs = await turn.ledger.runs() if links or claims or document.listings else ()
    evidence = Evidence(
        dict(by_key), await turn.ledger.given() if links or document.listings else (), thread_runs
    )
    sources = Sources(document.text, cited, evidence)
    checked = _Checked(document, sources, thread_runs, list(sources.faults()), cited.ranges, relayed)
    checked.faults += [
        Fault(f"No run matches “{literal.shortened(line, 200)}”. Leave receipts to the runtime.")
        for line in forged
    ]
    stale = await code.stale_files(thread_runs, turn.files) if claims or document.listings else {}
    # "Did they pass?" is answered from an earlier turn's runs.
    own = _of(thread_runs, turn, job) or (thread_runs if job is None else [])
    if not _of(thread_runs, turn, job) and not document.listings:
        # With no code in play, a cited "the tests passed" reports what a page says.
        claims = [claim for claim in claims if not (claim.sentence.links or claim.sentence.nearby)]
    for claim in claims:
        fault, run = runs.judged(claim, own, stale, document.text)
        checked.disputed += [run] if fault and run else []
        checked.faults += [fault] if fault and not claim.sentence.marked else []

    def look_up() -> list[Fault]:
        found = filter(None, (claim_fault(sentence, evidence) for sentence in said))
        return [*found, *code.listing_faults(document, evidence, stale)]

    if links or document.listings:
        # Indexing long pages takes long enough to hold up other threads' turns.
        checked.faults += await asyncio.to_thread(look_up)
    return checked


def _of(thread_runs: Sequence[Run], turn: Turn, job: str | None) -> list[Run]:
    return [run for run in thread_runs if run.turn == turn.id and job in (None, run.job)]


def _joined(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def _closed_up(text: str) -> str:
    """Leave one empty line where a NUL stands for what was cut."""
    return _joined(*(part.strip("\n") for part in text.split("\0") if part.strip())).rstrip()
