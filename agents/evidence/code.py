"""Posted code is the code that ran, and posted output is what it printed."""

import re
from collections.abc import Collection, Iterable, Sequence
from textwrap import dedent

from agents.evidence.citations import Evidence, Fault
from agents.evidence.runs import is_inert
from agents.evidence.text import literal
from agents.evidence.text.markdown import Document, Listing
from agents.evidence.text.sentences import MARK
from agents.seam import Files, Run

_SHELL = re.compile(r"(?:ba|z|fi)?sh|shell(?:-?session)?|console|terminal|powershell|ps1|cmd|bat")
_DATA = re.compile(
    r"|te?xt|plain(?:text)?|none|json[l5c]?|ya?ml|toml|ini|cfg|conf|env|dotenv|[ct]sv|xml|md|markdown|log|http"
    r"|mermaid|dot|graphviz|plantuml|ascii|diagram|tree|table|math|latex|regex|pseudo(?:code)?|diff|gitignore"
)
_OUTPUT = re.compile(r"output|stdout|stderr|results?|traceback")
_LOOKS_LIKE_CODE = re.compile(
    r"^[ \t]*(?:def \w+\(|class \w+[(:]|import [\w.{]|from [\w.]+ import |#include|#!/|function\b.*\("
    r"|func |fn \w|(?:const|let|var) \w+ =|(?:print|printf|console\.log)\(|for \w+ in .*:$"
    r"|SELECT .* FROM|return\b.*;$)",
    re.MULTILINE,
)
_SCRIPT = re.compile(r"^#!|^[ \t]*(?:(?:for|while|if|case|function) |\w+\(\) ?\{)", re.MULTILINE)
_TEST_REPORT = re.compile(r"\b\d+ passed\b|^Ran \d+ tests?|^\W*exit(?: code)?:? \d+\b", re.MULTILINE | re.I)
_INTRODUCES_OUTPUT = re.compile(
    r"\b(?:output(?! (?:file|format|folder|directory))|prints|printed|stdout|stderr|traceback|I got)\b"
    r"|\b(?:running|run|ran)\b.*\b(?:gives|gave|shows|produce[sd]|results?)\b|^\W*(?:\w+ )?results?\W*$",
    re.IGNORECASE,
)
_IMAGINED = re.compile(r"\b(?:would|should|will|expected|might|format|something like)\b|['’]ll\b", re.I)
_EARLIER = re.compile(r"\b(?:before|original|old|buggy|previous|first (?:attempt|version|try))\b", re.I)
_DATA_FILE = re.compile(r"\.(?:txt|[ct]sv|jsonl?|md|log|out|xml|html|svg)$")


async def stale_files(runs: Sequence[Run], files: Files) -> dict[str, str]:
    """The present text of each source file that changed after its last run."""
    latest = {path: run for run in runs if not is_inert(run) for path in run.code}
    listing = await files.listing() if latest else {}
    stale = {}
    for path, run in latest.items():
        if path in listing and not _DATA_FILE.search(path):
            text = (await files.read(path)).decode(errors="replace")
            if _lines(text) != _lines(run.code[path]):
                stale[path] = text
    return stale


def listing_faults(document: Document, evidence: Evidence, stale: dict[str, str]) -> Iterable[Fault]:
    for index, listing in enumerate(document.listings):
        start = document.listings[index - 1].end if index else 0
        following = document.listings[index + 1 : index + 2]
        lead_in = document.text[start : listing.start].rstrip(" >\n").rpartition("\n")[2]
        after = document.text[listing.end : following[0].start if following else None].strip().split("\n")
        if MARK.search(lead_in) or (MARK.search(after[0]) and (len(after) > 1 or not following)):
            continue
        if reason := _reason(listing, re.split(r"[.!?] ", lead_in[-300:])[-1], evidence, stale):
            first = literal.span(listing.code.strip().partition("\n")[0], 80)
            message = f"The block that begins {first} is not backed: {reason}. Post only what ran, as it ran."
            # The mark takes the block's place in its list item or quotation, and the block moves down.
            prefix = document.text[listing.start : listing.end].partition(listing.fence or "\0")[0]
            prefix = prefix if listing.fence else ""
            at, indent = listing.start + len(prefix), re.sub(r"[^>\s]", " ", prefix)
            gap = "\n" * (not listing.fence)
            yield Fault(message, (at, at, f"(unverified: {reason})\n{gap}{indent}"))


