"""Checks a claim that something ran, or ran well, against the runs and reports on record."""

import re
from collections.abc import Collection, Sequence

from agents.evidence.claims import SUPPOSED, Claim
from agents.evidence.ledger import Fault
from agents.evidence.lookup.passages import COMMON
from agents.evidence.text import literal
from agents.seam import Run

_FAILURE = re.compile(
    r"(?<!\bno )(?<!\b0 )(?<!none )(?<!zero )\b(?:fail(?:s|ed|ing|ures?)?\b(?!\W{1,3}0\b)|crash|timed out|except for"
    r"|exit\w* (?:with )?(?:code |status )?[1-9]|fehlgeschlagen|échou)|失[敗败]",
    re.IGNORECASE,
)
_PARTIAL = re.compile(
    r"(?i)\b(?!all|each|both)(\w+)(?: of (?:the )?+|/| out of | von | sur )(?!\1\b)(?:\d+|\w+(?= tests)) "
)
_PENDING = re.compile(r"[?？]$|n['’]t (?:pass|done|run)|\bnot (?:done|run)|\byet\b")
_PASSED = re.compile(
    r"pass|succe|green|\b(?:ok|fine|works|done)\b|bestand|grün|erfolg|durch|réussi|vert|通|成功|パス|✅", re.I
)
_TEST = re.compile(r"test|spec|check|\btox\b|\d passed|\bCI\b|テスト|测试", re.IGNORECASE)
_CHECKS = re.compile(rf"{_TEST.pattern}|assert|expect|{_PASSED.pattern}", re.IGNORECASE)
_LINTER = re.compile(
    r"\b(?:ruff|mypy|flake8|pylint|black|eslint|prettier|biome|cargo (?:check|clippy))\b[^;&|]*"
)
_BUILD = re.compile(r"\b(?:g?cc|[gc]\+\+|clang|rustc|javac|tsc|make|buil[dt]s?|\w*compil\w+)(?!\w)", re.I)
_SUITES = {"integration": "int[eé]gration|結合|集成", "e2e": "e2e|end.to.end|端到端"}
_NAMED_SUITE = re.compile(r"\b([a-z]{4,})[ -]tests?\b", re.IGNORECASE)
_COUNT = re.compile(r"(\d+) ?(?:(?:[\w-]+[ -])?tests?\b|pass|[件个项])|passed\W+(\d+)", re.IGNORECASE)
_DOUBT = re.compile(r"n['’]t\b|\b(?:not|no|nicht|pas|skip\w*)\b|ません|[没未]", re.IGNORECASE)
_INERT = re.compile(
    r"\s*(?:(?:ls|cat|head|tail|pwd|cd|echo|printf|mkdir|wc|which|chmod|tee|true|rm|cp|mv)\b|$)"
)
_INERT_IN_REPOSITORY = re.compile(
    r"\s*(?:git(?! bisect)|grep|rg|sed|diff|ln|touch|sort|nl|find(?!.* -exec))\b"
)
"""Elsewhere such a command may be the very thing that was asked for."""
_TESTS_FAILED = re.compile(r"\b[1-9]\d* failed\b|^FAIL(?:ED)?\b|\bno tests ran\b|^Ran 0 tests", re.MULTILINE)


def is_inert(run: Run) -> bool:
    """Whether a command only looked at files, moved or wrote them, so that no code ran."""
    command = re.sub(r"(?s)<<-? ?['\"]?(\w+)['\"]?([^\n]*)\n.*?(?:\n\1\b|\Z)", r"\2", run.command)
    command = re.sub(r"'[^']*'|\"[^\"$]*\"|\d?>&\d", "", command)
    parts = re.split(r"[;&|\n]|\$\(", command)
    return all(_INERT.match(part) or (run.tree and _INERT_IN_REPOSITORY.match(part)) for part in parts)


def is_test(run: Run) -> bool:
    return bool(_TEST.search(_LINTER.sub("", run.command)))


def has_failed(run: Run) -> bool:
    """A pipe can hide the exit code of failed tests, but not their summary."""
    return bool(run.exit_code or (is_test(run) and _TESTS_FAILED.search(run.output[-2000:])))


