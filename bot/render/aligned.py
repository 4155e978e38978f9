"""Rows of text as columns in a fixed-width font."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from rich.cells import cell_len

from bot.render.blocks import Code

WIDEST = 72
"""Columns of text. Past this a code block wraps in a thread's pane, and the alignment is gone."""

_BAR = " | "
_BREAK = re.compile(r"(?<=[ 、，。・])|(?=（)")


def aligned(rows: Sequence[Sequence[str]], alignments: Sequence[str]) -> Code | None:
    """Give nothing if the table is too wide even with two lines for a cell."""
    # Combining marks have no width, so a row's length is bounded apart from it.
    if any(sum(map(len, row)) > 2 * WIDEST for row in rows):
        return None
    widths = next(filter(_fit, _ever_narrower(rows)), None)
    if widths is None:
        return None
    first, *body = [_drawn(row, widths, alignments) for row in rows]
    rule = "-+-".join("-" * width for width in widths)
    if any("\n" in row for row in body):
        body = [f"{row}\n{rule}" for row in body[:-1]] + body[-1:]
    return Code(body, header=[first, rule]) if any(body) else Code([first, rule])


def fits_unwrapped(rows: Sequence[Sequence[str]]) -> bool:
    return _fit(next(_ever_narrower(rows)))


def _fit(widths: Sequence[int]) -> bool:
    return sum(widths) + len(_BAR) * (len(widths) - 1) <= WIDEST


def _ever_narrower(rows: Sequence[Sequence[str]]) -> Iterator[list[int]]:
    """Give the columns' widths with nothing wrapped, then the header, then one more column each time."""
    columns = list(zip(*rows, strict=True))
    yield [_width(column) for column in columns]
    widths = [_width([*_halves(name), *cells]) for name, *cells in columns]
    yield list(widths)
    least = [_width([half for cell in column for half in _halves(cell)]) for column in columns]
    for column in sorted(range(len(columns)), key=lambda column: least[column] - widths[column]):
        widths[column] = least[column]
        yield list(widths)


def _width(texts: Sequence[str]) -> int:
    return max(1, *map(cell_len, texts))


def _halves(text: str) -> list[str]:
    """Break a text between words, as evenly as it can be."""
    cuts = [[text[: found.start()].rstrip(), text[found.start() :]] for found in _BREAK.finditer(text)]
    return min([[text], *cuts], key=_width)


def _drawn(row: Sequence[str], widths: Sequence[int], alignments: Sequence[str]) -> str:
    cells = [
        [text] if cell_len(text) <= width else _halves(text) for text, width in zip(row, widths, strict=True)
    ]
    lines = zip_longest(*cells, fillvalue="")
    return "\n".join(_BAR.join(map(_padded, line, widths, alignments)).rstrip() for line in lines)


def _padded(text: str, width: int, alignment: str) -> str:
    spare = width - cell_len(text)
    before = {"left": 0, "center": spare // 2, "right": spare}[alignment]
    return " " * before + text + " " * (spare - before)
