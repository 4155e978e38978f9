"""The `schedule` tool: it adds, lists, moves and cancels the requester's schedules.

One tool does all four, so a soul's `tools`, `needs_approval` and `admin_only` cover them with one name.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from langchain_core.tools import BaseTool, ToolException, tool
from pydantic.json_schema import SkipJsonSchema

from agents.context import current_turn
from agents.graph.prompt import clipped
from agents.seam import ScheduledRequest, Schedules, Timing
from agents.timing import in_words, parse_timing
from agents.tools.consent import Consent, origins_of, record_action

LONGEST_REQUEST = 10_000
LISTED_CHARACTERS = 400

Text = str | SkipJsonSchema[None]


def schedule_tool(consent: Consent) -> BaseTool:
    @tool
    async def schedule(
        request: Text = None,
        at: Text = None,
        cron: Text = None,
        timezone: Text = None,
        action: Literal["add", "list", "move", "cancel"] | SkipJsonSchema[None] = None,
        id: Text = None,
    ) -> str:
        """Add a reminder or task: once `at` a local ISO 8601 time, or repeating by a five-field `cron`. Give an IANA `timezone` only if one is named. To move or cancel, take the `id` from list."""  # noqa: E501
        if (stored := current_turn().schedules) is None:
            raise ToolException("Schedules need Slack or Discord.")
        planner = _Planner(stored, consent)
        if action == "list":
            return await planner.list()
        if action == "cancel":
            return await planner.cancel(id or "")
        if action == "move" or (id and not action):
            return await planner.move(id or "", cron or "", at or "", timezone or "")
        return await planner.add((request or "").strip(), _timing(cron or "", at or "", timezone or ""))

    return schedule


@dataclass(frozen=True)
class _Planner:
    schedules: Schedules
    consent: Consent

    async def add(self, request: str, timing: Timing) -> str:
        if not 0 < len(request) <= LONGEST_REQUEST:
            raise ToolException(f"A request holds at least one and at most {LONGEST_REQUEST} characters.")
        await self._confirm("Shall I schedule this? It will run in your name.", request, timing)
        if (chat := current_turn().chat) and await origins_of(request):
            await chat.tie_schedule(request)
        try:
            if timing.at is None:
                described = await self.schedules.add(timing.cron, timing.timezone, request)
            else:
                described = await self.schedules.add_once(timing.at, timing.timezone, request)
        except ValueError as error:
            raise ToolException(str(error)) from None
        await record_action("scheduled", f"{request} ({in_words(timing)})")
        return described

    async def list(self) -> str:
        own = await self.schedules.own()
        await record_action("listed", f"your schedules ({len(own)})")
        return _listing(own)

    async def move(self, schedule_id: str, cron: str, at: str, timezone: str) -> str:
        found = await self._find(schedule_id)
        # "Make it ten" keeps a series in the zone that it was made for.
        timing = _timing(cron, at, timezone or (found.timing.timezone if cron else ""))
        await self._confirm("Shall I move this schedule to this time?", found.request, timing)
        await self.schedules.move(found.id, timing)
        await record_action("rescheduled", f"{found.request} ({in_words(timing)})")
        return f"Moved {found.id}: {in_words(timing)}."

    async def cancel(self, schedule_id: str) -> str:
        found = await self._find(schedule_id)
        await self._confirm("Shall I cancel this schedule?", found.request, found.timing)
        # Recorded first: after a crash between the two, the call would find nothing left to record.
        await record_action("cancelled", f"{found.request} ({in_words(found.timing)})")
        await self.schedules.cancel(found.id)
        return f"Cancelled {found.id}."

    async def _find(self, schedule_id: str) -> ScheduledRequest:
        own = await self.schedules.own()
        for each in own:
            if each.id == schedule_id.strip(" `").lower():
                return each
        raise ToolException(f"The person has no schedule with the id {schedule_id!r} here.\n{_listing(own)}")

    async def _confirm(self, question: str, request: str, timing: Timing) -> None:
        await self.consent.obtain("schedule", question, f"{request}\n\n{in_words(timing)}")


def _timing(cron: str, at: str, timezone: str) -> Timing:
    turn = current_turn()
    try:
        return parse_timing(cron, at, timezone or turn.person.timezone, datetime.now(UTC), turn.started_at)
    except ValueError as error:
        raise ToolException(str(error)) from None


def _listing(own: Sequence[ScheduledRequest]) -> str:
    lines = []
    for each in own:
        paused = f"; paused: {each.paused}" if each.paused else ""
        lines.append(
            f"- {each.id}: {clipped(each.request, LISTED_CHARACTERS)} ({in_words(each.timing)}{paused})"
        )
    scope = "A channel shows only the schedules made in it, and a DM all of the person's."
    return "\n".join([*(lines or ["None."]), scope])