def is_reported(claim: Claim, texts: Sequence[str]) -> bool:
    """Whether a person's message or a tool's result says what the claim says."""
    about_tests = _TEST.search(claim.text) and not _BUILD.search(claim.clause)
    parts = [part for text in texts for part in [text, *re.split(r"\n|[.!] |。", text)]]
    parts = [part for part in parts if not about_tests or _TEST.search(part) or _suites(part)]
    if not _says_success(claim):
        return bool(parts)
    good = [part for part in parts if _PASSED.search(part) and not _FAILURE.search(part)]
    good = [part for part in good if not SUPPOSED.search(part) and not _PENDING.search(part)]
    lines = [part for part in dict.fromkeys(good) if "\n" not in part]
    known = {int(number) for part in good for number in re.findall(r"\d{1,9}", _ungrouped(part))}
    known.add(sum(count for line in lines for count in _counts(line)[:1]))
    if not (good and known >= {*_counts(claim.clause)[:1]} and _suites(claim.clause) <= _suites(*lines)):
        return False
    # A suite that the report names must be one that it calls passed.
    names = [name.lower() for name in _NAMED_SUITE.findall(claim.clause) if name.lower() not in COMMON]
    named = re.findall(r"(\w+)(?:[ -]tests?\b|: )", "\n".join(texts).lower())
    return all(any(name in line.lower() for line in lines) for name in names if name in named)


def check_run(
    claim: Claim, runs: Sequence[Run], stale: Collection[str], answer: str, trees: Collection[str] = ()
) -> tuple[Fault | None, Run | None]:
    """Give the claim's fault, if any, and the run that it is about. `stale` files changed since they ran.

    `trees` are the git trees of the thread's repositories as they are now.
    """

    def fault(problem: str, mark: str) -> Fault:
        message = f"You wrote “{literal.shortened(claim.text, 200)}”, but {problem}"
        return Fault(message, claim.sentence.marking(mark))

    real = [run for run in runs if not is_inert(run)]
    builds = [run for run in real if _BUILD.search(claim.clause) and _BUILD.search(run.command)]
    fitting = [*filter(is_test, real)] if claim.kind == "tests" else builds if claim.kind == "success" else []
    # A command such as `wc -l` may be what ran, but it is no test and no run of code that was only written.
    plain = [run for run in runs if "exit 0" in claim.clause or not (run.code and _says_success(claim))]
    pool = fitting or real or ([] if claim.kind == "tests" or _BUILD.search(claim.text) else plain)
    seen = [text for run in pool for text in [run.command, run.output, *run.code, *run.code.values()]]
    is_untested = not any(map(_CHECKS.search, seen)) or _suites(claim.text) - _suites(*seen)
    if not pool or (claim.kind == "tests" and is_untested and not _DOUBT.search(claim.text)):
        problem = "no such command ran for this work. Run it, or say that it was not run."
        return fault(problem, "no such run is on record"), None
    run, command = pool[-1], literal.span(pool[-1].command, 120)
    if not _says_success(claim) or (has_failed(run) and _is_admitted(run, pool, answer)):
        return None, run
    if has_failed(run):
        problem = f"the last run, {command}, failed (exit {run.exit_code}). Mend it, or report the failure."
        return fault(problem, "the last run failed"), run
    if changed := sorted(set(run.code).intersection(stale)):
        problem = f"{literal.span(changed[0], 120)} changed after {command} ran. Run it again."
        return fault(problem, "the code changed after its last run"), run
    if trees and run.tree and run.tree not in trees:
        problem = f"the repository's files changed after {command} ran. Run it again."
        return fault(problem, "the code changed after its last run"), run
    passed = {each.command: count for each in pool for count in _counts(each.output[-2000:])[-1:]}
    if claim.kind == "tests" and passed and sum(_counts(claim.clause)[:1]) > sum(passed.values()):
        return fault(f"the runs count {sum(passed.values())}.", "the run shows another count"), run
    return None, run


def _says_success(claim: Claim) -> bool:
    """Whether it says that all went well. A failure that it names first may be the one that was mended."""
    rest = claim.text[claim.text.find(claim.clause) :]
    just_before = re.search(r"[1-9] (?:tests? )?fail\w*(?:,| and) \d", claim.text)
    went_well = claim.kind != "ran" or re.search(r"\bit (?:work|pass)", rest)
    return bool(went_well) and not (_PARTIAL.search(claim.clause) or just_before or _FAILURE.search(rest))


def _is_admitted(failed: Run, pool: Sequence[Run], answer: str) -> bool:
    """The answer reports this failure, and its success is about another command or another job."""
    last = {(run.job, run.command): run for run in pool}.values()
    jobs = {run.job: run for run in pool}.values()
    names_the_exit = re.search(rf"\b(?:exit\w*|status)\b[^.\n]{{0,20}}\b{failed.exit_code}\b", answer)
    if failed.exit_code and names_the_exit and any(not run.exit_code for run in last):
        return True
    return any(not run.exit_code and run.job != failed.job for run in jobs) and bool(_FAILURE.search(answer))


def _suites(*texts: str) -> set[str]:
    return {suite for suite, names in _SUITES.items() if re.search(names, "\n".join(texts), re.IGNORECASE)}


def _counts(text: str) -> list[int]:
    return [int((before or after)[:9]) for before, after in _COUNT.findall(_ungrouped(text))]


def _ungrouped(text: str) -> str:
    return re.sub(r"(?<=\d)[,. \u00a0\u202f](?=\d{3}\b)", "", text)
