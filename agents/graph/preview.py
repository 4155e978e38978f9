"""Shows the lead's answer in the status while it is being written."""

import asyncio

from agents import evidence
from agents.context import current_turn
from agents.seam import Preview

LONGEST = 1_200
EVERY_SECONDS = 0.2
"""Each look parses the whole text so far, and a model sends it a word at a time."""


class Previewer:
    def __init__(self) -> None:
        self._text = ""
        self._timer: asyncio.TimerHandle | None = None

    def update(self, text: str) -> None:
        if len(text) <= LONGEST:
            self._text = text
            self._timer = self._timer or asyncio.get_running_loop().call_later(EVERY_SECONDS, self._show)

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _show(self) -> None:
        self._timer = None
        current_turn().report(Preview(self._text if evidence.claims_nothing(self._text) else ""))
