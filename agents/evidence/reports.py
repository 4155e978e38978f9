"""Compares a claim about a run elsewhere with what people and operators' tools reported."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from agents.evidence.claims import SUPPOSED, Claim, names
from agents.evidence.runs import (
    BUILD,
    FAILURE,
    NOT_RUN,
    OWNS_TO_A_GAP,
    PASSED,
    TEST,
    counts,
    says_success,
    suites,
    ungrouped,
)
from agents.seam import ToolOutput

_PUT_RIGHT = re.compile(
    rf"(?i)(?:then|now|retr\w+|re-?r[au]n|but|dann|jetzt|puis|再|重).{{0,40}}(?:{PASSED.pattern})"
)
_STEP = re.compile(
    r"(?i)test|stage|check|scan|stufe|prüfung|étape|palier|contrôle|テスト|試験|審査|チェック|[测检]"
)
_STEP_END = re.compile(r"\n|[.!;] |[。；]")
_EXECUTES = re.compile(r"(?i)run|exec|quer|sql|trigger|retry|start|shell|eval|valid")
_LOOK_UP = re.compile(
    r"(?i)\b(?:an? |the |eine |une )(?:\w+ )?(?:query|report|export|look-?up|abfrage|requête)|検索|查询"
)
_ALL = re.compile(r"(?i)(?<!in )\b(?:all|every)\b")
_FIELD = re.compile(
    r"""["']?\b(\w{1,40})["']? ?[:=] {0,9}("[^"\n]{0,200}"|'[^'\n]{0,200}'|[\w.-]++(?![:=])|\[\])"""
)
_RECORD = re.compile(rf"\s{{0,20}}(?<!\d )(?:{_FIELD.pattern}[,\s]*+)+")
"""Fields in a row, as JSON, YAML or a log line has them."""
_TALLY = re.compile(
    r"(?i)(?:num|n|total)?_?(?:tests?)?_?(pass|fail|error)(?:ed|e?s|ing|ures)?_?(?:tests?|count)?"
)
_RUN_FAILED = re.compile(
    r'(?i)\b(?:status|conclusion|result)\W{1,4}fail|"fail\w+": ?\[\s*[^\s\]]|CI: \d+ failed'
)


class _Step(NamedTuple):
    """A line or a sentence of a report."""

    message: int
    text: str
    names: frozenset[str]
    is_good: bool
    is_bad: bool


def is_reported(claim: Claim, texts: Sequence[str]) -> bool:
    """Whether a person's message or a tool's result says what the claim says."""
    about_tests = TEST.search(claim.text) and not BUILD.search(claim.clause)
    parts = [part for text in map(_in_words, texts) for part in [text, *_STEP_END.split(text)]]
    parts = [part for part in parts if not about_tests or TEST.search(part) or suites(part)]
    if not says_success(claim):
        return bool(parts)
    count = {*counts(claim.clause)[:1]}
    if _ALL.search(claim.clause):
        parts = [part for part in parts if not re.search(r"\b[1-9]\d* failed", part)]
    good = [part for part in parts if _is_good(part) or any(f" {each} passed" in part for each in count)]
    lines = [part for part in dict.fromkeys(good) if "\n" not in part]
    known = {int(number) for part in good for number in _numbers(part)}
    known.add(sum(count for line in lines for count in counts(line)[:1]))
    return bool(good) and known >= count and suites(claim.clause) - {"unit"} <= suites(*lines)


def is_run_by_tool(claim: Claim, outputs: Sequence[ToolOutput]) -> bool:
    """Whether an operator's tool ran what the author says that they ran. One that only reads runs no code."""
    named = _names(claim.clause)
    is_look_up = _LOOK_UP.search(claim.clause) and not re.search(r"work|fonctionne|funktioniert", claim.rest)
    fitting = [
        each for each in outputs if is_look_up or _EXECUTES.search(each.tool) or named & _names(each.tool)
    ]
    return is_reported(claim, [f"{each.tool} {each.text}" for each in fitting if each.tool != "calculate"])


def find_denial(claim: Claim, texts: Sequence[str], answer: str) -> str | None:
    """Find the report that the step which is said to have gone well failed, or did not run."""
    steps = _steps(tuple(texts))
    named = _names(claim.clause)
    if not any(named & step.names for step in steps):
        named = _names(claim.so_far)
    # A later message may say that it was put right, and need not name it again.
    mended = max((step.message for step in steps if step.is_good), default=0)
    bad = [step for step in steps if step.is_bad and step.message >= mended]
    tells_of_gap = NOT_RUN.search(claim.clause) and not PASSED.search(claim.clause)
    if not bad or tells_of_gap or FAILURE.search(claim.rest) or claim.kind == "checked":
        return None
    others = max((len(named & step.names) for step in steps if not step.is_bad), default=0)
    closest = max(bad, key=lambda step: len(named & step.names))
    shared = len(named & closest.names)
    is_silent = not (OWNS_TO_A_GAP.search(answer) or FAILURE.search(answer))
    if shared > others and (shared > 1 or is_silent or NOT_RUN.search(closest.text)):
        return closest.text
    # Where words cannot tell, as in a translation, the sign is an answer that knows of nothing that was left out.
    unrun = [step for step in bad if NOT_RUN.search(step.text) and len(named & step.names) == shared]
    is_backed = any(step.is_good and len(named & step.names) * 2 >= len(named) > 0 for step in steps)
    is_step = claim.is_added or _STEP.search(claim.clause)
    return unrun[0].text if unrun and is_silent and is_step and not is_backed else None


@lru_cache(maxsize=1)  # Each claim of an answer is compared with the same reports.
def _steps(texts: tuple[str, ...]) -> list[_Step]:
    return [
        _Step(message, step, _names(step), _is_good(step), _is_bad(step))
        for message, text in enumerate(texts)
        for step in _STEP_END.split(_in_words(text))
        if not step.endswith(("?", "？"))
    ]


def _in_words(text: str) -> str:
    """Rewrite the fields of a test report, such as `"passed": 412`, as a person would say them."""
    worded = _RECORD.sub(_record_in_words, text) if re.search(r"(?i)pass\w*\W{1,12}\d", text) else text
    if worded != text and _RUN_FAILED.search(text + worded):
        # A pipeline may call itself a success although tests failed in it.
        worded = worded.replace('"success"', "") + "\nCI failed"
    return re.sub(r'"conclusion"(?=: ?"(?:success|failure)")', "CI", worded)


def _record_in_words(record: re.Match[str]) -> str:
    tally: Counter[str] = Counter()
    labels = []
    for key, value in _FIELD.findall(ungrouped(record[0])):
        value = value.strip("\"'.")
        if (verdict := _TALLY.fullmatch(key)) and value.isdecimal():
            tally[verdict[1].lower()] = int(value[:9])
        elif re.search("[a-zA-Z]", value):
            labels.append(value)
    if "pass" not in tally:
        return record[0]
    if failed := tally["fail"] + tally["error"]:
        return f" CI: {failed} failed, tests: {tally['pass']} passed {' '.join(labels)}\n"
    return f" {' '.join(labels)} tests: {tally['pass']} passed\n"


def _numbers(report: str) -> list[str]:
    """Return the numbers that may count passed tests. Beside a plain tally, an id or a total does not."""
    report = ungrouped(report)
    return re.findall(r"tests: (\d{1,9}) passed", report) or re.findall(r"\d{1,9}", report)


def _is_good(step: str) -> bool:
    is_open = SUPPOSED.search(step) or NOT_RUN.search(step) or step.endswith(("?", "？"))
    return bool(PASSED.search(step)) and not (is_open or FAILURE.search(step))


def _is_bad(step: str) -> bool:
    """The first verdict counts, as in "skipped (last passed in May)"."""
    bad = NOT_RUN.search(step) or FAILURE.search(step)
    return bool(bad and not PASSED.search(step[: bad.start()]) and not _PUT_RIGHT.search(step, bad.end()))


def _names(text: str) -> frozenset[str]:
    return names(ungrouped(text)) | suites(text)
