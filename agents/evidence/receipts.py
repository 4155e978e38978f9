"""Writes the receipts of runs, and finds those that a model wrote itself."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from agents.evidence.runs import has_failed, is_inert, is_test
from agents.evidence.text import literal
from agents.evidence.text.markdown import CODE, Document
from agents.seam import Run

_MOST_LINES = 3
_MOST_FILES = 8
_HEADING = re.compile(r"\W*(?:(?:execution |run )?receipts?|what (?:really )?ran)\W*", re.IGNORECASE)
_HEREDOC = re.compile(r"""\A([^\n]*<<-? ?['"]?(\w+)['"]?)\n.*\n\2\Z""", re.DOTALL)
_EXIT = r"exit(?: code| status)?:? (?P<exit>-?\d{1,3})\b"
_SECONDS = r"\d[\d.]* ?(?:m?s|sec|seconds)\b"
_RECEIPT = re.compile(
    rf"[^\w{CODE}]*+(?:\d{{1,2}}\. )?(?:(?:ran|receipt|command)[^\w{CODE}]*+)?"
    rf"(?:{CODE}++[^\w{CODE}]*+|.{{1,200}}?[·→|][ *]*(?={_EXIT.replace('?P<exit>', '')}\W+{_SECONDS}))"
    rf"{_EXIT}(?:\W*+(?:in |after )?{_SECONDS})?(?: ?[·|].*|\W*+)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Imitation:
    """A receipt in a model's text: relayed, or made up. One with no `line` is a heading."""

    start: int
    end: int
    line: str = ""
    exit_code: int = 0

    def run(self, runs: Sequence[Run]) -> Run | None:
        shown = re.search(r"(`+) ?(.+?) ?\1(?!`)", self.line)
        command = (shown[2] if shown else re.split("[·→|]", self.line.strip("|-* "))[0]).strip("$… ")
        matching = [run for run in runs if command in " ".join(run.command.split())]
        return next((run for run in reversed(matching) if run.exit_code == self.exit_code), None)


def imitations(document: Document) -> list[Imitation]:
    found: list[Imitation] = []
    outputs = {listing.start: listing for listing in document.listings if listing.language in ("", "text")}
    for line in re.finditer(".+", document.prose):
        start, end = line.span()
        if _HEADING.fullmatch(line[0]) and re.search(_EXIT, document.text[end : end + 1500]):
            found.append(Imitation(start, end))
        elif receipt := _RECEIPT.fullmatch(line[0]):
            output = outputs.get(end + 1)
            text = document.text[start:end]
            found.append(Imitation(start, output.end if output else end, text, int(receipt["exit"])))
    return found


def footer(runs: Sequence[Run], claimed: Sequence[Run], disputed: Sequence[Run]) -> str:
    """A line for each run that the answer rests on, that contradicts it, or that failed and was not mended."""
    real = [run for run in runs if not is_inert(run)]
    last = {run.job: run for run in [*(real or runs[-1:]), *claimed]}.values()
    unmended = {run.command: run for at, run in enumerate(real) if _is_unmended(run, real[at + 1 :])}.values()
    wanted = [*list(last)[-_MOST_LINES:], *list(unmended)[-_MOST_LINES:], *disputed]
    ordered = [run for run in wanted if run not in runs] + [run for run in runs if run in wanted]
    return "  \n".join(dict.fromkeys(map(_footer_line, ordered)))


def in_full(runs: Sequence[Run]) -> str:
    """Each run with its duration, the files that it wrote and the end of its output."""
    parts = []
    for run in runs:
        line = f"{literal.span(run.command, 160)} · exit {run.exit_code} · {run.seconds:.1f} s"
        if run.files:
            line += " · wrote " + ", ".join(literal.span(path, 80) for path in run.files[:_MOST_FILES])
        if run.files[_MOST_FILES:]:
            line += f" and {len(run.files) - _MOST_FILES} more"
        output = run.output.rstrip()
        tail = "\n".join(output[-600:].split("\n")[-10:])
        parts.append(f"{line}\n{literal.fenced(tail if tail == output else '…' + tail)}" if tail else line)
    return "\n\n".join(["**Receipts**", *parts]) if parts else ""


def _is_unmended(run: Run, later: Sequence[Run]) -> bool:
    """Failed tests are mended by a later test run, and a failed program by a later program."""
    if is_test(run):
        return has_failed(run) and not any(map(is_test, later))
    return has_failed(run) and not any(other.code or not run.code for other in later)


def _footer_line(run: Run) -> str:
    command = _HEREDOC.sub(r"\1 …", run.command.rstrip())
    line = f"Ran {literal.span(command, 60)} · exit {run.exit_code}"
    printed = run.output.strip().splitlines()
    if len(printed) == 1 or (printed and (run.exit_code or is_test(run))):
        line += f" · {literal.span(printed[-1].strip('= '), 100)}"
    return line
