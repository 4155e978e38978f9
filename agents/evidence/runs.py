"""Checks a claim that something ran, or ran well, against the runs and reports on record."""

import re
from collections.abc import Collection, Sequence

from agents.evidence.claims import Claim, names
from agents.evidence.ledger import Fault
from agents.evidence.text import literal
from agents.evidence.text.markdown import Document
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
    "e2e": "e2e|end.to.end|bout en bout|端到端|browser[ -]test|playwright|cypress|selenium",
    "lint": r"lint|clippy|\bruff|flake8|\bvet\b|shellcheck|静的解析|静态检查",
    "types": r"mypy|pyright|\btsc\b|type.?check|typprüfung|型チェック|类型检查",
    "race": r"race detector|-race\b|sanitizer|valgrind",
    "load": r"\b(?:load|stress|soak|last|perf\w*)[ -]?test|\bbench|timeit|perf_counter|de charge"
    "|負荷|压测|压力测试",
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
_OUT_OF_REACH = re.compile(
    r"(?i)\b(?:(?:on|in|against|to|auf|gegen|en|sur|de) (?:[\w'’]+ ){0,2}(?:prod|(?:pré)?produ[ck]ti(?:on|v\w*)|windows"
    r"|macos|excel|hardware|devices?|\w*(?:emu|simu)lator|browser|navigateur|\w*phones?(?! n)|replica|cluster"
    r"|warehouse)|(?:real|actual|live|echten?|vraie?s?)(?= (?!output|result|numbers)\w)|réel\w*|staging|chrome|safari"
    r"|firefox|(?-i:CI))\b|本番|実データ|実機|実際の|ステージング|ブラウザ|生产|线上|真实|真机|预发|浏览器"
)
"""Places that a sandbox does not have."""
_ALL_DATA = re.compile(
    r"(?i)\b(?:on|against|over|with|mit|auf|gegen|über|an|sur|avec) (?:[\w'’]+ ){0,3}?"
    r"(?:whole|entire|full|other|(?:yesterday|today|last \w+)['’]s|allen?|ganzen?|gesamten?|kompletten?|compl[eè]te?"
    r"|enti[eè]re?|tou\w+ l[ea]s?)\b|(?<![安完])全(?![角体て]|部?[通成一])|完整"
)
_THEIR_DATA = re.compile(
    r"(?i)\b(?:(?:on|over|through|with|in) (?:the|your|our)|against(?! the (?:actual|expected))|gegen"
    r"|(?:mit|auf|an) (?:de[mnr]|eure\w|deine\w)|(?:sur|avec|dans) (?:l[ea]s?|vos|votre|tes|ton))\b"
)
_THEIRS = re.compile(
    r"(?i)\b(?:your|eure\w?|deine\w?|vos|votre|tes|ton) (?!(?:\w+ )?(?:ex[ae]mple|sample|beispiel|version|code))"
    r"|你们|御社"
)
_REST = re.compile(
    r"(?i)\b(?:full|whole|entire|rest of|other|gesamte|komplette|restliche|übrige|toute)\w*\b|全量|全体"
)
_DATA_FILE = re.compile(r"\.[ct]sv|\bin/")
_ONE_TEST_FILE = re.compile(r"(?:\btest_\w+|[._](?:test|spec))\.\w|::| -k ")
NOT_RUN = re.compile(
    r"(?i)(?<![^-:]\d\d )(?<!\b\d )(?:skip|cancel|abort)\w*+(?!\W{1,3}\d)|\b(?:untested|pending|queued|scheduled"
    r"|planned|in progress|non (?:lancé|exécuté|réalisé)|not (?:yet|run|started|done|performed|tested|scanned|retried)"
    r"|nobody|yet\b)|n['’]t (?:yet |been )?(?:pass|done|run|start|test|get)|übersprungen|abgebrochen|fehlt|ausstehend"
    r"|noch nicht|nicht (?:mehr|ausgeführt)|steht noch aus|pas (?:encore|été)|reste à|annul|ignoré"
    r"|en (?:attente|cours)|prévu"
    r"|未[実实完执运着]|まだ|中止|スキップ|実[施行]中|予定|[还尚][没未]|跳过|取消|准备|待[测定]|进行中"
)
OWNS_TO_A_GAP = re.compile(
    rf"{NOT_RUN.pattern}|(?:n['’]t|\bnot|never) (?:\w+ )?(?:r[au]n|\w+ed)\b|skipped|nicht (?:\w+ )?\w*ge"
    r"|\bpas \w+é|toujours|ていません|[没未](?!有?(?:发现|报错|问题))"
)
_OWNS_TO_TROUBLE = re.compile(
    rf"{OWNS_TO_A_GAP.pattern}|{FAILURE.pattern}|n['’]t\b|\b(?:not|cannot|unable|but|found|miss\w+"
    r"|errors?\b(?<!out errors)|nicht|aber|fehl(?!erfrei)\w*|pas|mais|manqu\w+)\b|ません(?!でした)|不合格|ですが|但"
)
_NAMED_CHECK = re.compile(
    r"(?i)\b(?!the|this|same|quick|small|short|simple|one)\w{3,}[ -](?:check|test|scan|audit|validat\w+|simulation"
    r"|comparison|restore)\b|\breconciliation|\w{4}(?:prüfung|vergleich|abgleich|test)\b"
    r"|\b(?-i:Test[a-z]{4,}) (?:ins?|bei der|gegen) |比对|对账|[自质]检|检测|在\w{2,8}上实测|照合|突合"
    r"|[\u4e00-\u9fff]{2}(?:チェック|検査)"
)
_NETWORK = re.compile(
    r"\b(?:urlopen|httpx|fetch|wget|curl|ssh|psql|mysql|kubectl|socket|requests|smtplib|gh|aws|(?<!sqlite3.)connect)\b"
)
_AGAIN = re.compile(
    r"(?i)\b(?:re-?r[au]n|re-?tested|a second \w+|more times|again\b|erneut|nochmal|zweiter lauf|relancé|réexécuté)"
    r"|再[実評計集度]|重[跑新]"
)
_ALL_WELL = re.compile(
    r"(?i)\b(?:it|they|all|both|everything) (?:\w+ ){0,3}(?:work|pass|starts|boots)|\btout (?:passe|fonctionne)"
    r"|\b(?:alle|beide)\w* (?:\w+ ){0,3}(?:bestanden|grün)|も通り|すべて通|(?:都|全部|后.{0,4})通过|跑通"
)
_PLAIN = names(
    "also checked verified confirmed tried compared measured worked fine clean cleanly correct expected successfully "
    "result output error without same found nothing got gives returns match came back once first few couple some two "
    "several three small quick sample example edge case input value data file script code function program version fix "
    "change local locally copy sandbox again each every only one these those myself empty list string number negative "
    "zero null unicode valid invalid large long short nested boundary wrote written made sure before after what how "
    "which when up out over leer leeren leerer liste fall kurz lokal getestet ausgeführt geprüft ausprobiert lief "
    "durch fehlerfrei erfolgreich beispiel werte skript funktion vide cas testé exécuté vérifié lancé exemple "
    "valeurs fonction sans erreur quelques 空の リスト 入力 動作確認 実行 手元 サンプル 正常 期待 結果 空列表 输入 "
    "边界 情况 运行 验证 本地 样例 例子 脚本 结果 代码 正确 通过 成功"
)
"""Words that may be said of any run."""
_FEW_COMMANDS = 3
"""With more than these, any further check may well have been among them."""
_COUNT = re.compile(r"(\d+) ?(?:(?:[\w-]+[ -])?tests?\b|pass|[件个项]|/\1\b)|passed\W+(\d+)", re.IGNORECASE)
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
    claim: Claim, runs: Sequence[Run], stale: Collection[str], document: Document, trees: Collection[str] = ()
) -> tuple[Fault | None, Run | None]:
    """Give the claim's fault, if any, and the run that it is about. `stale` files changed since they ran.

    `trees` are the git trees of the thread's repositories as they are now.
    """
    answer = document.text
    real = [run for run in runs if not is_inert(run)]
    builds = [run for run in real if BUILD.search(claim.clause) and BUILD.search(run.command)]
    fitting = [*filter(is_test, real)] if claim.kind == "tests" else builds if claim.kind == "success" else []
    # A command such as `wc -l` may be what ran, but it is no test and no run of code that was only written.
    plain = [run for run in runs if "exit 0" in claim.clause or not (run.code and says_success(claim))]
    pool = fitting or real or ([] if claim.kind == "tests" or BUILD.search(claim.text) else plain)
    is_untested = claim.kind == "tests" and not (_CHECKS.search(_record(pool)) or _DOUBT.search(claim.text))
    if claim.kind in ("outcome", "checked") and not pool:
        return None, None
    if not pool or is_untested or _goes_beyond(claim, real or pool):
        problem = "no such command ran for this work. Run it, or say that it was not run."
        return claim.fault(problem, "no such run is on record"), None
    run = _run_meant(claim, real, pool, answer)
    command = literal.span(run.command, 120)
    is_hidden = claim.kind == "outcome" and has_failed(run) and not _OWNS_TO_TROUBLE.search(answer)
    if not (says_success(claim) or is_hidden) or (has_failed(run) and _is_admitted(run, pool, answer)):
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


