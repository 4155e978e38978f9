"""What a running turn is doing, gathered from the team's events."""

import asyncio
import time
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field

from agents.seam import Event, Preview, Progress, Step
from bot.store.inbox import Entry
from bot.store.threads import Thread

MOST_JOBS = 10
LINE_CHARACTERS = 100


@dataclass
class Board:
    jobs: dict[str, Progress] = field(default_factory=dict)
    preview: str = ""
    steps: list[Step] = field(default_factory=list)
    ending: str = ""
    """One word for how the turn ended. Empty if it goes on elsewhere."""
    started: float = field(default_factory=time.monotonic)
    changed: asyncio.Event = field(default_factory=asyncio.Event)

    def report(self, event: Event) -> None:
        match event:
            case Progress():
                self.jobs[event.job], self.preview = event, ""
            case Preview():
                self.preview = event.text
            case Step():
                self.steps.append(event)
        self.changed.set()

    def lines(self) -> list[tuple[str, str, bool]]:
        """Soul, activity and whether it is finished, for the latest jobs."""
        jobs = list(self.jobs.values())
        shown = jobs[:1] + jobs[1:][1 - MOST_JOBS :]
        return [(job.soul, " ".join(job.text[:LINE_CHARACTERS].split()), job.done) for job in shown]

    def last_line(self) -> str:
        souls = ", ".join(dict.fromkeys(job.soul for job in self.jobs.values()))
        return " · ".join(filter(None, [self.ending, f"{time.monotonic() - self.started:.0f} s", souls]))


Display = Callable[[Thread, Entry, Board], AbstractAsyncContextManager[None]]
"""Shows a board for as long as it is entered."""
