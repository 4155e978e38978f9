"""Checks that a solution is the code that ran, and that shown output is what it printed."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise
from textwrap import dedent

from agents.evidence.ledger import Evidence, Fault
from agents.evidence.output import TEST_REPORT, UNPRINTED, USED, is_printed, resembles_output, squashed
from agents.evidence.runs import is_inert
from agents.evidence.text import literal
from agents.evidence.text.framing import Framing, framing
from agents.evidence.text.markdown import Document, Edit, Listing
from agents.evidence.text.sentences import MARK
from agents.repos.checkout import read_changed_files
from agents.seam import Files, Run

_CHANGED = "this code was changed after it ran"
_NOVEL = 0.4
"""A near copy has at most this share of pairs of tokens that its original lacks."""
_LABEL = re.compile(r"(?:\n[ >]*)*\*\(not run\)\*")
_PROGRAMS = {"": "python", "py": "python", "python3": "python", "c": "gcc", "cpp": "g++", "c++": "g++"}
_PROGRAMS |= {"js": "node", "javascript": "node", "rust": "rustc", "java": "javac", "sh": "bash"}
_SESSION = re.compile(r"(?m)^(?:\$|>>>) ")
_SHELL = re.compile(r"|(?:ba|z|fi)?sh|shell(?:-?session)?|console|terminal|powershell|ps1|cmd|bat")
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
    r"|utilisation|comment)\b|例|使い方|どう[すや]|用法|怎么|如何"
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

    def __post_init__(self) -> None:
        self.runs = runs = [run for run in self.evidence.runs if not is_inert(run)]
        current = {path: text for run in runs for path, text in run.code.items() if path not in self.stale}
        self.ran = [*current.values(), *(run.command for run in runs)]
        self.commands = "\n".join(run.command for run in runs)
        pages = [source.text for found in self.evidence.sources.values() for source in found]
        self.quotable = squashed("\0".join([*self.evidence.given, *pages, self.commands]))
        versions = [*self.stale.values(), *(text for run in runs for text in run.code.values())]
        self.versions = [{*map(str.strip, _lines(text))} for text in versions]

    def review(self, document: Document) -> tuple[list[Fault], list[Listing]]:
        """Give the faults of the code blocks, and the blocks that are shown as illustrations."""
        faults, illustrations = list[Fault](), list[Listing]()
        unshown = [
            text for text in self.ran if not any(_within(one.code, [text]) for one in document.listings)
        ]
        shows_solution = len(unshown) < len(self.ran)
        originals = [*map(_token_pairs, unshown if shows_solution else [*unshown, self.commands])]
        for listing in document.listings:
            above = document.prose[max(0, listing.start - 300) : listing.start].rstrip(" >\n").split("\n")[-1]
            if MARK.search(above) or self._is_on_record(listing):
                continue
            lead_in, reason = re.split(r"[.!?] |。", above)[-1], None
            hints = " ".join([lead_in, *re.findall(r"(?m)(?:#|//) ?(\w+)[:! ]*$", listing.code)])
            labelled = self.relayed and _LABEL.match(document.text, listing.end)
            may_differ = labelled or _SESSION.search(listing.code) or _COUNTEREXAMPLE.search(hints)
            if self._is_output(listing, lead_in, follows_illustration=bool(illustrations)):
                reason = None if is_printed(listing.code, self.evidence.runs) else UNPRINTED
            elif not may_differ and self._is_altered(listing, lead_in, originals):
                reason = _CHANGED
            elif _is_code(listing):
                if not may_differ and self._must_run(listing, above, lead_in, shows_solution):
                    reason = "this code never ran"
                else:
                    illustrations.append(listing)
            if reason:
                faults.append(_fault(document, listing, reason))
        return faults, illustrations

    def _is_on_record(self, listing: Listing) -> bool:
        lines = _lines(listing.code)
        if _within(listing.code, self.ran) or squashed(listing.code) in self.quotable:
            return True
        # Commands may be gathered from several runs, and an expression may be taken out of its line.
        is_piecemeal = _is_code(listing) and (len(lines) == 1 or _SHELL.fullmatch(listing.language))
        return bool(is_piecemeal) and all(any(line in text for text in self.ran) for line in lines)

    def _is_output(self, listing: Listing, lead_in: str, *, follows_illustration: bool) -> bool:
        code, data = listing.code, _DATA.fullmatch(listing.language)
        if _IMAGINED.search(lead_in):
            return False
        if _SESSION.search(code):
            return bool(self.runs and not _EXAMPLE.search(lead_in)) or bool(TEST_REPORT.search(code))
        if data and TEST_REPORT.search(code):
            return True
        introduced = _SHOWS_OUTPUT.search(lead_in)
        if _is_code(listing):
            return bool(introduced) and is_printed(code, self.runs)
        # What an illustration would print is part of the illustration.
        if follows_illustration and "I " not in lead_in:
            return False
        is_proposed = framing(lead_in) in (Framing.SUPPOSED, Framing.DIRECTED)
        return bool(
            introduced or (data and data["output"]) or (not is_proposed and resembles_output(code, self.runs))
        )

    def _is_altered(self, listing: Listing, lead_in: str, originals: Sequence[set[tuple[str, str]]]) -> bool:
        """Return whether a block is what ran but for a line, a flag or an operator, and is not adapted for the reader."""
        lines = {line.strip() for line in _lines(listing.code) if re.search(r"\w", line)}
        if _is_code(listing) and any(2 * len(lines & version) > len(lines) for version in self.versions):
            return True
        frame = framing(lead_in)
        if frame is Framing.SUPPOSED or _EXAMPLE.search(lead_in):
            return False
        # The reader calls a program with other arguments than its author tried.
        is_call = _SHELL.fullmatch(listing.language) and _INVOCATION.fullmatch(listing.code)
        if is_call and (self.versions or frame is Framing.DIRECTED) and not USED.search(lead_in):
            return False
        pairs = _token_pairs(listing.code)
        novel = min((len(pairs - original) for original in originals), default=0)
        return len(pairs) > 4 and 0 < novel <= _NOVEL * len(pairs) and not is_printed(listing.code, self.runs)

    def _must_run(self, listing: Listing, above: str, lead_in: str, shows_solution: bool) -> bool:
        """Return whether a block is a solution that its author could have run."""
        request, language = self.evidence.request, listing.language
        if _EXPLAINS.search(f"{above} {request}") or _PROGRAMS.get(language, language) not in self.programs:
            return False
        if _DEFINITION.search(listing.code):
            return True
        is_command = (language and _SHELL.fullmatch(language)) or re.match(
            r"SELECT|python|\w+ .*--\w", listing.code
        )
        return not (is_command or shows_solution or _EXAMPLE.search(f"{lead_in} {request}"))


def _is_code(listing: Listing) -> bool:
    code, language = listing.code, listing.language
    is_untagged_code = not language and (_DEFINITION.search(code) or _STATEMENT.search(code))
    return bool(is_untagged_code or not _DATA.fullmatch(language) or _SESSION.search(code))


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


def _token_pairs(code: str) -> set[tuple[str, str]]:
    """Layout and comments do not count, nor do the names of files: the reader's are not the sandbox's samples."""
    lines = _FILE.sub("FILE", re.sub(r"(?<!\S)(?:#|//) .*", "", code)).casefold().split("\n")
    return {pair for line in lines for pair in pairwise(re.findall(r"\w+|[^\s;\\'\"]", line))}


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