def _run_meant(claim: Claim, real: Sequence[Run], pool: Sequence[Run], answer: str) -> Run:
    """Find the run that the claim names. A failure after it counts, unless the answer owns to one."""
    said = names(claim.clause) | suites(claim.clause)

    def fit(run: Run) -> int:
        return len(said & (names(run.command) | suites(run.command)))

    latest = sorted({run.command: run for run in real}.values(), key=real.index)
    passed = [run for run in latest if run in pool and not has_failed(run) and fit(run) >= fit(pool[-1])]
    return passed[-1] if passed and _OWNS_TO_TROUBLE.search(answer.replace(claim.text, "")) else pool[-1]


def _goes_beyond(claim: Claim, runs: Sequence[Run]) -> bool:
    """Whether it names a kind of test, a place, data or a further run of which the record has no trace."""
    seen, clause = _record(runs), _DOUBT.split(claim.clause)[0]
    tests = [run for run in runs if is_test(run) and not re.search(r"check\w*(?:\.py|\.sh|\()", run.command)]
    has_checks = bool(tests) or "assert" in seen
    if (kinds := suites(clause) - ({"unit"} if has_checks else set())) and kinds - suites(seen):
        return True
    if _OWN_SUITE.search(clause) and _REST.search(clause) and tests:
        return all(_ONE_TEST_FILE.search(run.command) for run in tests)
    if any(run.tree for run in runs):
        return False
    if _OWN_SUITE.search(clause):
        return not tests
    if _is_out_of_reach(claim, runs):
        return True
    if _ALL_DATA.search(clause) and not (tests and TEST.search(clause)) and not _DATA_FILE.search(seen):
        return True
    if len(runs) == 1 and _AGAIN.search(clause):
        return True
    is_named = _NAMED_CHECK.search(claim.so_far) and not has_checks
    # Inputs that the author made up may have any name, but "the archive" would have left one in the record.
    is_borrowed = _THEIR_DATA.search(clause) and not (tests or re.search(r"\d|[:：]$", claim.text))
    may_be_the_file = _DATA_FILE.search(seen) and not re.search(r"against|gegen", clause)
    is_unknown = is_borrowed and not (may_be_the_file or names(claim.text) & names(seen) - _PLAIN)
    is_theirs = _THEIRS.search(clause) and not tests
    return bool(claim.is_added or is_named or is_unknown or is_theirs) and is_untraced(claim, runs)


