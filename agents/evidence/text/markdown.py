"""Where the prose, the code and the links of a Markdown text stand, so that it can be edited in place."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cache
from itertools import accumulate

from markdown_it import MarkdownIt
from markdown_it.token import Token

from agents.evidence.text import links
from agents.evidence.text.links import Link

CODE = "\ue000"
Edit = tuple[int, int, str]
"""Put this text in place of that range."""


@dataclass(frozen=True)
class Block:
    """A paragraph, a heading, the text of a list item or a table row."""

    start: int
    end: int
    row: bool
    quoted: bool
    nested: bool


@dataclass(frozen=True)
class Listing:
    """A code block."""

    start: int
    end: int
    fence: str
    language: str
    code: str


@dataclass
class Document:
    text: str
    prose: str = ""
    """`text`, character for character, with `CODE` in place of code."""
    blocks: list[Block] = field(default_factory=list)
    listings: list[Listing] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    definitions: list[Link] = field(default_factory=list)
    """The `[label]: url` lines."""
    open_fence: str = ""
    """The fence of a last block that was never closed."""


def edited(text: str, edits: Iterable[Edit]) -> str:
    """An edit that begins inside an earlier one is left out."""
    parts, done = [], 0
    for start, end, new in sorted(edits, key=lambda edit: (edit[0], edit[1] > edit[0], -edit[1])):
        if start >= done:
            parts += [text[done:start], new]
            done = end
    return "".join(parts) + text[done:]


def filled(text: str, ranges: Iterable[tuple[int, int]], filler: str) -> str:
    return edited(text, ((start, end, filler * (end - start)) for start, end in ranges))


def without_gaps(text: str) -> str:
    """Leave one empty line where a NUL stands for what was cut."""
    return "\n\n".join(part.strip("\n") for part in text.split("\0") if part.strip()).rstrip()


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False, "inline_definitions": True}).enable("table")
    links.record_positions(parser)
    return parser.disable("inline")


def parse(text: str, known: Collection[str] = ()) -> Document:
    text = re.sub("[\0\ue000\ue001]", "\ufffd", re.sub(r"\r\n?", "\n", text))
    document, env = Document(text), dict[str, object]()
    starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    code: list[tuple[int, int]] = []
    quotes, cursor, row = 0, 0, False
    for token in _parser().parse(text, env):
        if token.tag == "blockquote":
            quotes += token.nesting
        row = token.nesting > 0 if token.tag == "tr" else row
        if not token.map:
            continue
        start, end = starts[token.map[0]], starts[token.map[1]] - 1
        if token.type == "tr_open":
            document.blocks.append(Block(start, end, row=True, quoted=False, nested=False))
        elif token.type in ("fence", "code_block"):
            _add_listing(document, token, start, end)
            code.append((start, end))
        elif token.type == "definition":
            document.definitions.append(Link(start, end, token.meta["url"], token.meta["label"], "named"))
        elif token.type == "inline" and token.content:
            content = token.content.replace("|", "\\|") if row else token.content
            start, source = _locate(text, content, max(start, cursor), end, row)
            cursor = start + len(source)
            if not row:
                document.blocks.append(Block(start, cursor, False, quotes > 0, token.level > 1))
            found, spans = links.inline(_parser(), source, env, start)
            document.links += found
            code += spans
    document.prose = filled(text, code, CODE)
    taken = [(link.start, link.end) for link in document.links + document.definitions]
    document.links += links.bare(filled(document.prose, taken, " "), known)
    document.links.sort(key=lambda link: link.start)
    return document


def _locate(text: str, content: str, start: int, end: int, row: bool) -> tuple[int, str]:
    """Where a block's content begins, and its source with blanks for the `>` and indents between lines."""
    source, first, cursor = "", -1, start
    for line in map(str.strip, content.split("\n")):
        stop = text.find("\n", cursor, end)
        stop = end if stop < 0 else stop
        at = max(cursor, (text.find if row else text.rfind)(line, cursor, stop))
        first = at if first < 0 else first
        source += "\n" if source else ""
        source += " " * (at - first - len(source)) + line
        cursor = stop + 1
    return first, source


def _add_listing(document: Document, token: Token, start: int, end: int) -> None:
    language = next(iter(re.findall(r"[\w+#-]+", token.info.lower())), "")
    document.listings.append(Listing(start, end, token.markup, language, token.content))
    lines = document.text[start:end].rstrip("\n").count("\n") + 1
    if token.markup and not token.level and lines < len(token.content.rstrip("\n").split("\n")) + 2:
        closed = not token.content and lines == 2
        document.open_fence = "" if closed else token.markup
