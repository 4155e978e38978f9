"""Messages that fit. Text is cut before it is drawn, so no cut falls inside a link, an escape or a mark."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

import regex

from bot.render.blocks import Block, Code, Line, Prose, Table
from bot.render.dialect import Dialect, size
from bot.render.spans import Span, spelled_out
from bot.render.tables import flattened

T = TypeVar("T")

LONGEST_WORD = 100
"""In code points. This many fit in a message whatever escapes they need."""
HEADROOM = 150
"""What a block that has to be cut leaves free, so that its heading can stay with it."""
BLANK_LINE = len("\n\n")

_GRAPHEME = regex.compile(r"\X")


def messages(blocks: Sequence[Block], dialect: Dialect) -> list[str]:
    lines = [line for block in blocks if isinstance(block, Prose) for line in block.lines]
    linked = {span.url for line in lines for span in line.spans}
    parts = _Parts(dialect.limit)
    for block in blocks:
        if not isinstance(block, Table):
            parts.add_text(block, dialect)
        elif dialect.table and (pieces := dialect.table(block)):
            for piece in pieces:
                parts.add_table(piece)
        else:
            for flat in flattened(block, linked):
                parts.add_text(flat, dialect)
    return ["\n\n".join(part) for part in parts.parts]


class _Parts:
    """The messages so far, each as a list of drawn pieces. A native table has limits of its own."""

    def __init__(self, limit: int) -> None:
        self.parts: list[list[str]] = []
        self._limit = limit
        self._used = 0
        self._has_table = self._after_heading = False

    def add_text(self, block: Prose | Code, dialect: Dialect) -> None:
        pieces = _code(block, dialect) if isinstance(block, Code) else _prose(block, dialect)
        for number, piece in enumerate(filter(str.strip, pieces)):
            if number or not self.parts or self._used + size(piece) > self._limit:
                self._start(size(piece))
            self.parts[-1].append(piece)
            self._used += size(piece) + BLANK_LINE
            self._after_heading = isinstance(block, Prose) and block.lines[-1].heading > 0

    def add_table(self, piece: str) -> None:
        if self._has_table or not self.parts:
            self._start(0)
        self.parts[-1].append(piece)
        self._has_table, self._after_heading = True, False

    def _start(self, needed: int) -> None:
        """Start a message, and take along a heading that would otherwise end the last one."""
        part: list[str] = []
        last = self.parts[-1] if self._after_heading else []
        if len(last) > 1 and size(last[-1]) + BLANK_LINE + needed <= self._limit:
            part.append(last.pop())
        self.parts.append(part)
        self._used = sum(size(piece) + BLANK_LINE for piece in part)
        self._has_table = False


def words(text: str) -> Iterator[str]:
    """The smallest pieces that a cut may part: words, or the graphemes of a very long word."""
    for word in regex.findall(r"[^ ]+ ?| ", text):
        yield from [word] if len(word) <= LONGEST_WORD else _graphemes(word)


def _graphemes(word: str) -> Iterator[str]:
    """A window at a time: over a long run of flags, `\\X` takes quadratic time."""
    start = 0
    while start < len(word):
        found = _GRAPHEME.findall(word[start : start + LONGEST_WORD])
        # The window's edge may have cut the last one.
        whole = found[:-1] or found
        yield from whole
        start += sum(map(len, whole))


def _prose(block: Prose, dialect: Dialect) -> Iterator[str]:
    def cut(line: Line) -> Iterator[str]:
        atoms = [atom for span in line.spans for atom in _atoms(span, dialect)]
        later = replace(line, marker="")

        def draw(run: Sequence[Span]) -> str:
            return dialect.draw_line(line if run[0] is atoms[0] else later, run)

        return _fill(atoms, draw, dialect.limit)

    lines: list[str] = []
    for line in block.lines:
        drawn = dialect.draw_line(line, line.spans)
        lines += [drawn] if size(drawn) <= dialect.limit else cut(line)
    return _fill(lines, lambda run: "\n".join(run).strip("\n"), dialect.limit)


def _atoms(span: Span, dialect: Dialect) -> Iterator[Span]:
    if (span.url or span.code) and size(dialect.draw_line(Line(()), [span])) <= dialect.limit - HEADROOM:
        yield span
    elif span.url:
        # A URL that no message can hold is shown as code: a piece of it must not be a link.
        target = span._replace(text="") if span.text else Span(span.url, code=True)
        for piece in spelled_out(span.text, target):
            yield from _atoms(piece, dialect)
    else:
        yield from (Span(word, span.styles, span.code) for word in words(span.text))


def _code(block: Code, dialect: Dialect) -> Iterator[str]:
    def draw(run: Sequence[str]) -> str:
        code = "".join(run).removesuffix("\n")
        return dialect.draw_code(block.language, [*block.header, code]) if code.strip() else ""

    pieces = []
    for line in block.lines:
        short = len(line) <= LONGEST_WORD or (line.strip() and size(draw([line])) <= dialect.limit)
        pieces += [f"{line}\n"] if short else [*words(line), "\n"]
    return _fill(pieces, draw, dialect.limit)


def _fill(items: Sequence[T], draw: Callable[[Sequence[T]], str], limit: int) -> Iterator[str]:
    """Draw the items in runs, each as long as fits. One item alone always does."""
    if items and size(whole := draw(items)) <= limit:
        yield whole
        return
    start, guess = 0, 1
    while start < len(items):
        room = limit if start else limit - HEADROOM
        while guess > 1 and size(draw(items[start : start + guess])) > room:
            guess //= 2
        end, step, growing = start + guess, 1, True
        while step:
            if end + step <= len(items) and size(draw(items[start : end + step])) <= room:
                end += step
            else:
                growing = False
            step = step * 2 if growing else step // 2
        yield draw(items[start:end])
        start, guess = end, end - start
