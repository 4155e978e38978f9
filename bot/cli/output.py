"""Prints what may hold text from people or from other servers."""

import json
import os
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import click

from agents.redaction import Redactor


class Safe:
    """Makes a text into one line with no secret, and nothing that a terminal would take for a command."""

    def __init__(self) -> None:
        self._redact = Redactor(os.environ)

    def __call__(self, text: str, most: int | None = None) -> str:
        line = "".join(filter(str.isprintable, " ".join(self._redact(text).split())))
        return line if most is None or len(line) <= most else f"{line[: most - 1]}…"

    def lines(self, text: str) -> list[str]:
        """Keep a text's lines and their indentation, and leave out the empty ones."""
        lines = self._redact(text).expandtabs(4).splitlines()
        printable = ("".join(c if c.isprintable() else " " * c.isspace() for c in line) for line in lines)
        return [line.rstrip() for line in printable if line.strip()]

    def data(self, value: Any) -> Any:
        """Return a copy of a JSON value with no secret in it."""
        if isinstance(value, dict):
            return {key: self.data(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.data(item) for item in value]
        return self._redact(str(value)) if isinstance(value, str) else value


def print_json(document: object) -> None:
    """All that is not ASCII is escaped, and with it all that a terminal would act on."""
    click.echo(json.dumps(Safe().data(document), indent=2))


def named(name: str, id: str) -> str:
    return f"{name[:80]} ({id})" if name else id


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


def iso(time: float | None) -> str | None:
    return None if time is None else datetime.fromtimestamp(time, UTC).isoformat(timespec="seconds")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
