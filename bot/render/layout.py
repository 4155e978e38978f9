"""Markdown's tree, flattened into the blocks that a chat message can show."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from markdown_it.token import Token

from bot.render.blocks import Block, Code, Line, Prose, Table
from bot.render.parser import parse
from bot.render.spans import Span, lines_of

RULE = "─" * 12
_LANGUAGE = re.compile(r"[A-Za-z0-9_+#.-]{0,20}")


def layout(markdown: str) -> list[Block]:
    return _Layout().read(iter(parse(markdown)))


class _Layout:
    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self.lines: list[Line] = []
        self.quotes = self.depth = self.heading = 0
        self.marker = ""

    def read(self, tokens: Iterator[Token]) -> list[Block]:
        for token in tokens:
            if token.level == 0 and token.nesting >= 0:
                self.add()
            match token.type:
                case "blockquote_open" | "blockquote_close":
                    self.quotes += token.nesting
                case "heading_open" | "heading_close":
                    self.heading = int(token.tag[1]) if token.nesting > 0 else 0
                case "list_item_open" | "list_item_close":
                    self.show_marker()
                    self.depth += token.nesting
                    if token.nesting > 0:
                        self.marker = f"{token.info}." if token.info else "-"
                case "paragraph_open" if self.quotes and self.lines and not self.depth:
                    self.write([])
                case "inline":
                    for spans in lines_of(token):
                        self.write(spans)
                case "hr":
                    self.write([Span(RULE)])
                case "fence" | "code_block":
                    self.code(token.info.strip(), token.content)
                case "table_open":
                    self.show_marker()
                    self.add(_table(takewhile(lambda inner: inner.type != "table_close", tokens)))
        self.add()
        return self.blocks

    def write(self, spans: Sequence[Span]) -> None:
        self.lines.append(Line(spans, self.quotes > 0, self.depth, self.marker, self.heading))
        self.marker = ""

    def show_marker(self) -> None:
        """An item that does not begin with text still has its number."""
        if self.marker:
            self.write([])

    def code(self, info: str, content: str) -> None:
        if not _LANGUAGE.fullmatch(info):
            self.write([Span(info, code=True)])
            info = ""
        self.show_marker()
        self.add(Code(content.removesuffix("\n").split("\n"), info))

    def add(self, *blocks: Block) -> None:
        if self.lines:
            self.blocks.append(Prose(self.lines))
        self.blocks += blocks
        self.lines = []


def _table(tokens: Iterator[Token]) -> Table:
    rows: list[list[list[Span]]] = []
    alignments = []
    for token in tokens:
        if token.type == "tr_open":
            rows.append([])
        elif token.type == "th_open":
            alignments.append(str(token.attrs.get("style", "left")).removeprefix("text-align:"))
        elif token.type == "inline":
            rows[-1].append(_without_breaks(lines_of(token)[0]))
    return Table(rows, alignments)


def _without_breaks(cell: Sequence[Span]) -> list[Span]:
    """`<br>` is the only way to write a line break in a cell."""
    return [span if span.code else span._replace(text=re.sub(r"<br ?/?>", " ", span.text)) for span in cell]
