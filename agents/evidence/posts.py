"""Writes a checked text out: for the lead, for the channel, or as an attached document."""

import re
from collections.abc import Collection, Sequence

from agents.evidence import code, notes
from agents.evidence.check import Checked, check, runs_of
from agents.evidence.receipts import footer, in_full
from agents.evidence.text.markdown import Edit, Listing, edited, parse, without_gaps
from agents.seam import Answer, Turn

_STATUS = re.compile(
    r"(?:\A(?:1\. )?[^\w\n]{0,6}status\W{1,6}(?:done|blocked|failed)|(?<=[.:`)]\n\n)[*_]*status\W{1,6}done)"
    r"[*_`]*(?: *$|[.:,;][*_`]*| [—–-] )\s*",
    re.IGNORECASE | re.MULTILINE,
)
_OWN_IMAGE = re.compile(r"(?m)^!\[[^\[\]\n]*\]\((?:sandbox:)?(?:/workspace/|\./)?out/[^()\n]*\) *$")
_NOT_DONE = re.compile(r"nothing was \w+|no pull request was opened")
_RUNS_FOR_THE_LEAD = 4


async def annotate(text: str, turn: Turn, job: str | None) -> str:
    """Mark a specialist's result for the soul that delegated, and add what really ran."""
    checked = await check(text, turn, job)
    ran = runs_of(await turn.ledger.runs(), turn, job)[-_RUNS_FOR_THE_LEAD:]
    disputed = [run for run in checked.disputed if run not in ran]
    return _joined(marked(checked, checked.illustrations), in_full([*disputed, *ran]))


async def render_checked(text: str, turn: Turn, *, receipts: bool = True) -> Answer:
    """Give an answer as it is posted: marked, over a footer. Without `receipts` it shows only runs that it names."""
    checked = await check(_without_status(text), turn, None)
    ran = runs_of(await turn.ledger.runs(), turn, None) if receipts else []
    run_lines, labelled = footer(ran, checked.claimed, checked.disputed), checked.illustrations
    if len(labelled) > 1 and not run_lines:
        run_lines, labelled = "*The code above was not run.*", []
    # A chart that the text places is attached to the post.
    images = [match.span() for match in _OWN_IMAGE.finditer(checked.document.prose)]
    lines = filter(None, [await _source_line(checked, turn, has_worked=receipts), run_lines])
    posted = _joined(_corrected(_body(checked, labelled, images), checked), "  \n".join(lines))
    said, sources = marked(checked) or posted, checked.sources
    return Answer(posted, said, sources.passages(), in_full(ran), sourced=bool(sources.numbers))


async def render_document(text: str, turn: Turn) -> str:
    """Give a briefing or a report as it is attached: marked, over a numbered list of its sources."""
    checked = await check(text, turn, None, in_file=True)
    return _joined(_body(checked), checked.sources.numbered_list()) + "\n"


def marked(checked: Checked, labelled: Collection[Listing] = ()) -> str:
    """The text with its marks, and with no footer."""
    return _joined(_body(checked, labelled), checked.sources.only_listed(allowed=True))


def _body(checked: Checked, labelled: Collection[Listing] = (), cuts: Sequence[tuple[int, int]] = ()) -> str:
    document, sources = checked.document, checked.sources
    edits: list[Edit] = [(start, end, "\0") for start, end in [*sources.references.ranges, *cuts]]
    edits += _marks(checked)
    edits += [code.label(document, listing, listing in labelled) for listing in document.listings]
    edits += sources.edits()
    return _joined(without_gaps(edited(document.text, edits)), sources.only_listed(allowed=False))


def _marks(checked: Checked) -> list[Edit]:
    """The faults of one sentence share a mark."""
    by_place: dict[tuple[int, int], str] = {}
    for start, end, mark in dict.fromkeys(fault.mark for fault in checked.faults if fault.mark):
        by_place[start, end] = re.sub(r"\) ?\(unverified: ", "; ", by_place.get((start, end), "") + mark)
    return [(start, end, mark) for (start, end), mark in by_place.items()]


def _corrected(body: str, checked: Checked) -> str:
    """Say first, in the runtime's own voice, that a deed was not done: someone may be counting on it."""
    reasons = dict.fromkeys(reason for _, _, mark in _marks(checked) for reason in _NOT_DONE.findall(mark))
    for reason in reasons:
        body = body.replace(f"(unverified: {reason})", "(unverified)")
    return f"⚠️ **Correction from the automatic check: {'; '.join(reasons)}.**\n\n{body}" if reasons else body


async def _source_line(checked: Checked, turn: Turn, *, has_worked: bool) -> str:
    if checked.sources.numbers or not (has_worked or notes.may_need_a_source(checked.document.text)):
        return checked.sources.footer()
    if (unread_at := (await notes.load(turn)).unread_at) is None:
        return ""
    read_since = any(source.retrieved_at > unread_at for source in await turn.ledger.latest_sources())
    return "" if read_since else "*No source was read for this answer.*"


def _without_status(text: str) -> str:
    """A specialist's status line is for the lead, and not for the channel."""
    if not _STATUS.search(text.replace("\r", "")):
        return text
    document = parse(text)
    cuts = [
        (*match.span(), "")
        for match in _STATUS.finditer(document.text)
        if not any(listing.start <= match.start() < listing.end for listing in document.listings)
    ]
    return edited(document.text, cuts) or text.rpartition(":")[2].strip("*_` \n").capitalize()


def _joined(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))
