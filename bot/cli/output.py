"""Prints what may hold text from people or from other servers."""

import os
from collections.abc import Sequence
from datetime import UTC, datetime

from agents.redaction import Redactor


class Safe:
    """Makes a text into one line with no secret, and nothing that a terminal would take for a command."""

    def __init__(self) -> None:
        self._redact = Redactor(os.environ)

    def __call__(self, text: str, most: int | None = None) -> str:
        line = "".join(filter(str.isprintable, " ".join(self._redact(text).split())))
        return line if most is None or len(line) <= most else f"{line[: most - 1]}…"


def table(head: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Never wrapped, so that an id can be copied. A heading that starts with `>` has its column on the right."""
    lines = [[title.removeprefix(">") for title in head], *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    aligners = [str.rjust if title.startswith(">") else str.ljust for title in head]
    return "\n".join(
        "  ".join(
            align(cell, width) for align, cell, width in zip(aligners, line, widths, strict=True)
        ).rstrip()
        for line in lines
    )


def moment(time: float) -> str:
    return f"{datetime.fromtimestamp(time, UTC):%Y-%m-%d %H:%M}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
