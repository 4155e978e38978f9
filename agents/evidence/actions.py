"""Checks a claim that something was done: scheduled, remembered, proposed as a pull request, attached and so on."""

import re
from collections.abc import Sequence

from agents.evidence.claims import Claim
from agents.evidence.ledger import Fault
from agents.evidence.lookup import locales
from agents.evidence.text import literal
from agents.seam import Action, Turn

_CHANGED = re.compile(
    r"schedul|remind|book|creat|\badd|\bset|sav|stor|rememb|delet|remov|upload|attach|updat|sent|cancel|mov|\b(?:ok|done)\b",
    re.I,
)
_LOOKS_BACK = re.compile(
    r"(?i)^\W*(?:yes|ja|oui|はい|是的)|\b(?:already|earlier|still|schon|bereits|déjà)\b|すでに|先ほど|之前"
)
_ALSO_BACKED_BY = {"scheduled": ("rescheduled", "listed"), "rescheduled": ("scheduled",)}
"""A reminder "is set" once it was moved or listed, and one is also moved by setting another."""
_CHART = re.compile(r"(?i)\b(?:chart|graph|plot|diagramm?|grafik|graphique)s?\b|グラフ|图表")
_PICTURE = re.compile(r"(?i)\.(?:png|jpe?g|gif|svg|webp|pdf|html?|xlsx|pptx|docx)$")
_NAME = re.compile(
    r"(?a)(?<![\w/.-])(?:out/|article/)?([\w-]+\.(?:[ct]sv|xlsx|pdf|png|svg|docx|md|zip|py|sh|sql))\b"
)


async def check_action(claim: Claim, turn: Turn) -> Fault | None:
    if claim.kind == "attached":
        is_done = await _is_attached(claim, turn)
        problem, mark = "no such file is in out/. Write it there", "no such file is attached"
    else:
        actions = await _actions_behind(claim, turn)
        is_done = bool(actions)
        problem = "no tool call did that. Make the call"
        mark = "no pull request was opened" if claim.kind == "proposed" else f"nothing was {claim.kind}"
        if claim.kind in ("scheduled", "rescheduled") and _names_another_day(claim, actions):
            is_done, mark = False, "it was scheduled for another day"
            problem = f"what is on record is “{literal.shortened(actions[-1].text, 200)}”. Correct the day"
    # An operator's own tool may have done it, in a calendar or a wiki.
    reports = [] if is_done else [f"{each.tool} {each.text[:80]}" for each in await turn.ledger.outputs()]
    if is_done or any(map(_CHANGED.search, reports)):
        return None
    message = f"You wrote “{literal.shortened(claim.text, 200)}”, but {problem}, or say that it was not done."
    return Fault(message, claim.sentence.marking(mark))


async def _actions_behind(claim: Claim, turn: Turn) -> list[Action]:
    """Find the calls of this turn that back a claim. "Yes, I scheduled it" may speak of an earlier turn."""
    looks_back = turn.cause == "schedule" or _LOOKS_BACK.search(claim.text)
    kinds = {claim.kind, *_ALSO_BACKED_BY.get(claim.kind, ())}
    actions = await turn.ledger.actions()
    return [action for action in actions if action.kind in kinds and (looks_back or action.turn == turn.id)]


def _names_another_day(claim: Claim, actions: Sequence[Action]) -> bool:
    """Return whether a claim names days of the week, and none of those that were scheduled."""
    scheduled = [_weekdays(action.text) for action in actions]
    claimed = _weekdays(claim.text)
    return bool(claimed and scheduled) and all(days and days.isdisjoint(claimed) for days in scheduled)


def _weekdays(text: str) -> set[int]:
    days = locales.weekdays().items()
    return {number for name, number in days if re.search(rf"(?<![a-z]){name}s?(?![a-z])", text.lower())}


async def _is_attached(claim: Claim, turn: Turn) -> bool:
    listing = await turn.files.listing()
    paths = [path for path in listing if path.startswith(("out/", "article/"))]
    if _CHART.search(claim.clause):
        paths = list(filter(_PICTURE.search, paths))
    known = {path.rpartition("/")[2] for path in listing if path.startswith(("in/", "out/", "article/"))}
    named = _NAME.findall(claim.text[claim.text.find(claim.clause) :].partition(";")[0])
    return bool(paths) and known.issuperset(named)
