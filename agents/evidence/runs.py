"""Claims that something ran, or ran well, held against what did."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from agents.evidence.citations import Fault
from agents.evidence.text import literal
from agents.evidence.text.markdown import CODE, Document, filled
from agents.evidence.text.sentences import QUOTATION, Sentence
from agents.seam import Run

_WELL = (
    r"(?:successfully|fine|cleanly|correctly|perfectly|as expected"
    r"|with(?:out(?: any)?| no) (?:errors?|issues?|problems?|warnings?))"
)
_RAN = r"(?:compiled|compiles|built|builds|executed|executes|ran|runs|(?<=been )run|(?<=and )run|tested)"
_ADVERBS = r"(?:(?:have|has|are|is|were|now|all|still|both|also|successfully) ){0,3}"
_SUCCESS = re.compile(
    rf"""\b(?:(?P<tests>
        (?:(?P<count>\d{{1,6}})\ (?:\w+\ )?)?
        (?:tests?|test\ (?:cases?|suite|run)|specs|assertions|doctests|pytest)
        (?:\ (?:in|for)\ \S+|\ \([^()]{{1,30}}\))?:?\ {_ADVERBS.replace(" ", "[ ]")}
        (?:(?:ran|run)\ and\ (?:all\ )?)?(?:pass(?:e[sd]|ing)?|succeed(?:ed|s)?|green|successful)\b
        (?!\ (?:an?|the|in\ an?|it|them|through)\b)
      | \d{{1,6}}\ passed(?=\ in\ \d|\s*[.,!)]|$)
      | pass(?:e[sd])\ (?:all|every|the|its|both)\ (?:\w+\ ){{0,3}}tests?\b
      | tests?\b[^.]{{0,40}}\b(?:they|all)\ (?:all\ )?pass(?:ed)?\b)
    | (?P<exit>(?:exit(?:ed|s)?|return\ code)(?:\ with)?(?:\ exit)?(?:\ code|\ status)?
        (?:\ was|\ is)?:?\ 0\b)
    | (?P<well>{_RAN.replace(" ", "[ ]")}\ (?:(?:it|the\ \w+|and\ \w+|\S+\.\w+)\ )?
        {_WELL.replace(" ", "[ ]")}
      | successfully\ (?:compiled|built|executed|ran|run|tested)
      | (?:build|compilation|execution|run)
        \ (?:succeeded|passed|(?:was|is)\ successful|completed\ successfully)
      | (?:tested|verified)\ and\ (?:it\ )?work(?:s|ing)
      | I(?:['’]ve|\ have)?\ (?:ran|run|tested)\ [^.]{{1,40}}\ it\ work(?:s|ed)))""",
    re.IGNORECASE | re.VERBOSE,
)
_ATTEMPT = re.compile(
    r"\bI(?:(?:['’]ve| have)(?: also| just)? run"
    r"|(?:['’]ve| have)?(?: also| just| then)? (?:ran|executed|tested))\b"
    r"(?! (?:into|out|across|through|(?:\w+ ){0,3}(?:search|quer)))"
)
_SOFTWARE = re.compile(
    r"\b(?:code|script|program|command|function|tests?|build|compil\w+|execution|binary|file|example|app"
    r"|solution|everything|snippet|\w+\.[a-z]{1,4})\b|`"
    r"|^\W*(?:it|I|this|ran|runs|executed|tested|successfully)\b",
    re.IGNORECASE,
)
_SUPPOSED = re.compile(
    r"\b(?:if|once|unless|until|whether|when(?! I )|(?:make|making|be) sure"
    r"|to (?:see|check|confirm|verify|get)|ensure|glad|congrat\w*|you (?:said|say|mention\w*)|claim\w*)\b",
    re.IGNORECASE,
)
_DENIED = re.compile(
    r"n['’]t\b|\b(?:not|never|no|none|neither|cannot|unable|shall|should|would|will|can|could|may|might|must|to"
    r"|expect\w*|want|needs?|only|before|means?)\b",
    re.IGNORECASE,
)
_FAILURE = re.compile(
    r"(?<!\bno )(?<!\b0 )(?<!none )(?<!zero )\b(?:fail(?:s|ed|ing|ures?)?|crash\w*|segfault\w*"
    r"|timed out|except for|exit\w* (?:with )?(?:code |status )?[1-9])\b",
    re.IGNORECASE,
)
_INERT = re.compile(
    r"\s*(?:(?:ls|cat|head|tail|pwd|cd|echo|printf|mkdir|wc|which|chmod|tee|true|rm|cp|mv)\b|$)"
)
_TESTING = re.compile(r"test|spec|check|\btox\b", re.IGNORECASE)
_BUILDING = re.compile(r"\b(?:g?cc|[gc]\+\+|clang|rustc|javac|tsc|make|build|\w*compile)(?!\w)")
_TESTS_FAILED = re.compile(
    r"\b[1-9]\d* failed\b|^FAILED\b|^FAIL\b|\bno tests ran\b|^Ran 0 tests", re.MULTILINE
)


@dataclass(frozen=True)
class Claim:
    sentence: Sentence
    text: str
    match: re.Match[str]
    success: bool


def is_inert(run: Run) -> bool:
    """It only looked at files, moved or wrote them: no code ran."""
    command = re.sub(r"(?s)<<-? ?['\"]?(\w+)['\"]?([^\n]*)\n.*?(?:\n\1\b|\Z)", r"\2", run.command)
    command = re.sub(r"'[^']*'|\"[^\"$]*\"|\d?>&\d", "", command)
    return all(_INERT.match(part) for part in re.split(r"[;&|\n]|\$\(", command))


def is_test(run: Run) -> bool:
    return bool(_TESTING.search(run.command))


def has_failed(run: Run) -> bool:
    """A pipe can hide the exit code of failed tests, but not their summary."""
    return bool(run.exit_code or _TESTS_FAILED.search(run.output[-2000:]))


def claims(document: Document, sentences: Sequence[Sentence]) -> list[Claim]:
    """A question, a condition, a denial or someone else's words in quotes is no claim."""
    found = []
    for sentence in sentences:
        if sentence.text.endswith("?"):
            continue
        text = document.text[sentence.start : sentence.end]
        text = filled(text, [match.span() for match in QUOTATION.finditer(sentence.text)], CODE)
        text = " ".join(re.sub(r"\*|\(unverified[^()]*\)", "", text).split())
        success = next((match for match in _SUCCESS.finditer(text) if _asserted(match, text)), None)
        attempt = _ATTEMPT.search(text)
        if match := success or (attempt if attempt and _asserted(attempt, text) else None):
            failure = _FAILURE.search(text, match.end()) or re.search(
                r"[1-9] (?:tests? )?fail(?:ed|s)?\b", text
            )
            partial = re.search(r"\b(\d+)(?: of (?:the )?|/| out of )(?!\1\b)\d+ ", text)
            found.append(Claim(sentence, text, match, bool(success) and not failure and not partial))
    return found


def _asserted(match: re.Match[str], text: str) -> bool:
    before = text[max(0, match.start() - 200) : match.start()]
    clause = re.split(r"[,;:(—–]| - |\b(?:and|but|so)\b", before)[-1]
    if _SUPPOSED.search(before) or _DENIED.search(clause):
        return False
    if match.lastgroup == "exit":
        # "It exits 0 on success" describes a program, and "add `exit 0`" changes one.
        return not match[0].lower().startswith("exits") and not re.search(
            r"\b(?:[Aa]dd|[Uu]se|with) `$", before
        )
    if re.match(r" (?:if|when|unless|only|once)\b(?! I )", text[match.end() :]):
        return False
    return match.lastgroup != "well" or bool(
        _SOFTWARE.search(text[max(0, match.start() - 200) : match.end()])
    )


def judged(
    claim: Claim, runs: Sequence[Run], stale: Collection[str], answer: str
) -> tuple[Fault | None, Run | None]:
    """The claim's fault, if any, and the run that it is about. `stale` files changed since they ran."""
    groups = claim.match.groupdict()
    real = [run for run in runs if not is_inert(run)]
    kind = _TESTING if groups.get("tests") else _BUILDING if _only_builds(claim.text) else None
    pool = (
        [run for run in runs if f"`{run.command.strip()}`" in claim.text]
        or [run for run in real if kind and kind.search(run.command)]
        or real
        or [run for run in runs if not kind and (not claim.success or not run.code)]
    )
    said = f"You wrote “{literal.shortened(claim.text, 200)}”, but"
    if not pool:
        message = f"{said} no such command ran for this work. Run it, or say that it was not run."
        return Fault(message, claim.sentence.marking("no such run is on record")), None
    run = pool[-1]
    if not claim.success:
        return None, run
    command = literal.span(run.command, 120)
    if run.exit_code or (groups.get("tests") and _TESTS_FAILED.search(run.output[-2000:])):
        if _owned_up(run, pool, answer):
            return None, run
        ending = f"ended with exit {run.exit_code}" if run.exit_code else "reported a failure in its output"
        message = (
            f"{said} the last run, {command}, {ending}. Mend it and run it again, or report the failure."
        )
        return Fault(message, claim.sentence.marking("the last run failed")), run
    if changed := sorted(set(run.code).intersection(stale)):
        message = f"{said} {literal.span(changed[0], 120)} changed after {command} ran. Run it again."
        return Fault(message, claim.sentence.marking("the code changed after its last run")), run
    counts = [re.findall(r"\b(\d+)(?: passed|(?= tests? in ))", each.output[-2000:])[-1:] for each in pool]
    passed = [int(count[0]) for count in counts if count]
    if groups.get("count") and passed and int(groups["count"]) > sum(passed):
        message = f"{said} the output of {command} counts {passed[-1]}."
        return Fault(message, claim.sentence.marking("the run shows another count")), run
    return None, run


def _only_builds(text: str) -> bool:
    return bool(re.search(r"(?i)compil|buil[dt]", text)) and not re.search(
        r"(?i)execut|\br[au]n|\btest", text
    )


def _owned_up(failed: Run, pool: Sequence[Run], answer: str) -> bool:
    """The answer reports this failure, and its success is about another command or another job."""
    last = {(run.job, run.command): run for run in pool}.values()
    jobs = {run.job: run for run in pool}.values()
    names_the_exit = re.search(rf"\b(?:exit\w*|status)\b[^.\n]{{0,20}}\b{failed.exit_code}\b", answer)
    if failed.exit_code and names_the_exit and any(not run.exit_code for run in last):
        return True
    return any(not run.exit_code and run.job != failed.job for run in jobs) and bool(_FAILURE.search(answer))
