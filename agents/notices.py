"""What the thread must be told about a turn's tools, whether or not the model passes it on."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace

from agents.seam import Answer, Failure, Outcome

_notices: ContextVar[list[str]] = ContextVar("notices")


@contextmanager
def collecting() -> Iterator[list[str]]:
    notices: list[str] = []
    token = _notices.set(notices)
    try:
        yield notices
    finally:
        _notices.reset(token)


def tell_thread(markdown: str) -> None:
    """Put a line under the running turn's answer. Outside a turn this does nothing."""
    notices = _notices.get(None)
    if notices is not None and markdown not in notices:
        notices.append(markdown)


def with_notices(outcome: Outcome, notices: list[str]) -> Outcome:
    if not isinstance(outcome, Answer | Failure):
        return outcome
    unsaid = [notice for notice in notices if notice not in outcome.text]
    return replace(outcome, text="\n\n".join([outcome.text, *unsaid])) if unsaid else outcome
