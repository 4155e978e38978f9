"""What a chat message can show: lines of prose, code and tables."""

from collections.abc import Sequence
from dataclasses import dataclass

from bot.render.spans import Span


@dataclass(frozen=True)
class Line:
    spans: Sequence[Span]
    quoted: bool = False
    depth: int = 0
    """How many lists it is inside."""
    marker: str = ""
    """`-` or a number such as `3.`, on the first line of a list item."""
    heading: int = 0


@dataclass(frozen=True)
class Prose:
    lines: Sequence[Line]


@dataclass(frozen=True)
class Code:
    lines: Sequence[str]
    language: str = ""
    header: Sequence[str] = ()
    """A table's first lines, shown again in each message that the table runs into."""


Row = Sequence[Sequence[Span]]


@dataclass(frozen=True)
class Table:
    rows: Sequence[Row]
    """The header comes first, and every row has as many cells."""
    alignments: Sequence[str]
    """`left`, `center` or `right`, for each column."""


Block = Prose | Code | Table