def _reason(listing: Listing, lead_in: str, evidence: Evidence, stale: dict[str, str]) -> str | None:
    code, language = listing.code, listing.language
    if not code.strip():
        return None
    shell = _SHELL.fullmatch(language)
    introduced = _INTRODUCES_OUTPUT.search(lead_in) and not re.search(
        r"\b(?:[Rr]un|[Tt]o)\b.*\bsee\b", lead_in
    )
    session = re.search(r"^(?:\$|>>>) ", code, re.MULTILINE)
    if session and not _IMAGINED.search(lead_in):
        printed = re.sub(r"(?m)^(?:(?:\$|>>>|\.\.\.) (?:.*\\\n)*|#).*", "", code)
        typed = re.findall(r"(?m)^\$ (.+)", code) if re.search(r"(?im)^\W*exit\b", printed) else [""]
        reason = _unprinted(printed, [run for run in evidence.runs if any(c in run.command for c in typed)])
    elif (shell and _SCRIPT.search(code)) or (not language and _LOOKS_LIKE_CODE.search(code)):
        reason = _unrun(code, evidence.runs, stale, earlier=bool(_EARLIER.search(lead_in)))
    elif shell or _DATA.fullmatch(language) or _OUTPUT.fullmatch(language):
        instructs = shell and not re.search(r"(?i)\b(?:output|printed)\W*$", lead_in)
        table = re.search(r"(?i)results?\W*$", lead_in) and (not evidence.runs or re.search("[|│]", code))
        shown = _OUTPUT.fullmatch(language) or (introduced and not instructs and not table)
        reports = _TEST_REPORT.search(code) and not (shell and re.search(r"(?m)^exit \d+$", code))
        if _IMAGINED.search(lead_in) or not (shown or reports):
            return None
        reason = _unprinted(code, evidence.runs)
    else:
        reason = _unrun(code, evidence.runs, stale, earlier=bool(_EARLIER.search(lead_in)))
    if reason is None or (
        reason.startswith("this code") and not _unprinted(code, evidence.runs) and introduced
    ):
        return None
    texts = [*evidence.given, *(source.text for found in evidence.sources.values() for source in found)]
    squashed = _squashed(code)
    return None if any(squashed in _squashed(text) for text in texts) else reason


def _unrun(code: str, runs: Sequence[Run], stale: dict[str, str], *, earlier: bool) -> str | None:
    code = re.sub(r"\A(?:#|//|--) ?(?:[Ff]ile: )?[\w/-]+\.\w+\n(?=\s*\S)", "", code)
    real = [run for run in runs if not is_inert(run)]
    latest = {path: text for run in real for path, text in run.code.items()}
    if _within(code, [text for path, text in latest.items() if _within(code, [stale.get(path, text)])]):
        return None
    if _within(code, [text for run in real for text in run.code.values()]):
        return None if earlier else "this code was changed after it ran"
    commands = [run.command for run in real]
    if _within(code, commands) or any(code.strip() in command for command in commands):
        return None
    return (
        "this code was changed after its last run" if _within(code, stale.values()) else "this code never ran"
    )


def _unprinted(output: str, runs: Sequence[Run]) -> str | None:
    """Lines may be left out, as people do when they show output, but none may be made up."""
    printed = "\n".join(f"{run.output}\nexit {run.exit_code}\nexit code {run.exit_code}" for run in runs)
    spaced = f" {literal.shortened(printed, len(printed))} "
    lines = [" ".join(line.strip(" .…").split()) for line in output.split("\n")]
    if all(f" {line} " in spaced or f" {line}." in spaced for line in lines if re.search(r"\w", line)):
        return None
    reindented = output.lstrip().startswith(("{", "[")) and _squashed(output) in _squashed(printed)
    return None if reindented else "no run printed this output"


def _within(code: str, texts: Collection[str]) -> bool:
    """Whole lines in a row. An excerpt may be moved to the left margin."""
    wanted = _lines(dedent(code))
    needle = "\n".join(["", *(line.strip() for line in wanted), ""])
    for text in texts:
        lines = _lines(text)
        stripped = "\n".join(["", *(line.strip() for line in lines), ""])
        at, row, counted = stripped.find(needle), 0, 0
        while at >= 0:
            row, counted = row + stripped.count("\n", counted, at), at
            if _lines(dedent("\n".join(lines[row : row + len(wanted)]))) == wanted:
                return True
            at = stripped.find(needle, at + 1)
    return False


def _lines(text: str) -> list[str]:
    return "\n".join(line.rstrip() for line in text.lstrip("\ufeff").splitlines()).strip("\n").split("\n")


def _squashed(text: str) -> str:
    return "".join(text.split())
