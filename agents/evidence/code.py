"""Checks that a solution is the code that ran, and that shown output is what it printed."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise
from textwrap import dedent

from agents.evidence.ledger import Evidence, Fault
from agents.evidence.output import TEST_REPORT, UNPRINTED, is_printed, resembles_output, squashed
from agents.evidence.runs import is_inert
from agents.evidence.text import literal
from agents.evidence.text.framing import Framing, framing
from agents.evidence.text.markdown import Document, Edit, Listing
from agents.evidence.text.sentences import MARK
from agents.repos.checkout import read_changed_files
from agents.seam import Files, Run

_CHANGED = "this code was changed after it ran"
_LABEL = re.compile(r"(?:\n[ >]*)*\*\(not run\)\*")
_PROGRAMS = {"": "python", "py": "python", "python3": "python", "c": "gcc", "cpp": "g++", "c++": "g++"}
_PROGRAMS |= {"js": "node", "javascript": "node", "rust": "rustc", "java": "javac", "sh": "bash"}
_SHELL = re.compile(r"(?:ba|z|fi)?sh|shell(?:-?session)?|console|terminal|powershell|ps1|cmd|bat")
_DATA = re.compile(
    r"|te?xt|plain(?:text)?|none|json[l5c]?|ya?ml|toml|ini|cfg|conf|env|dotenv|[ct]sv|xml|md|markdown|log|http"
    r"|mermaid|dot|ascii|tree|math|latex|regex|diff|gitignore|(?P<output>output|stdout|stderr|results?|traceback)"
)
_DEFINITION = re.compile(
    r"(?m)^[ \t]*(?:(?:async |pub )?(?:def|class|function|func|fn) \w|#!/|#include|\w+\(\) ?\{)"
)
_STATEMENT = re.compile(
    r"(?m)^[ \t]*(?:(?:from \S+ )?import \w|print\(|for \w+ in .*:$|SELECT |python3? |\w+ .*--\w)"
)
_SHOWS_OUTPUT = re.compile(
    r"(?i)\b(?:output(?! (?:file|format|folder|directory))|prints|printed|stdout|traceback|I got|ausgabe|sortie)\b"
    r"|\b(?:running|ran)\b.*\b(?:gives|gave|shows|produce[sd])\b|出力|実行結果|输出|运行结果"
)
_IMAGINED = re.compile(r"(?i)\b(?:would|should|will|expected|might|format|something like|to see)\b|['’]ll\b")
_EXAMPLE = re.compile(
    r"(?i)\b(?:example|e\.g|usage|use it|call it|like (?:this|so)|how (?:do|can|to)|beispiel|aufruf|wie|exemple"
    r"|utilisation|comment)\b|例|使い方|用法|怎么|如何"
)
_COUNTEREXAMPLE = re.compile(
    r"(?i)\b(?:before|original|old|buggy|previous|first (?:attempt|version|try)|wrong|bad|avoid|don['’]t do"
    r"|instead of|vorher|falsch|avant)\b|修正前|修改前"
)
_EXPLAINS = re.compile(
    r"(?i)\b(?:why|explain|what happens|difference between|pitfall|gotcha|trap|common mistake|warum|erklär\w*"
    r"|falle|pourquoi|expliqu\w+|piège)\b|なぜ|どうして|落とし穴|为什么|陷阱"
)
_FILE = re.compile(r"<[\w .-]{1,40}>|(?<!\S)(?:[\w~./*-]{1,200}\.[a-z]{2,5}|[~.]?/[\w./-]+)(?!\S)")
_INVOCATION = re.compile(
    r"(?:(?:(?:python3?|bash|sh|node) (?!-c)|\./|pytest|pip|cd |export |#)[^|\n]*+\n*+)++"
)
_DATA_FILE = re.compile(r"\.(?:txt|[ct]sv|jsonl?|md|log|out|xml|html|svg)$")


async def stale_files(runs: Sequence[Run], files: Files) -> dict[str, str]:
    """Give the present text of each source file that changed after its last run."""
    latest = {path: text for run in runs if not is_inert(run) for path, text in run.code.items()}
    listing = await files.listing() if latest else {}
    paths = [path for path in latest if not _DATA_FILE.search(path)]
    contents = {path: await files.read(path) for path in paths if path in listing}
    contents |= await read_changed_files(files, paths)
    now = {path: content.decode(errors="replace") for path, content in contents.items()}
    return {path: text for path, text in now.items() if _lines(text) != _lines(latest[path])}


@dataclass
class CodeCheck:
    evidence: Evidence
    stale: dict[str, str]
    programs: Collection[str]
    """What the author could have run."""
    relayed: bool
    """The text may hold a specialist's result, with the labels that the runtime gave it."""

    def review(self, document: Document) -> tuple[list[Fault], list[Listing]]:
        """Give the faults of the code blocks, and the blocks that are shown as illustrations."""
        faults, illustrations = list[Fault](), list[Listing]()
        runs = [run for run in self.evidence.runs if not is_inert(run)]
        current = {path: text for run in runs for path, text in run.code.items() if path not in self.stale}
        ran = [*current.values(), *(run.command for run in runs)]
        pages = [source.text for found in self.evidence.sources.values() for source in found]
        quotable = squashed("\0".join([*self.evidence.given, *pages, *(run.command for run in runs)]))
        unshown = [text for text in ran if not any(_within(one.code, [text]) for one in document.listings)]
        shows_solution = len(unshown) < len(ran)
        explains = bool(_EXPLAINS.search(self.evidence.request))
        for listing in document.listings:
            code, language = listing.code, listing.language
            above = document.prose[max(0, listing.start - 300) : listing.start]
            before = above.rstrip(" >\n").split("\n")[-1]
            if MARK.search(before) or _within(code, ran) or squashed(code) in quotable:
                continue
            lead_in, data = re.split(r"[.!?] |。", before)[-1], _DATA.fullmatch(language)
            session = re.search(r"(?m)^(?:\$|>>>) ", code)
            is_code = not data or (not language and (_DEFINITION.search(code) or _STATEMENT.search(code)))
            is_real = not _IMAGINED.search(lead_in)
            introduced, reason = is_real and _SHOWS_OUTPUT.search(lead_in), None
            transcript = session and runs and not _EXAMPLE.search(lead_in)
            if is_real and (transcript or (data and TEST_REPORT.search(code))):
                reason = _unprinted(code, self.evidence.runs)
            elif not (is_code or session):
                # What an illustration would print is part of the illustration.
                is_output = introduced or (data and data["output"]) or resembles_output(code, runs)
                if is_output and (not illustrations or "I " in lead_in):
                    reason = _unprinted(code, self.evidence.runs)
            elif not introduced or _unprinted(code, runs):
                labelled = self.relayed and _LABEL.match(document.text, listing.end)
                hints = " ".join([lead_in, *re.findall(r"(?m)(?:#|//) ?(\w+)[:! ]*$", code)])
                if not (session or labelled or _COUNTEREXAMPLE.search(hints)):
                    example = shows_solution or bool(_EXAMPLE.search(f"{lead_in} {self.evidence.request}"))
                    reason = self._unrun(listing, runs, explains or bool(_EXPLAINS.search(before)), example)
                    if _is_altered(listing, lead_in, unshown):
                        reason = _CHANGED
                if not reason:
                    illustrations.append(listing)
            if reason:
                faults.append(_fault(document, listing, reason))
        return faults, illustrations

    def _unrun(self, listing: Listing, runs: Sequence[Run], explains: bool, example: bool) -> str | None:
        """Say why a block that no run had is a solution that must run. None if it is an illustration."""
        lines = {line.strip() for line in _lines(listing.code) if re.search(r"\w", line)}
        versions = [*self.stale.values(), *(text for run in runs for text in run.code.values())]
        if any(2 * len(lines.intersection(map(str.strip, _lines(text)))) > len(lines) for text in versions):
            return _CHANGED
        if explains or _PROGRAMS.get(listing.language, listing.language) not in self.programs:
            return None
        may_stay = (example or _SHELL.fullmatch(listing.language)) and not _DEFINITION.search(listing.code)
        is_command = re.match(r"SELECT|python|\w+ .*--\w", listing.code)
        return None if may_stay or is_command else "this code never ran"


