"""What a running turn is doing, gathered from the team's events."""

import asyncio
import re
import time
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from typing import Protocol

from agents.redaction import Redactor
from agents.seam import Event, Preview, Progress, Step
from bot.platforms.own_posts import NOTHING_TO_ADD
from bot.store.turns import Ending, TurnRecord

MOST_JOBS = 10
LINE_CHARACTERS = 100
WORKING = "⏳ Working on it"
UNFINISHED_TOKEN = re.compile(r"(?<![!-~])[!-~]{8,}$")
"""The end of a text that is still being written could be the start of a secret."""


@dataclass
class TurnProgress:
    redact: Redactor
    waiting: bool = False
    """The model is away, and has not been heard from since."""
    ending: Ending | None = None
    """Unset while the turn works, and if it goes on later or elsewhere."""
    preview: str = ""
    steps: list[Step] = field(default_factory=list)
    changed: asyncio.Event = field(default_factory=asyncio.Event)
    _jobs: dict[str, Progress] = field(default_factory=dict)
    _started: float = field(default_factory=time.monotonic)

    def report(self, event: Event) -> None:
        match event:
            case Progress():
                text = " ".join(self.redact(event.text)[:LINE_CHARACTERS].split())
                self._jobs[event.job] = replace(event, text=text)
                self.preview = ""
            case Preview():
                self.preview = UNFINISHED_TOKEN.sub("", self.redact(event.text))
                self.waiting = False
            case Step():
                self.steps.append(event)
                self.waiting = False
        self.changed.set()

    def jobs(self) -> list[Progress]:
        """Return the lead's job and the latest of the others."""
        jobs = list(self._jobs.values())
        del jobs[1 : 1 - MOST_JOBS]
        return jobs

    def markdown(self) -> str:
        """Return a line for each thing that is being done, or was."""
        jobs = [job for job in self.jobs() if job.text]
        lines = list(map(_line, jobs))
        if all(job.done for job in jobs):
            lines.append(WORKING)
        return "  \n".join(dict.fromkeys(lines))

    def summary(self) -> str:
        """Return how long the turn took, and who worked on it."""
        souls = ", ".join(dict.fromkeys(job.soul for job in self._jobs.values() if job.soul))
        return " · ".join(filter(None, [f"{time.monotonic() - self._started:.0f} s", souls]))


def last_line(ending: Ending | None, summary: str) -> str:
    """Return the line that a status message collapses to."""
    return f"{NOTHING_TO_ADD if ending is Ending.SILENT else ending} · {summary}"


def _line(job: Progress) -> str:
    if job.done:
        return f"✓ {_as_code(job.text)}"
    return f"⏳ {_as_code(job.text[0].upper() + job.text[1:])}"


def _as_code(text: str) -> str:
    """A model wrote the queries and addresses in it, so none of them may become a link."""
    return "`" + text.replace("`", "'") + "`"


class Display(Protocol):
    def show(self, turn: TurnRecord, progress: TurnProgress) -> AbstractContextManager[None]:
        """Show a turn's progress for as long as the context is entered."""

    def show_queued(self, turn: TurnRecord) -> None:
        """Give a sign that a turn which cannot start yet was heard."""
