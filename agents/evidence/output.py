"""Compares what an answer shows as a result, in a block or inline, with what the runs printed."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from heapq import nlargest
from itertools import islice, pairwise

from agents.evidence.ledger import Evidence, Fault
from agents.evidence.text import literal
from agents.evidence.text.framing import is_stated
from agents.evidence.text.markdown import CODE, Document, filled
from agents.evidence.text.sentences import Sentence
from agents.seam import Run

UNPRINTED = "no run printed this output"
_GAVE = re.compile(
    r"(?i)(?:\b(?:printed|returned|gave|got|produced|showed|yielded|became|came out as|(?:output|result) was"
    r"|ergab|lieferte|(?:a|ai) (?:donné|affiché|renvoyé|obtenu))(?: me)?|\b(?:output|ausgabe|sortie) ?:"
    r"|実行結果[はが:：]|(?:运行结果|实测)[是为:：]?|输出[:：]|[得输返][到出回]了)[\s*_:]*$"
)
USED = re.compile(
    r"(?i)\b(?:ran|used|calculated|computed|ausgeführt|berechnet|exécuté|lancé|calculé)\b|実行し|运行了"
)
_OLD_CODE = re.compile(
    r"(?i)\b(?:your (?:code|function|version)|old|original|previous\w*|before|vorher|bisher|avant)\b"
    r"|修正前|元の|原来|之前"
)
_FILE = re.compile(r"<[\w .-]{1,40}>|(?<!\S)(?:[\w~./*-]{1,200}\.[a-z]{2,5}|[~.]?/[\w./-]+)(?!\S)")
_NUMBER = re.compile(r"(?a)-?\d{1,15}(?:\.(\d{1,15}))?")
_MOST_LINES, _LONGEST, _MOST_SPANS = 100, 200, 30
"""The search for a near copy reads only the end of the output, and only so many results."""


@dataclass(frozen=True)
class _Span:
    """Inline code, and the words before it."""

    code: str
    sentence: Sentence
    before: str
    previous: str
    """The span before it in the sentence, which may be the input that gave it."""


class Wording:
    """Code without its layout, comments and file names, as the reader's files are not the sandbox's samples."""

    def __init__(self, code: str) -> None:
        plain = _FILE.sub("FILE", re.sub(r"(?<!\S)(?:#|//) .*", "", code)).casefold()
        self.lines = [re.findall(r"\w+|[^\s;\\'\"]", line) for line in plain.split("\n")]
        self.pairs = {pair for line in self.lines for pair in pairwise(line)}
        self.text = f" {' '.join(token for line in self.lines for token in line)} "

    def is_near_copy(self, original: "Wording") -> bool:
        """Return whether the original has half of the pairs of neighbouring tokens, and a line was changed."""
        if len(self.pairs) < 5 or 2 * len(self.pairs & original.pairs) < len(self.pairs):
            return False
        # A line that begins with another word is a further step, and no copy.
        kept = (line for line in self.lines[:_MOST_LINES] if line and f" {line[0]} " in original.text)
        return any(f" {' '.join(line)} " not in original.text for line in kept)


def inline_faults(document: Document, sentences: Sequence[Sentence], evidence: Evidence) -> list[Fault]:
    """Find the inline code that is given as the result of a run, or as what ran, and is neither."""
    if not evidence.runs:
        return []
    check, faults = _InlineCheck(document, evidence), []
    for span in islice(_stated_spans(document, sentences), _MOST_SPANS):
        if reason := check.reason(span):
            message = f"{literal.span(span.code, 80)} is not backed: {reason}. Copy it from the run."
            faults.append(Fault(message, span.sentence.marking(reason)))
    return faults


class _InlineCheck:
    def __init__(self, document: Document, evidence: Evidence) -> None:
        runs = evidence.runs
        pages = [source.text for found in evidence.sources.values() for source in found]
        self.printed = "\n".join(f"{run.output}\n{run.exit_code}" for run in runs)
        self.ran = "\n".join(text for run in runs for text in [run.command, *run.files, *run.code.values()])
        self.inputs = "\n".join([self.ran, *evidence.given, *pages])
        programs = [(one.start, one.end) for one in document.listings if one.code.strip() in self.ran]
        self.shown = filled(document.text, programs, " ")

    def reason(self, span: _Span) -> str | None:
        code = span.code
        if _holds(self.printed, code) or _is_rounded(code, self.printed) or _holds(self.inputs, code):
            return None
        # "It returns" may describe a case that was never tried, and a path is written in many ways.
        was_tried = _holds(self.printed, span.previous) or _holds(self.inputs, span.previous)
        is_miscopy = was_tried and "/" not in code and _miscopies(code, self.printed, self.shown, 0.7)
        if is_miscopy or _GAVE.search(span.before[-40:]):
            return UNPRINTED
        is_command = USED.search(span.before) and code.count(" ") > 1
        is_altered = is_command and Wording(code).is_near_copy(Wording(self.ran))
        return "this is not the code that ran" if is_altered else None


def is_printed(output: str, runs: Sequence[Run]) -> bool:
    """Lines may be left out, as people do when they show output, but none may be made up."""
    if re.search(r"(?im)^\[?exit\b", output) and (typed := re.findall(r"(?m)^\$ (.+)", output)):
        runs = [run for run in runs if any(command in run.command for command in typed)]
    output = re.sub(r"(?m)^(?:(?:\$|>>>|\.\.\.) (?:.*\\\n)*|#).*", "", output)
    printed = "\n".join(f"{run.output}\nexit {run.exit_code}\nexit code {run.exit_code}" for run in runs)
    if output.lstrip().startswith(("{", "[")) and squashed(output) in squashed(printed):
        return True
    return not _unprinted_lines(output, printed) and not _is_reordered(output, runs)


def resembles_output(text: str, runs: Sequence[Run]) -> bool:
    """Return whether a block is a run's output with a slip, and not a table that its author made of that."""
    printed = "\n".join(run.output for run in runs)
    changed = _unprinted_lines(text, printed)
    is_mostly_copied = 2 * len(changed) <= len(text.strip().split("\n")) + 1
    slipped = is_mostly_copied and any(_miscopies(line, printed, text, 0.5) for line in changed[:_MOST_SPANS])
    return slipped or _is_reordered(text, runs)


