"""Calls that a platform refuses, and carrying on without those that the bot can spare."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from bot.platforms.interface import PermanentError

log = logging.getLogger(__name__)


class Refusal(PermanentError):
    """The platform answered a call with one of its error codes."""

    code: str | int


@contextmanager
def ignoring(*codes: str | int) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        if refusal.code not in codes:
            raise


class OptionalCalls:
    """`with optional("reactions"):` swallows a refusal, and logs it the first time."""

    def __init__(self) -> None:
        self._reported: set[tuple[str, str | int]] = set()

    @contextmanager
    def __call__(self, what: str) -> Iterator[None]:
        try:
            yield
        except Refusal as refusal:
            if (what, refusal.code) not in self._reported:
                self._reported.add((what, refusal.code))
                log.warning("Going on without %s. %s", what, refusal)
