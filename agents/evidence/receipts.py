"""What really ran, in the runtime's words, and the same when a model wrote it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from agents.evidence.text import literal
from agents.evidence.text.markdown import CODE, Document
from agents.seam import Run

_SHOWN, _COMMAND, _FILES, _TAIL_LINES, _TAIL = 4, 160, 8, 10, 600
_HEADING = re.compile(r"\W*(?:(?:execution |run )?receipts?|what (?:really )?ran)\W*", re.IGNORECASE)
_EXIT = r"exit(?: code| status)?:? (?P<exit>-?\d{1,3})\b"
_SECONDS = r"\d[\d.]* ?(?:m?s|sec|seconds)\b"
_RECEIPT = re.compile(
    rf"[^\w{CODE}]*+(?:\d{{1,2}}\. )?(?:(?:ran|receipt|command)[^\w{CODE}]*+)?"
    rf"(?:{CODE}++[^\w{CODE}]*+|.{{1,200}}?[·→|][ *]*(?={_EXIT.replace('?P<exit>', '')}\W+{_SECONDS}))"
    rf"{_EXIT}(?:\W*+(?:in |after )?{_SECONDS})?(?: ?[·|].*|\W*+)",
    re.IGNORECASE,
)
_EARLIER = re.compile(r"\d+ earlier commands?, of which \d+ failed.*")


@dataclass(frozen=True)
class Imitation:
    """A receipt in a model's text: relayed, or made up. One with no `line` is a heading or a count."""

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
        if (
            _HEADING.fullmatch(line[0]) and re.search(_EXIT, document.text[end : end + 1500])
        ) or _EARLIER.fullmatch(line[0]):
            found.append(Imitation(start, end))
        elif receipt := _RECEIPT.fullmatch(line[0]):
            output = outputs.get(end + 1)
            text = document.text[start:end]
            found.append(Imitation(start, output.end if output else end, text, int(receipt["exit"])))
    return found


def written(runs: Sequence[Run], disputed: Sequence[Run] = ()) -> str:
    """The last few runs and any that a claim rests on. The others are counted."""
    if not runs:
        return ""
    shown = {id(run) for run in [*runs[-_SHOWN:], *disputed[-_SHOWN:]]}
    in_full = shown if len(runs) <= _SHOWN else {id(run) for run in [runs[-1], *disputed]}
    parts = ["**Receipts**"]
    if earlier := [run for run in runs if id(run) not in shown]:
        count = f"{len(earlier)} earlier command{'s' * (len(earlier) > 1)}"
        failed = sum(run.exit_code != 0 for run in earlier)
        parts.append(f"{count}, of which {failed} failed{_files([p for run in earlier for p in run.files])}")
    for run in runs:
        if id(run) in shown:
            line = f"{literal.span(run.command, _COMMAND)} · exit {run.exit_code} · {run.seconds:.1f} s"
            tail = _tail(run.output) if id(run) in in_full else ""
            parts.append(line + _files(run.files) + (f"\n{literal.fenced(tail)}" if tail else ""))
    return "\n\n".join(parts)


def _files(paths: Sequence[str]) -> str:
    paths = list(dict.fromkeys(paths))
    more = f" and {len(paths) - _FILES} more" if len(paths) > _FILES else ""
    return f" · wrote {', '.join(literal.span(path, 80) for path in paths[:_FILES])}{more}" if paths else ""


def _tail(output: str) -> str:
    whole = output.rstrip()
    tail = "\n".join(whole[-_TAIL:].splitlines()[-_TAIL_LINES:])
    return "…\n" + tail if len(whole) > _TAIL or whole.count("\n") >= _TAIL_LINES else tail
