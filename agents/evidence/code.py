"""Checks that a solution is the code that ran, and that shown output is what it printed."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from textwrap import dedent

from agents.evidence import output
from agents.evidence.ledger import Evidence, Fault
from agents.evidence.output import Wording, squashed
from agents.evidence.runs import is_inert
from agents.evidence.text import literal
from agents.evidence.text.framing import Framing, framing, is_stated
from agents.evidence.text.markdown import Document, Edit, Listing
from agents.evidence.text.sentences import MARK
from agents.repos.checkout import read_changed_files
from agents.seam import Files, Run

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
_STATEMENT = re.compile(r"(?m)^[ \t]*(?:(?:from \S+ )?import \w|print\(|for \w+ in .*:$)")
_COMMAND = re.compile(r"(?m)^[ \t]*(?:SELECT |python3? |\w+ .*--\w)")
_SHOWS_OUTPUT = re.compile(
    r"(?i)\b(?:output(?! (?:file|format|folder|directory))|prints|printed|stdout|traceback|I got|ausgabe|sortie)\b"
    r"|\b(?:running|ran)\b.*\b(?:gives|gave|shows|produce[sd])\b|出力|実行結果|输出|运行结果"
)
_TEST_REPORT = re.compile(r"(?im)\b\d+ passed\b|^Ran \d+ tests?|^\[?exit(?: code)?:? \d")
_IMAGINED = re.compile(r"(?i)\b(?:would|should|will|expected|might|format|something like|to see)\b|['’]ll\b")
_EXAMPLE = re.compile(
    r"(?i)\b(?:example|e\.g|usage|use it|call it|like (?:this|so)|how (?:do|can|to)|beispiel|aufruf|wie|exemple"
    r"|utilisation|comment)\b|例|使い方|どう[すや]|用法|怎么|如何"
)
_PURPOSE = re.compile(r"(?i)(?:to|for|when|once|zum|um|für|pour) |.*(?:には|若要)")
_COUNTEREXAMPLE = re.compile(
    r"(?i)\b(?:before|original|old|buggy|previous|first (?:attempt|version|try)|wrong|bad|avoid|don['’]t do"
    r"|instead of(?: \w+)?\W*$|vorher|falsch|avant)\b|修正前|修改前"
)
_EXPLAINS = re.compile(
    r"(?i)\b(?:why|explain|what happens|difference between|pitfall|gotcha|trap|common mistake|warum|erklär\w*"
    r"|falle|pourquoi|expliqu\w+|piège)\b|なぜ|どうして|落とし穴|为什么|陷阱"
)
_INVOCATION = re.compile(
    r"(?:(?:(?:python3?|bash|sh|node) (?!-c)|\./|pytest|pip|cd |export |#)[^|\n]*+\n*+)++"
)
_TRIPLE_QUOTE = re.compile("'''|\"\"\"")
_SCAFFOLD = re.compile(r"\w+ = [\[{]|print\(")
"""An excerpt may leave out a program's sample data and what prints its results."""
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
        blocks = [listing.code for listing in document.listings]
        unshown = [text for text in self.ran if not any(_within(code, [text]) for code in blocks)]
        shows_solution = len(unshown) < len(self.ran)
        # Beside the code that ran, a block that is much like it is a variant.
        originals = [*map(Wording, unshown if shows_solution else [*unshown, self.commands])]
        for listing in document.listings:
            above = document.prose[max(0, listing.start - 300) : listing.start].rstrip(" >\n").split("\n")[-1]
            if MARK.search(above) or self._is_on_record(listing):
                continue
            lead_in, is_session = re.split(r"[.!?] |。", above)[-1], _SESSION.search(listing.code)
            hints = " ".join([lead_in, *re.findall(r"(?m)(?:#|//) ?(\w+)[:! ]*$", listing.code)])
            is_labelled = self.relayed and _LABEL.match(document.text, listing.end)
            may_differ = is_session or is_labelled or _COUNTEREXAMPLE.search(hints)
            if self._is_output(listing, lead_in, follows_illustration=bool(illustrations)):
                faults.append(_fault(document, listing, output.UNPRINTED))
            elif not may_differ and self._is_altered(listing, lead_in, originals):
                faults.append(_fault(document, listing, "this code was changed after it ran"))
            elif not may_differ and self._must_run(listing, above, lead_in, shows_solution):
                faults.append(_fault(document, listing, "this code never ran"))
            elif is_session or _is_code(listing):
                illustrations.append(listing)
        return faults, illustrations

    def _is_on_record(self, listing: Listing) -> bool:
        code, lines = listing.code, _lines(listing.code)
        if _within(code, self.ran) or squashed(code) in self.quotable:
            return True
        # Output is often tagged as code, but code that `cat` printed has not run.
        runs = self.runs if _is_code(listing) and not _SESSION.search(code) else self.evidence.runs
        if runs and output.is_printed(code, runs):
            return True
        # Commands may be gathered from several runs, and an expression may be taken out of its line.
        is_piecemeal = _is_code(listing) and (len(lines) == 1 or _SHELL.fullmatch(listing.language))
        return bool(is_piecemeal) and all(any(line in text for text in self.ran) for line in lines)

    def _is_output(self, listing: Listing, lead_in: str, *, follows_illustration: bool) -> bool:
        code, data = listing.code, _DATA.fullmatch(listing.language)
        if _IMAGINED.search(lead_in):
            return False
        if data and _TEST_REPORT.search(code):
            return True
        if _SESSION.search(code):
            return bool(self.runs) and not _EXAMPLE.search(lead_in)
        # What an illustration would print is part of the illustration.
        if not data or _is_code(listing) or follows_illustration:
            return False
        if data["output"] or _SHOWS_OUTPUT.search(lead_in):
            return True
        return is_stated(lead_in) and output.resembles_output(code, self.runs)

    def _is_altered(self, listing: Listing, lead_in: str, originals: Sequence[Wording]) -> bool:
        """Return whether a block is what ran but for a line or a flag, and is not adapted for the reader."""
        lines = {line.strip() for line in _lines(listing.code) if re.search(r"\w", line)}
        if _is_code(listing) and any(2 * len(lines & version) > len(lines) for version in self.versions):
            return True
        frame = framing(lead_in)
        if frame is Framing.SUPPOSED or _EXAMPLE.search(lead_in) or _PURPOSE.match(lead_in):
            return False
        # The reader calls a program with other arguments than its author tried.
        is_call = _SHELL.fullmatch(listing.language) and _INVOCATION.fullmatch(listing.code)
        if is_call and (self.versions or frame is Framing.DIRECTED) and not output.USED.search(lead_in):
            return False
        return any(map(Wording(listing.code).is_near_copy, originals))

    def _must_run(self, listing: Listing, above: str, lead_in: str, shows_solution: bool) -> bool:
        """Return whether a block is a solution that its author could have run."""
        request, language = self.evidence.request, listing.language
        can_run = _is_code(listing) and _PROGRAMS.get(language, language) in self.programs
        if not can_run or _EXPLAINS.search(f"{above} {request}"):
            return False
        is_command = _SHELL.fullmatch(language) if language else _COMMAND.match(listing.code)
        may_stay = is_command or shows_solution or _EXAMPLE.search(f"{lead_in} {request}")
        return not may_stay or bool(_DEFINITION.search(listing.code))


def _is_code(listing: Listing) -> bool:
    if listing.language:
        return not _DATA.fullmatch(listing.language)
    return any(kind.search(listing.code) for kind in (_DEFINITION, _STATEMENT, _COMMAND))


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


def _within(code: str, texts: Collection[str]) -> bool:
    """Whether the code is whole lines in a row of one of the texts. It may be moved to the left margin."""
    wanted = _lines(dedent(re.sub(r"\A(?:#|//|--) ?(?:[Ff]ile: )?[\w/-]+\.\w+\n(?=\s*\S)", "", code)))
    # A query stands in a program between triple quotes.
    whole = [_lines(each) for text in texts for each in {text, _TRIPLE_QUOTE.sub("\n", text)}]
    excerpts = [[line for line in lines if line in wanted or not _SCAFFOLD.match(line)] for lines in whole]
    return any(
        _lines(dedent("\n".join(lines[row : row + len(wanted)]))) == wanted
        for lines in whole + excerpts
        for row, line in enumerate(lines)
        if line.strip() == wanted[0].strip()
    )


def _lines(text: str) -> list[str]:
    return [line.rstrip() for line in text.lstrip("\ufeff").splitlines() if line.strip()] or [""]
