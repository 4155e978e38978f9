"""An answer's sentences, each with the links that it rests on."""

import re
from bisect import bisect_left
from dataclasses import dataclass, field

from agents.evidence.lookup.figures import figures
from agents.evidence.text.links import Link
from agents.evidence.text.markdown import Block, Document, Edit, edited, filled
from agents.evidence.text.references import References

LINK = "\ue001"
QUOTATION = re.compile(
    r'“([^“”]{1,1500})”|(?<![\w"])"(?=\S)([^"]{1,1500})"|«([^«»]{1,1500})»|(?<!\S)»(?=\w)([^«»]{1,1500})«|„([^„“”"]{1,1500})[“”"]|「([^「」]{1,1500})」'
    r"|(?<![\w'’])['‘](?=[^\W\d])((?:[^'‘’]|(?<=\w)['’](?=\w)){1,400})['’](?!\w)"
)
MARK = re.compile(
    r"[(\[][*_⚠️ ]{0,5}unverified|unverified(?![ -]\w)|(?:is|are|was|were|remains?|as|still) unverified"
    r"|unverified (?:figure|number|claim|link|quot|code|snippet|output|result|source|estimate)",
    re.IGNORECASE,
)
_END = re.compile(
    rf"(?<![.!?])(?:[.!?]++|[。！？])[\"”’)*_]*+"
    rf"(?:[ ,;]*+(?:\([^()]{{0,80}}?{LINK}[^()]{{0,400}}\)|\([uU]nverified[^()]*+\)|{LINK}++))*+"
    r"(?:(?<=[。！？])|\s++(?![a-z]))"
)
_ABBREVIATION = re.compile(
    r"(?:\b(?:[A-Z]|Mrs?|Ms|Dr|Prof|St|Inc|Ltd|Co|No|Fig|vs?|ca?|pp?|al|e\.g|i\.e|approx|est"
    r"|Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec)|^\W*\d{1,2})$"
)
_ADVICE = re.compile(
    r"[\W\d]{0,8}(?:Ask|Check|Consider|Plan|Run|Set|Start|Test|Try|I(?:'d| would)? (?:recommend|suggest))"
    r" (?![A-Z]|(?:is|was|ist|war) )"
)
_CELL_END = re.compile(r"(?<!\\)\|")
_UNSPACED = re.compile(r"[\u3001-\u9fff\uff01-\uff9f]")
_POINTER = re.compile(
    r"(?i)^\W*\w{1,12}[ *]*[:：]|\b(?:sources?|see|also|via|from|and|per|ref|link|more|details|read|at)\b|[\W_]"
)


@dataclass
class Sentence:
    start: int
    end: int
    text: str
    """As in the answer, with `CODE` for code and `LINK` for all of a link but its label."""
    block: Block
    links: list[Link]
    claim_end: int
    """Where its own words end, before a pointer such as "See …" that was joined to it."""
    nearby: list[Link] = field(default_factory=list)
    """For a sentence with no link: those that close its paragraph, or introduce its list."""

    @property
    def marked(self) -> bool:
        return bool(MARK.search(self.text))

    @property
    def is_advice(self) -> bool:
        """The author's own advice rests on no source unless it cites one itself."""
        return bool(_ADVICE.match(self.text))

    def marking(self, reason: str, position: int | None = None) -> Edit:
        """Put a mark at the end of the sentence, or of the table cell that holds `position` of its text."""
        end = self.claim_end - self.start
        if self.block.row and position is not None and (bar := _CELL_END.search(self.text, position)):
            end = bar.start()
        before = self.text[:end].rstrip(" \n|").rstrip(".:。：")
        at, gap = self.start + len(before), "" if _UNSPACED.match(before[-1:]) else " "
        return at, at, f"{gap}(unverified: {reason})" if reason else f"{gap}(unverified)"


def sentences(document: Document, references: References) -> list[Sentence]:
    links = references.cited
    masks = [(link.start, link.end, _masked(link, document.prose)) for link in links]
    prose = edited(filled(document.prose, references.ranges, " "), masks)
    unbroken = filled(prose, [(link.start, link.end) for link in links if link.form == "named"], "W")
    unbroken = edited(unbroken, [(k.end - 1, k.end, LINK) for k in links if k.form == "named"])
    starts = [link.start for link in links]
    found: list[Sentence] = []
    previous: list[Sentence] = []
    introduction: list[Link] = []
    for block in document.blocks:
        own: list[Sentence] = []
        for start, end in _split(unbroken, block):
            cited = links[bisect_left(starts, start) : bisect_left(starts, end)]
            rest = filled(prose[start:end], [(link.start - start, link.end - start) for link in cited], " ")
            points_back = bool(cited) and not _POINTER.sub("", rest)
            claim_end = end
            if points_back and own:
                last = own.pop()
                start, cited, claim_end = last.start, last.links + cited, last.claim_end
            elif points_back and not block.nested:
                _cover(previous, cited)
            own.append(Sentence(start, end, prose[start:end], block, cited, claim_end))
        if not own:
            continue
        if own[-1].links and _ends_with_link(own[-1], prose):
            _cover(own, [link for sentence in own for link in sentence.links])
        if block.nested:
            _cover(own, introduction)
        else:
            introduction = own[-1].links if own[-1].text.rstrip("*_").endswith(":") else []
        found += own
        previous = own
    if not links:
        _cover(found, references.listed)
    return found


def _cover(covered: list[Sentence], links: list[Link]) -> None:
    for sentence in covered:
        if not sentence.links and not sentence.nearby and not sentence.is_advice:
            sentence.nearby = links


def _ends_with_link(sentence: Sentence, prose: str) -> bool:
    rest = prose[sentence.links[-1].end : sentence.end]
    return not re.search(r"\w", re.sub(r"\(unverified[^()]*\)", "", rest))


def _masked(link: Link, prose: str) -> str:
    source = prose[link.start : link.end]
    at = source.rfind(link.label) if source.startswith("<") else source.find(link.label)
    if link.form != "named" or link.shows_address or at < 0:
        return LINK * len(source)
    return (LINK * at + link.label).ljust(len(source), LINK)


def _split(prose: str, block: Block) -> list[tuple[int, int]]:
    text = prose[block.start : block.end]
    inside = [(match.start() + 1, match.end() - 2) for match in QUOTATION.finditer(text)]
    if re.search(r"\d(?: \w{2,4})?\. \w", text):  # The stops in "5. März" and "3 Mio. Euro" end no sentence.
        inside += [(figure.start, figure.end) for figure in figures(text)]
    text = filled(text, inside, "W")
    cuts = [
        match.end()
        for match in _END.finditer(text)
        if not block.row
        and (LINK in match[0] or not _ABBREVIATION.search(text[max(0, match.start() - 8) : match.start()]))
    ]
    return [
        (block.start + start, block.start + start + len(text[start:end].rstrip()))
        for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True)
        if text[start:end].strip()
    ]
