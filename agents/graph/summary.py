"""Keeps a long thread within the model's reach: old lines give way to a summary."""

import logging
from collections.abc import Sequence

from langchain_core.messages import HumanMessage, SystemMessage

from agents.context import Job, current_turn, working_on
from agents.graph.prompt import clipped, transcript
from agents.models.client import Models
from agents.models.errors import ModelFailed
from agents.seam import ChatLine, OverBudget
from agents.souls.soul import Soul

log = logging.getLogger(__name__)

SUMMARISER = "summariser"
MOST_LINES = 60


def _count_fitting(lines: Sequence[ChatLine], most_lines: int, characters: int) -> int:
    """Return how many of the first lines fit."""
    for count, line in enumerate(lines[:most_lines]):
        characters -= len(line.text)
        if characters < 0:
            return count
    return min(len(lines), most_lines)


async def condense(soul: Soul, models: Models, characters: int) -> None:
    """Once the history is past `MOST_LINES` or `characters`, summarise all but its last third."""
    turn = current_turn()
    history = await turn.conversation.history()
    while _count_fitting(history, MOST_LINES, characters) < len(history):
        kept = _count_fitting(history[::-1], MOST_LINES // 3, characters // 3)
        old = history[: len(history) - kept]
        old = old[: max(2, _count_fitting(old, len(old), characters))]
        prompt = [SystemMessage(soul.prompt), HumanMessage(clipped(transcript(old), characters))]
        try:
            with working_on(turn, Job("summary", soul.name)):
                reply = await models.ask(
                    prompt, names=[soul.model, *soul.fallbacks], temperature=soul.temperature
                )
        except (ModelFailed, OverBudget) as error:
            log.warning("the history stays whole for now: %s", error)
            return
        await turn.conversation.condense(old[-1].id, clipped(str(reply.text), characters // 4))
        history = await turn.conversation.history()