def squashed(text: str) -> str:
    return "".join(text.split())


def _stated_spans(document: Document, sentences: Sequence[Sentence]) -> Iterator[_Span]:
    """Yield each span that is no suggestion, no example and no word about an earlier version."""
    for sentence in sentences:
        previous = ""
        for match in () if sentence.marked else re.finditer(f"{CODE}+", sentence.text):
            start, end = match.span()
            code = document.text[sentence.start + start : sentence.start + end].strip("` ")
            before, after = sentence.text[max(0, start - 300) : start], sentence.text[end : end + 100]
            if 0 < len(code) <= _LONGEST:
                if is_stated(before, after) and not _OLD_CODE.search(before):
                    yield _Span(code, sentence, before, previous)
                previous = code


def _is_reordered(output: str, runs: Sequence[Run]) -> bool:
    shown = output.split()
    same = [words for run in runs if sorted(words := run.output.split()) == sorted(shown)]
    return bool(same) and shown not in same


def _unprinted_lines(output: str, printed: str) -> list[str]:
    whole, spaced = {*_plain_lines(printed)}, f" {' '.join(printed.split())} "
    lines = [line for line in _plain_lines(output) if line not in whole]
    unprinted = [line for line in lines[:_MOST_LINES] if f" {line} " not in spaced]
    return unprinted + lines[_MOST_LINES:]


def _plain_lines(text: str) -> list[str]:
    return [" ".join(line.strip(" .…").split()) for line in text.split("\n") if re.search(r"\w", line)]


def _holds(text: str, code: str) -> bool:
    """Find code apart from its spacing, its quotation marks and what an ellipsis leaves out. 7 is not in -7.5."""
    parts = [re.findall(r"\w+|[^\s'\"]", part) for part in re.split(r"\.\.\.|…", code)]
    patterns = [r"[\s'\"]{0,40}".join(map(re.escape, tokens)) for tokens in parts if tokens]
    if len(parts) == 1 and patterns:
        sign = r"(?<!\d\.)(?<!(?<!\w)-)" if code[0].isdigit() else ""
        patterns = [rf"(?<![A-Za-z\d](?=\w)){sign}{patterns[0]}(?!(?<=\w)[A-Za-z\d]|(?<=\d)\.\d)"]
    return all(re.search(pattern, text) for pattern in patterns)


def _is_rounded(code: str, printed: str) -> bool:
    number = _NUMBER.fullmatch(code.replace(",", ""))
    values = (float(match[0]) for match in _NUMBER.finditer(printed))
    return bool(number and any(round(value, len(number[1] or "")) == float(number[0]) for value in values))


def _pieces(text: str, code: str) -> list[str]:
    """Return the text's lines, and each stretch of one that has as many words as the code."""
    lines = [
        re.sub(r"[\[\]'\",]", " ", line[:_LONGEST]).split()
        for line in text.split("\n")[-_MOST_LINES:]
        if line.strip()
    ]
    size = len(code.split())
    stretches = [line[at : at + size] for line in lines for at in range(len(line) - size + 1)]
    return [*dict.fromkeys(map(" ".join, lines + stretches))]


def _miscopies(code: str, original: str, answer: str, likeness: float) -> bool:
    """Return whether code is like a piece of the original, of which the answer has no true copy."""
    # Comparing two texts is quadratic, so only the pieces that share most pairs of letters are compared.
    pairs = set(pairwise(code[:_LONGEST]))
    pieces = _pieces(original, code)
    likely = nlargest(10, pieces, lambda one: len(pairs.intersection(pairwise(one))) / (len(one) + len(code)))
    closest = get_close_matches(code[:_LONGEST], likely, 3, likeness)
    return any(not _holds(answer, piece) for piece in closest)
