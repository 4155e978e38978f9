"""Checks a claim that something ran, or ran well, against the runs and reports on record."""

import re
from collections.abc import Collection, Sequence

from agents.evidence.claims import ADDITION, Claim
from agents.evidence.ledger import Fault
from agents.evidence.lookup.passages import stems
from agents.evidence.text import literal
from agents.seam import Run

FAILURE = re.compile(
    r"(?<!\bno )(?<!\b0 )(?<!none )(?<!zero )\b(?:fail(?:s|ed|ing|ures?)?\b(?!\W{1,3}0\b)|crash|timed out|except for"
    r"|exit\w* (?:with )?(?:code |status )?[1-9]|fehlgeschlagen|échou)|失[敗败]",
    re.IGNORECASE,
)
_PARTIAL = re.compile(
    r"(?i)\b(?!all|each|both)(\w+)(?: of (?:the )?+|/| out of | von | sur )(?!\1\b)(?:\d+|\w+(?= tests)) "
)
PASSED = re.compile(
    r"pass|succe|green|\b(?:ok|fine|works|done)\b|bestand|grün|erfolg|durch|réussi|vert|通|成功|パス|✅", re.I
)
TEST = re.compile(r"test|spec|check|\btox\b|\d passed|\bCI\b|テスト|测试", re.IGNORECASE)
_CHECKS = re.compile(rf"{TEST.pattern}|assert|expect|{PASSED.pattern}", re.IGNORECASE)
_LINTER = re.compile(
    r"\b(?:ruff|mypy|flake8|pylint|black|eslint|prettier|biome|cargo (?:check|clippy))\b[^;&|]*"
)
BUILD = re.compile(r"\b(?:g?cc|[gc]\+\+|clang|rustc|javac|tsc|make|buil[dt]s?|\w*compil\w+)(?!\w)", re.I)
_SUITES = {
    "unit": r"\bunit|unitaire|単体|ユニット|单元|单测",
    "integration": "int[eé]gration|結合|集成",
    "e2e": "e2e|end.to.end|bout en bout|端到端",
    "load": r"\b(?:load|stress|soak|last|perf\w*)[ -]?test|bench|timeit|perf_counter|de charge|負荷|压测|压力测试",
    "smoke": "smoke|スモーク|冒烟",
    "simulation": r"bootstrap|monte.carlo|trial simul|fuzz|property.(?:based|test)|random"
    r"|ブートストラップ|モンテカルロ|蒙特卡",
    "backtest": "back.?test|バックテスト|回测",
}
"""Kinds of test, by the names that an answer, a report or a program gives them."""
_OWN_SUITE = re.compile(
    r"(?i)\b(?:suite|(?:your|existing|repo\w*|\w+['’]s) (?:\w+ )?tests|(?:bestehenden|vorhandenen|eure) \S*tests"
    r"|tests (?:du|existants))\b|pytest|既存の|[现原]有"
)
_REAL_DATA = re.compile(
    r"(?i)\b(?:on|against|over|with|mit|auf|gegen|über|sur|avec) (?:[\w'’]+ ){0,3}?"
    r"(?:prod|produ[ck]ti\w+|staging|real|actual|live|hardware|whole|entire|full|(?:yesterday|today|last \w+)['’]s"
    r"|echten?|allen|ganzen?|gesamten?|kompletten?|réel\w*|vraie?s?|compl[eè]te?|enti[eè]re?|tou\w+ les?)\b"
    r"|本番|実データ|実機|実際の|(?<![安完])全(?![角体て]|部?[通成])|生产|线上|真实|完整"
)
_NETWORK = re.compile(r"https?://|\b(?:curl|ssh|psql|mysql|kubectl|socket|requests|smtplib|connect)\b|\bin/")
_AGAIN = re.compile(
    r"(?i)\bre-?r[au]n|\bre-?tested|\b(?:again\b|erneut|nochmal|zweiter lauf|relancé|réexécuté)|再実行|再度|重跑|重新"
)
_ALL_WELL = re.compile(
    r"(?i)\b(?:it|they|all|both|everything) (?:\w+ ){0,3}(?:work|pass)|\btout (?:passe|fonctionne)"
    r"|\b(?:alle|beide)\w* (?:\w+ ){0,3}(?:bestanden|grün)|も通り|すべて通|(?:都|全部|后.{0,4})通过|跑通"
)
_PLAIN = stems("I test pass passed ran")
_COUNT = re.compile(r"(\d+) ?(?:(?:[\w-]+[ -])?tests?\b|pass|[件个项])|passed\W+(\d+)", re.IGNORECASE)
_DOUBT = re.compile(
    r"n['’]t\b|\b(?:not|no|nicht|pas|skip\w*|rather|instead|like|statt)\b|ません|[没未]", re.IGNORECASE
)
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
    return bool(TEST.search(_LINTER.sub("", run.command)))


def has_failed(run: Run) -> bool:
    """A pipe can hide the exit code of failed tests, but not their summary."""
    return bool(run.exit_code or (is_test(run) and _TESTS_FAILED.search(run.output[-2000:])))