def _fault(document: Document, listing: Listing, reason: str) -> Fault:
    first = literal.span(listing.code.strip().partition("\n")[0], 80)
    message = f"The block that begins {first} is not backed: {reason}. Run it, and post it as it ran."
    if not listing.fence:
        return Fault(message, (listing.start, listing.start, f"(unverified: {reason})\n\n"))
    # The mark takes the block's place in its list item or quotation, and the block moves down.
    at = document.text.index(listing.fence, listing.start)
    return Fault(message, (at, at, f"(unverified: {reason})\n{_indent(document, listing)}"))


def label(document: Document, listing: Listing, wanted: bool) -> Edit:
    """Put the label of an illustration under a block, in place of any that stands there."""
    old = _LABEL.match(document.text, listing.end)
    end, indent = old.end() if old else listing.end, _indent(document, listing)
    gap = "" if document.text.startswith("\n\n", end) else f"\n{indent.rstrip()}"
    return listing.end, end, f"\n{indent}*(not run)*{gap}" if wanted else ""


def _indent(document: Document, listing: Listing) -> str:
    at = document.text.index(listing.fence, listing.start)
    return re.sub(r"[^>\s]", " ", document.text[listing.start : at])


def _unprinted(output: str, runs: Sequence[Run]) -> str | None:
    return None if is_printed(output, runs) else UNPRINTED


def _is_altered(listing: Listing, lead_in: str, ran: Collection[str]) -> bool:
    """Return whether a block is what ran but for a flag or an operator, and is not adapted for the reader."""
    is_variant = _EXAMPLE.search(lead_in) or framing(lead_in) is Framing.SUPPOSED
    if is_variant or listing.language in ("sql", "dockerfile") or _INVOCATION.fullmatch(listing.code):
        return False
    pairs = _token_pairs(listing.code)
    return len(pairs) > 5 and any(0 < len(pairs - _token_pairs(text)) <= len(pairs) / 3 for text in ran)


def _token_pairs(code: str) -> set[tuple[str, str]]:
    """All files count as one, since the reader's have other names than the samples in the sandbox."""
    return set(pairwise(re.findall(r"\w+|\S", _FILE.sub("FILE", code))))


def _within(code: str, texts: Collection[str]) -> bool:
    """Whether the code is whole lines in a row of one of the texts. It may be moved to the left margin."""
    wanted = _lines(dedent(re.sub(r"\A(?:#|//|--) ?(?:[Ff]ile: )?[\w/-]+\.\w+\n(?=\s*\S)", "", code)))
    return any(
        _lines(dedent("\n".join(lines[row : row + len(wanted)]))) == wanted
        for lines in map(_lines, texts)
        for row, line in enumerate(lines)
        if line.strip() == wanted[0].strip()
    )


def _lines(text: str) -> list[str]:
    return [line.rstrip() for line in text.lstrip("\ufeff").splitlines() if line.strip()] or [""]
