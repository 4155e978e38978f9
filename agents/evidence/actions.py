"""Checks a claim that something was scheduled, remembered, forgotten or attached."""

import re

from agents.evidence.citations import Fault
from agents.evidence.claims import Claim
from agents.evidence.text import literal
from agents.seam import Turn

_CHANGED = re.compile(
    r"schedul|remind|book|creat|\badd|\bset|sav|stor|rememb|delet|remov|upload|attach|updat|sent|\b(?:ok|done)\b",
    re.I,
)
_LOOKS_BACK = re.compile(
    r"(?i)^\W*(?:yes|ja|oui|はい|是的)|\b(?:already|earlier|still|schon|bereits|déjà)\b|すでに|先ほど|之前"
)
_CHART = re.compile(r"(?i)\b(?:chart|graph|plot|diagramm?|grafik|graphique)s?\b|グラフ|图表")
_PICTURE = re.compile(r"(?i)\.(?:png|jpe?g|gif|svg|webp|pdf|html?|xlsx|pptx|docx)$")
_NAME = re.compile(
    r"(?a)(?<![\w/.-])(?:out/|article/)?([\w-]+\.(?:[ct]sv|xlsx|pdf|png|svg|docx|md|zip|py|sh|sql))\b"
)


async def check_action(claim: Claim, turn: Turn) -> Fault | None:
    if claim.kind == "attached":
        done = await _is_attached(claim, turn)
        problem, mark = "no such file is in out/. Write it there", "no such file is attached"
    else:
        # "Yes, I scheduled it" may speak of an earlier turn.
        actions = [action for action in await turn.ledger.actions() if action.kind == claim.kind]
        done = any(action.turn == turn.id or _LOOKS_BACK.search(claim.text) for action in actions)
        problem, mark = "no tool call did that. Make the call", f"nothing was {claim.kind}"
    # An operator's own tool may have done it, in a calendar or a wiki.
    if done or any(_CHANGED.search(f"{each.tool} {each.text[:80]}") for each in await turn.ledger.outputs()):
        return None
    message = f"You wrote “{literal.shortened(claim.text, 200)}”, but {problem}, or say that it was not done."
    return Fault(message, claim.sentence.marking(mark))


async def _is_attached(claim: Claim, turn: Turn) -> bool:
    listing = await turn.files.listing()
    paths = [path for path in listing if path.startswith(("out/", "article/"))]
    if _CHART.search(claim.clause):
        paths = list(filter(_PICTURE.search, paths))
    known = {path.rpartition("/")[2] for path in listing if path.startswith(("in/", "out/", "article/"))}
    return bool(paths) and known.issuperset(
        _NAME.findall(claim.text[claim.text.find(claim.clause) :].partition(";")[0])
    )
