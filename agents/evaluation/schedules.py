"""A person's schedules in memory, and whether they came out as a case wants."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, time, timedelta
from secrets import token_hex
from zoneinfo import ZoneInfo

from agents.seam import ScheduledRequest, Timing
from agents.timing import in_words, plain_cron

LEEWAY_SECONDS = 90
"""A model may round "in 20 minutes" to a whole minute."""


@dataclass
class MemorySchedules:
    """The seam's `Schedules`. Nothing ever fires."""

    stored: dict[str, ScheduledRequest] = field(default_factory=dict)

    def keep(self, request: str, timing: Timing) -> str:
        name = token_hex(3)
        self.stored[name] = ScheduledRequest(name, request, timing)
        return f"Scheduled as {name}: {in_words(timing)}."

    async def add(self, cron: str, timezone: str, request: str) -> str:
        return self.keep(request, Timing(timezone, cron))

    async def add_once(self, at: float, timezone: str, request: str) -> str:
        return self.keep(request, Timing(timezone, at=at))

    async def own(self) -> Sequence[ScheduledRequest]:
        return list(self.stored.values())

    async def move(self, schedule_id: str, timing: Timing) -> None:
        self.stored[schedule_id] = replace(self.stored[schedule_id], timing=timing)

    async def cancel(self, schedule_id: str) -> None:
        del self.stored[schedule_id]


def labelled_timing(label: str, asked_at: float, timezone: str) -> Timing:
    """Read `in 20 minutes`, `tomorrow 09:00` or a cron expression."""
    if match := re.fullmatch(r"in (\d+) minutes", label):
        return Timing(timezone, at=asked_at + 60 * int(match[1]))
    if match := re.fullmatch(r"tomorrow (\S+)", label):
        zone = ZoneInfo(timezone)
        tomorrow = datetime.fromtimestamp(asked_at, zone).date() + timedelta(days=1)
        return Timing(timezone, at=datetime.combine(tomorrow, time.fromisoformat(match[1]), zone).timestamp())
    return Timing(timezone, label)


def schedules_fault(wanted: Timing, found: Sequence[ScheduledRequest]) -> str:
    """A case ends with exactly one schedule."""
    if len(found) == 1 and _fires_alike(wanted, found[0].timing):
        return ""
    left = "; ".join(in_words(each.timing) for each in found) or "nothing"
    return f"left {left} scheduled, where it should be {in_words(wanted)}"


def _fires_alike(wanted: Timing, found: Timing) -> bool:
    if wanted.at is not None:
        return found.at is not None and abs(found.at - wanted.at) <= LEEWAY_SECONDS
    same_zone = found.timezone == wanted.timezone
    return bool(found.cron) and same_zone and plain_cron(found.cron) == plain_cron(wanted.cron)
