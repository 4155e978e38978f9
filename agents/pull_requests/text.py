"""Makes text harmless on a forge, where it could ping people, close issues, or hide what follows it."""

import re
from collections.abc import Callable, Collection

from agents.evidence.text.markdown import edited, parse

Issue = tuple[str, int]
"""A repository's name in lower case, and an issue's number."""

_KEYWORD = r"(?<![a-z\d])(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?|reopen(?:s|ed)?)"
"""GitHub's words, and those that Gitea has unless its operator sets others."""
_REFERENCE = (
    r"(?:https?://[^\s()<>\[\]]{1,200}?/(?P<linked>[\w.-]{1,100}/[\w.-]{1,100})/(?:issues|pulls?)/"
    r"|(?P<named>[\w.-]{1,100}/[\w.-]{1,100})?\\?[#!]|gh-)(?P<number>\d{1,18})"
)
_CLOSING = re.compile(
    rf"(?P<keyword>{_KEYWORD})(?=[\s:*_~`(<\[]++(?:[^\[\]\n]{{0,200}}\]\( *<?)?{_REFERENCE}|[#!]\d)", re.I
)
_BEFORE_LINK = re.compile(rf"{_KEYWORD}(?=[\s:*_~]++\[)", re.I)
_DEFINED_ISSUE = re.compile(rf"\]:\s*<?{_REFERENCE}", re.I)
_REQUEST = re.compile(
    r"(?P<not>(?:\bnot|n['’]?t|\bnever|\bwithout|\bno need to)\s+(?:[\w-]+\s+){0,2}(?:auto-?)?)?"
    r"\b(?:clos|fix|resolv)(?:e[sd]?|ing)?\b"
    r"(?P<list>(?:(?:[\s:,&()<>\[\]]|\b(?:and|the|this|issues?|bugs?|tickets?)\b)*+"
    r"(?:https?://[^\s()<>\[\]]+|[\w./-]{0,200}#\d+|gh-\d+|(?<=issue )\d+))+)",
    re.I,
)
_LEAVE_OPEN = re.compile(
    r"(?:\bnot|n['’]?t|\bnever|\bwithout)\s+(?:auto-?)?clos(?:e|ing)\b(?!\s+(?:issue\s+)?\S{0,300}\d)"
    r"|\b(?:leave|keep)\s+(?:\S+\s+){1,3}open\b",
    re.I,
)
_MENTION = re.compile(r"https?://[\w./-]+(?:/@[\w./-]+)+|(?<![A-Za-z\d])(?P<sign>@)(?=[\w*~\\\[-])")
_HTML = re.compile(r"<(?!https?://[^\s<>]*>)(?=[A-Za-z/!?])|&(?!(?:lt|gt|amp|quot);)(?=#?\w+;)")
ZERO_WIDTH_SPACE = "\u200b"


def asked_to_close(words: str, repository: str) -> set[Issue]:
    """Give the issues that a person asked to have fixed or closed, and did not then take back."""
    issues: set[Issue] = set()
    *_, since_taken_back = _LEAVE_OPEN.split(words)
    for request in _REQUEST.finditer(since_taken_back):
        listed = re.sub(r"(?i)(?<=issue )(?=\d)", "#", request["list"])
        named = {_issue(match, repository) for match in re.finditer(_REFERENCE, listed, re.I)}
        issues = issues - named if request["not"] else issues | named
    return issues


def closed_by(text: str, repository: str) -> set[Issue]:
    return {_issue(match, repository) for match in _CLOSING.finditer(text) if match["number"]}


def without_closing(text: str, repository: str, allowed: Collection[Issue] = ()) -> str:
    """Write "Fixes issue #7" for "Fixes #7", which links the issue and leaves it open.

    Code is no exception, since a squash merge makes a plain commit message of the description.
    """

    def direct(match: re.Match[str]) -> str:
        is_allowed = match["number"] and _issue(match, repository) in allowed
        return match["keyword"] if is_allowed else f"{match['keyword']} issue"

    text = _CLOSING.sub(direct, text)
    # The address of a link such as `[the crash][1]` stands elsewhere.
    return _BEFORE_LINK.sub(r"\g<0> issue", text) if _DEFINED_ISSUE.search(text) else text


def without_mentions(text: str) -> str:
    """For plain text: a title or a commit message."""
    return _MENTION.sub(_unmentioned, text)


def inert_markdown(markdown: str) -> str:
    """Outside code, break each mention and show HTML as text. An open fence is closed."""
    document = parse(markdown)
    rules: list[tuple[re.Pattern[str], Callable[[re.Match[str]], str]]] = [
        (_MENTION, _unmentioned),
        (_HTML, lambda match: "&lt;" if match[0] == "<" else "&amp;"),
    ]
    edits = [
        (*match.span(), rewrite(match))
        for pattern, rewrite in rules
        for match in pattern.finditer(document.prose)
    ]
    return f"{edited(document.text, edits).rstrip()}\n{document.open_fence}".rstrip()


def _unmentioned(match: re.Match[str]) -> str:
    return f"@{ZERO_WIDTH_SPACE}" if match["sign"] else match[0]


def _issue(match: re.Match[str], repository: str) -> Issue:
    return (match["linked"] or match["named"] or repository).lower(), int(match["number"])
