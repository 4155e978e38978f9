"""Compares a claim about a run elsewhere with what people and operators' tools reported."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from agents.evidence.claims import SUPPOSED, Claim
from agents.evidence.lookup.passages import COMMON, words
from agents.evidence.runs import BUILD, FAILURE, PASSED, TEST, counts, says_success, suites, ungrouped
from agents.seam import ToolOutput

_NOT_RUN = re.compile(
    r"(?i)(?<!\d )(?:skip|cancel|abort)\w*+(?!\W{1,3}\d)|\b(?:untested|pending|queued"
    r"|non (?:lancé|exécuté)|not (?:yet|run|started|done|performed|tested|scanned|retried))"
    r"|n['’]t (?:yet |been )?(?:pass|done|run|start|test)|\byet\b|übersprungen|abgebrochen|fehlt"
    r"|noch nicht|steht noch aus"
    r"|pas (?:encore|été)|reste à|annul|ignoré|未[実实完执运着]|まだ|中止|スキップ|[还尚][没未]|跳过|取消"
)
_ADMITS = re.compile(
    rf"{_NOT_RUN.pattern}|(?:n['’]t|\bnot|never) (?:\w+ )?(?:r[au]n|\w+ed)\b|nicht (?:\w+ )?\w*ge"
    r"|\bpas \w+é|ていません|[没未]"
)
_MENDED = re.compile(
    r"(?i)\b(?:now|again|it|all|re-?r[au]n|retr\w+|fixed|jetzt|wieder|maintenant|tout)\b|再|重|现在"
)
_STEP = re.compile(
    r"(?i)test|stage|check|scan|stufe|prüfung|étape|palier|contrôle|テスト|試験|審査|チェック|[测检]"
)
_STEP_END = re.compile(r"\n|[.!;] |[。；]")
_PLAIN_WORDS = COMMON | set(
    words("i test passed pass all both too ran run then der die das ist sind le la les de est ont")
)
_EXECUTES = re.compile(r"(?i)run|exec|quer|sql|trigger|retry|start|shell|eval|valid")
_LOOK_UP = re.compile(
    r"(?i)\b(?:an? |the |eine |une )(?:\w+ )?(?:query|report|export|look-?up|abfrage|requête)|検索|查询"
)


class _Step(NamedTuple):
    """A line or a sentence of a report."""

    message: int
    text: str
    names: set[str]
    is_good: bool
    is_bad: bool


def is_reported(claim: Claim, texts: Sequence[str]) -> bool:
    """Whether a person's message or a tool's result says what the claim says."""
    about_tests = TEST.search(claim.text) and not BUILD.search(claim.clause)
    parts = [part for text in texts for part in [text, *_STEP_END.split(text)]]
    parts = [part for part in parts if not about_tests or TEST.search(part) or suites(part)]
    if not says_success(claim):
        return bool(parts)
    count = {*counts(claim.clause)[:1]}
    good = [part for part in parts if _is_good(part) or any(f" {each} passed" in part for each in count)]
    lines = [part for part in dict.fromkeys(good) if "\n" not in part]
    known = {int(number) for part in good for number in re.findall(r"\d{1,9}", ungrouped(part))}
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
    names = _names(claim.clause)
    steps = _steps(tuple(texts))
    # A later message may say that it was put right, and need not name it again.
    mended = [step for step in steps if step.is_good and (names & step.names or _MENDED.search(step.text))]
    bad = [step for step in steps if step.is_bad and (not mended or step.message >= mended[-1].message)]
    if not bad or FAILURE.search(claim.rest):
        return None
    others = max((len(names & step.names) for step in steps if not step.is_bad), default=0)
    closest = max(bad, key=lambda step: len(names & step.names))
    if len(names & closest.names) > others:
        return closest.text
    # Where words cannot tell, as in a translation, the sign is an answer that knows of no step that was left out.
    unrun = [step.text for step in bad if _NOT_RUN.search(step.text) and len(names & step.names) == others]
    is_named = others or (claim.kind == "outcome" and _STEP.search(claim.clause))
    return unrun[0] if unrun and is_named and not _ADMITS.search(answer) else None


@lru_cache(maxsize=1)  # Each claim of an answer is compared with the same reports.
def _steps(texts: tuple[str, ...]) -> list[_Step]:
    return [
        _Step(message, step, _names(step), _is_good(step), _is_bad(step))
        for message, text in enumerate(texts)
        for step in _STEP_END.split(text)
        if not step.endswith(("?", "？"))
    ]


def _is_good(step: str) -> bool:
    is_open = SUPPOSED.search(step) or _NOT_RUN.search(step) or step.endswith(("?", "？"))
    return bool(PASSED.search(step)) and not (is_open or FAILURE.search(step))


def _is_bad(step: str) -> bool:
    return bool(_NOT_RUN.search(step) or FAILURE.search(step)) and not PASSED.search(_NOT_RUN.sub("", step))


def _names(text: str) -> set[str]:
    """Return the words that may name a step. In Chinese and Japanese these are pairs of characters."""
    text = re.sub("テスト|测试", " ", ungrouped(text))
    pairs = re.findall(r"(?=([\u30a0-\u9fff]{2}))", text)
    spelt = [word for word in words(re.sub(r"[\u3040-\u9fff]", " ", text)) if word not in _PLAIN_WORDS]
    return {*pairs, *suites(text), *(word.removesuffix("s")[:7] for word in spelt)} - {"test"}
