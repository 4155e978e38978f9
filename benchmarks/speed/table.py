"""The results, as a Markdown table."""

import os
import platform
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import psutil

from benchmarks.speed.contenders import THREADCREW


@dataclass(frozen=True)
class Line:
    measure: str
    figures: Mapping[str, str]
    """By contender."""
    target: str = ""
    met: bool | None = None
    """None where this run cannot tell."""


def ours(measure: str, figure: str, target: str = "", met: bool | None = None) -> Line:
    return Line(measure, {THREADCREW.name: figure}, target, met)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def machine() -> str:
    return (
        f"{platform.system()} {platform.machine()}, {cores()} cores, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GB, Python {platform.python_version()}, "
        f"load {os.getloadavg()[0]:.1f} at the start"
    )


def table(lines: Sequence[Line]) -> str:
    names = list(dict.fromkeys(name for line in lines for name in line.figures))
    verdicts = {True: "yes", False: "NO", None: "not judged"}
    rows = [["Measure", *names[:1], "Target", "Met", *names[1:]]]
    for line in lines:
        own, *others = (line.figures.get(name, "") for name in names)
        rows.append([line.measure, own, line.target, line.target and verdicts[line.met], *others])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows)
