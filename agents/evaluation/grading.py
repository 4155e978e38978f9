"""Compares what the team did with a case's labels. A fault is a phrase, and empty if there is none."""

import re
import unicodedata
from collections.abc import Collection, Sequence

from langchain_core.messages import ToolCall

from agents.evaluation.cases import Case
from agents.evaluation.own_cases import CaseFile
from agents.evidence.text.links import bare
from agents.evidence.urls import url_key
from agents.seam import Answer, Files

_DOCUMENT = re.compile(r"(?:out|article)/.*\.(?:md|txt|csv)")
# Thai, Chinese and Japanese put no space around a word, and Korean none before a particle.
_LETTER = r"[^\W_\u0e00-\u0e7f\u3000-\ud7af]"
_MARKS = str.maketrans("‘’“”‐−", "''\"\"--", "*`")


def decision_fault(case: Case, calls: Sequence[ToolCall], specialists: Collection[str]) -> str:
    called = {call["name"] for call in calls}
    did = f"called {_listed(called)}" if called else "answered directly"
    if case.kind == "asking" and case.unclear:
        return "" if called == {"ask_user"} else f"{did}, where it should only ask back with ask_user"
    if case.kind == "asking":
        set_to_work = "ask_user" not in called and not called.isdisjoint(specialists)
        return "" if set_to_work else f"{did}, though the request is clear enough for a specialist"
    if called != case.to:
        return f"{did}, where it should " + (f"call {_listed(case.to)}" if case.to else "answer directly")
    if not all(isinstance(task := call["args"].get("task"), str) and task.strip() for call in calls):
        return f"{did} with no task"
    if case.chain and len(calls) == 1 and str(calls[0]["args"].get("handoff")).lower() == "true":
        return f"{did} with a handoff, so the second step would never happen"
    return ""


async def attached_text(files: Files) -> str:
    """Return the text of the documents that go with an answer. A report's facts are there, not in its post."""
    paths = [path for path in await files.listing() if _DOCUMENT.fullmatch(path)]
    return "\n".join([(await files.read(path)).decode(errors="replace") for path in paths])


def answer_fault(case: Case, answer: Answer, attached: str = "") -> str:
    said = f"{answer.said}\n{attached}"
    if missing := [fact for fact in case.facts if not _states(said, fact)]:
        return f"the answer lacks {_listed(missing)}"
    if wrong := [fact for fact in case.wrong if _states(said, fact)]:
        return f"the answer also gives {_listed(wrong)}"
    if case.link and not any(url_key(case.link) in link.keys for link in bare(f"{answer.text}\n{attached}")):
        return f"the answer does not link to {case.link}"
    if case.link and "unverified" in answer.text:
        return "part of the answer is marked unverified"
    return ""


def own_fault(case: CaseFile, answer: Answer, called: Collection[str]) -> str:
    """Judge what only the operator's own cases ask for."""
    if unused := [name for name in case.uses if name.lower() not in map(str.lower, called)]:
        return f"did not call {_listed(unused)}"
    if case.not_again and case.not_again.casefold().split() == answer.said.casefold().split():
        return "gave the answer that was voted down"
    if answer.text.count("unverified") > case.request.count("unverified"):
        return "part of the answer is marked unverified"
    return ""


def one_line(text: str) -> str:
    """A model's or a program's words, fit for the terminal."""
    return "".join(filter(str.isprintable, " ".join(text.split())))[:200]


def _states(text: str, fact: str) -> bool:
    """As a whole word or number, in any letter case, with or without commas between thousands."""
    text, fact = _plain(text), _plain(fact) or fact
    before = after = ""
    if fact[0].isdigit():
        before = r"(?<!\d)(?<!\d\.)"
    elif re.match(_LETTER, fact[0]):
        before = rf"(?<!{_LETTER})"
    if fact[-1].isdigit():
        after = r"(?!\.?\d)"
    elif re.match(_LETTER, fact[-1]) and not fact[0].isdigit():
        after = rf"(?!{_LETTER})"
    return bool(re.search(before + re.escape(fact) + after, text))


def _plain(text: str) -> str:
    """Leave out what two people would type differently, and Markdown's marks of emphasis and code."""
    text = unicodedata.normalize("NFKC", text).casefold().translate(_MARKS)
    return re.sub(r"(?<=\d),(?=\d{3})", "", " ".join(text.split()))


def _listed(names: Collection[str]) -> str:
    return " and ".join(sorted(names))