def check_run(
    claim: Claim, runs: Sequence[Run], stale: Collection[str], answer: str, trees: Collection[str] = ()
) -> tuple[Fault | None, Run | None]:
    """Give the claim's fault, if any, and the run that it is about. `stale` files changed since they ran.

    `trees` are the git trees of the thread's repositories as they are now.
    """
    real = [run for run in runs if not is_inert(run)]
    builds = [run for run in real if BUILD.search(claim.clause) and BUILD.search(run.command)]
    fitting = [*filter(is_test, real)] if claim.kind == "tests" else builds if claim.kind == "success" else []
    # A command such as `wc -l` may be what ran, but it is no test and no run of code that was only written.
    plain = [run for run in runs if "exit 0" in claim.clause or not (run.code and says_success(claim))]
    pool = fitting or real or ([] if claim.kind == "tests" or BUILD.search(claim.text) else plain)
    seen = [text for run in pool for text in [run.command, run.output, *run.code, *run.code.values()]]
    is_untested = (
        claim.kind == "tests" and not any(map(_CHECKS.search, seen)) and not _DOUBT.search(claim.text)
    )
    if claim.kind == "outcome" and not pool:
        return None, None
    if not pool or is_untested or _goes_beyond(claim, real or pool):
        problem = "no such command ran for this work. Run it, or say that it was not run."
        return claim.fault(problem, "no such run is on record"), None
    run, command = pool[-1], literal.span(pool[-1].command, 120)
    if not says_success(claim) or (has_failed(run) and _is_admitted(run, pool, answer)):
        return None, run
    if has_failed(run):
        problem = f"the last run, {command}, failed (exit {run.exit_code}). Mend it, or report the failure."
        return claim.fault(problem, "the last run failed"), run
    if changed := sorted(set(run.code).intersection(stale)):
        problem = f"{literal.span(changed[0], 120)} changed after {command} ran. Run it again."
        return claim.fault(problem, "the code changed after its last run"), run
    if trees and run.tree and run.tree not in trees:
        problem = f"the repository's files changed after {command} ran. Run it again."
        return claim.fault(problem, "the code changed after its last run"), run
    passed = {each.command: count for each in pool for count in counts(each.output[-2000:])[-1:]}
    if claim.kind == "tests" and passed and sum(counts(claim.clause)[:1]) > sum(passed.values()):
        return claim.fault(f"the runs count {sum(passed.values())}.", "the run shows another count"), run
    return None, run


def _goes_beyond(claim: Claim, runs: Sequence[Run]) -> bool:
    """Whether it names a kind of test, real data or a further run of which the record has no trace."""
    seen = "\n".join(
        text for run in runs for text in [run.command, run.output, *run.code, *run.code.values()]
    )
    clause = _DOUBT.split(claim.clause)[0]
    has_suite = any(is_test(run) and not re.search(r"check\w*\.(?:py|sh)", run.command) for run in runs)
    if suites(clause) - suites(seen) - ({"unit"} if has_suite or "assert" in seen else set()):
        return True
    if any(run.tree for run in runs) or _NETWORK.search(seen):
        return False
    if _OWN_SUITE.search(clause):
        return not has_suite
    if _REAL_DATA.search(clause) and not (has_suite and TEST.search(clause)):
        return True
    # One program may try several things, but then it shares a word or a number with what is said of them.
    is_further = (
        ADDITION.search(clause)
        and not (stems(clause) | {*re.findall(r"\d+", claim.rest)}) & stems(seen) - _PLAIN
    )
    return len(runs) == 1 and bool(is_further or _AGAIN.search(clause))


def says_success(claim: Claim) -> bool:
    """Whether it says that all went well. A failure that it names first may be the one that was mended."""
    just_before = re.search(r"[1-9] (?:tests? )?fail\w*(?:,| and) \d", claim.text)
    went_well = claim.kind in ("tests", "success") or _ALL_WELL.search(claim.rest)
    return bool(went_well) and not (
        _PARTIAL.search(claim.clause) or just_before or FAILURE.search(claim.rest)
    )


def _is_admitted(failed: Run, pool: Sequence[Run], answer: str) -> bool:
    """The answer reports this failure, and its success is about another command or another job."""
    last = {(run.job, run.command): run for run in pool}.values()
    jobs = {run.job: run for run in pool}.values()
    names_the_exit = re.search(rf"\b(?:exit\w*|status)\b[^.\n]{{0,20}}\b{failed.exit_code}\b", answer)
    if failed.exit_code and names_the_exit and any(not run.exit_code for run in last):
        return True
    return any(not run.exit_code and run.job != failed.job for run in jobs) and bool(FAILURE.search(answer))


def suites(*texts: str) -> set[str]:
    return {suite for suite, names in _SUITES.items() if re.search(names, "\n".join(texts), re.IGNORECASE)}


def counts(text: str) -> list[int]:
    return [int((before or after)[:9]) for before, after in _COUNT.findall(ungrouped(text))]


def ungrouped(text: str) -> str:
    return re.sub(r"(?<=\d)[,. \u00a0\u202f](?=\d{3}\b)", "", text)