def _is_out_of_reach(claim: Claim, runs: Sequence[Run]) -> bool:
    stated = re.split(
        r"[;:(—]|\b(?:but|so|which|before|should|will|would|can)\b", _DOUBT.split(claim.rest)[0]
    )[0]
    places = {place.split()[-1].lower() for place in _OUT_OF_REACH.findall(stated)}
    seen = _record(runs).lower()
    return any(place not in seen for place in places) and "in/" not in seen and not reaches_out(runs)


def reaches_out(runs: Sequence[Run]) -> bool:
    """Whether a run may have read or changed something beyond the sandbox."""
    return any(_NETWORK.search(text) for run in runs for text in [run.command, *run.code.values()])


def is_untraced(claim: Claim, runs: Sequence[Run]) -> bool:
    """Whether a few runs show nothing of a claim. One program may try several things, but then it shares words."""
    known = names(_record(runs))
    said = names(claim.clause) - _PLAIN or names(claim.so_far) - _PLAIN
    is_traced = len(said & known) * 2 > len(said) or {*re.findall(r"\b\d+", claim.rest)} & known
    return bool(said) and not is_traced and len({run.command for run in runs}) <= _FEW_COMMANDS


def _record(runs: Sequence[Run]) -> str:
    return "\n".join(
        text for run in runs for text in [run.command, run.output, *run.code, *run.code.values()]
    )


def says_success(claim: Claim) -> bool:
    """Whether it says that all went well. A failure that it names first may be the one that was mended."""
    just_before = re.search(r"[1-9] (?:tests? )?fail\w*(?:,| and) \d", claim.text)
    went_well = claim.kind in ("tests", "success") or _ALL_WELL.search(claim.rest)
    return bool(went_well) and not (
        _PARTIAL.search(claim.clause) or just_before or FAILURE.search(claim.rest)
    )


def _is_admitted(failed: Run, pool: Sequence[Run], answer: str) -> bool:
    """The answer reports this failure, and its success is about another job."""
    jobs = {run.job: run for run in pool}.values()
    return any(not run.exit_code and run.job != failed.job for run in jobs) and bool(FAILURE.search(answer))


def suites(*texts: str) -> set[str]:
    return {suite for suite, names in _SUITES.items() if re.search(names, "\n".join(texts), re.IGNORECASE)}


def counts(text: str) -> list[int]:
    return [int((before or after)[:9]) for before, after in _COUNT.findall(ungrouped(text))]


def ungrouped(text: str) -> str:
    return re.sub(r"(?<=\d)[,. \u00a0\u202f](?=\d{3}\b)", "", text)
