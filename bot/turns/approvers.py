"""Says whom an approval waits for, and which of them are pinged."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from agents.seam import Question
from bot.platforms.interface import NamesGroups, PermanentError, Place, Surface, TransientError
from bot.render.plain import literal

LOOKUP_SECONDS = 3
ADMINS = "admins"
MOST_PINGED = 5


@dataclass(frozen=True)
class _Approver:
    name: str
    person: str = ""
    """The platform's id, if the platform knows it as a person's. Discord's role ids look the same."""


async def name_approvers(question: Question, surface: Surface, place: Place) -> tuple[Question, list[str]]:
    """Return the question with a line that names its approvers, and the people among them to ping."""
    found = await asyncio.gather(*(_look_up(approver, surface, place) for approver in question.approvers))
    names = [approver.name for approver in found]
    people = list(dict.fromkeys(approver.person for approver in found if approver.person))
    line = f"Waiting for {_one_of(names)} to press a button. The person who asked cannot answer this."
    return replace(question, text=f"{question.text}\n\n{line}"), people[:MOST_PINGED]


async def _look_up(approver: str, surface: Surface, place: Place) -> _Approver:
    """An id that the platform does not know is shown as it is, which also gives away a slip in the SOUL.md."""
    if approver == ADMINS:
        return _Approver("an admin")
    id = approver.removeprefix(f"{place.platform}:")
    with suppress(TransientError, PermanentError, TimeoutError):
        async with asyncio.timeout(LOOKUP_SECONDS):
            if isinstance(surface, NamesGroups) and (group := await surface.group_name(place, id)):
                return _Approver(f"someone in **{literal(group)}**")
            if ":" not in id and (person := (await surface.profile(place, id)).name):
                return _Approver(f"**{literal(person)}**", id)
    return _Approver(literal(id))


def _one_of(names: Sequence[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} or {last}" if others else last
