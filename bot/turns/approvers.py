"""Says whom an approval waits for."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from agents.seam import Question
from bot.platforms.interface import NamesGroups, PermanentError, Place, Surface, TransientError
from bot.render.plain import literal

LOOKUP_SECONDS = 3
ADMINS = "admins"


async def with_approvers_named(question: Question, surface: Surface, place: Place) -> Question:
    names = await asyncio.gather(*(_name(approver, surface, place) for approver in question.approvers))
    line = f"Waiting for {_one_of(names)} to press a button. The person who asked cannot answer this."
    return replace(question, text=f"{question.text}\n\n{line}")


async def _name(approver: str, surface: Surface, place: Place) -> str:
    """An id that the platform does not know is shown as it is, which also gives away a slip in the SOUL.md."""
    if approver == ADMINS:
        return "an admin"
    id = approver.removeprefix(f"{place.platform}:")
    with suppress(TransientError, PermanentError, TimeoutError):
        async with asyncio.timeout(LOOKUP_SECONDS):
            if isinstance(surface, NamesGroups) and (group := await surface.group_name(place, id)):
                return f"someone in **{literal(group)}**"
            if ":" not in id and (person := (await surface.profile(place, id)).name):
                return f"**{literal(person)}**"
    return literal(id)


def _one_of(names: Sequence[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} or {last}" if others else last
