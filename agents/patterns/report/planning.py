"""From the planner's form to the questions that are collected."""

import re
from typing import Any, Literal

from pydantic import BaseModel, Field

from agents.context import current_turn
from agents.evidence.text import literal
from agents.patterns.group import paragraphs, request_of
from agents.patterns.report.material import Material, ReportState

TITLE_CHARACTERS = 120
NAME_CHARACTERS = 50


class Plan(BaseModel):
    """The plan of a report."""

    kind: Literal["new", "revise", "extend"] = Field(
        default="new",
        description="`revise` rewrites the report in hand from its material. `extend` adds research to it.",
    )
    title: str = ""
    questions: list[str] = Field(default=[], description="What to research now. Each question stands alone.")
    ask: str = Field(
        default="", description="A question for the person, only if no plan is possible without it."
    )


def outline(material: Material, questions: list[str]) -> str:
    listed = "\n".join(f"{n}. {literal.plain(question, 300)}" for n, question in enumerate(questions, 1))
    return paragraphs(f"**{literal.plain(material['title'], TITLE_CHARACTERS)}**", listed)


async def apply_plan(plan: Plan, current: Material, state: ReportState, most: int) -> dict[str, Any]:
    """`current` is the report in hand: this run's material or, before there is any, the thread's last report."""
    distinct: dict[str, str] = {}
    for line in filter(None, (" ".join(question.split()) for question in plan.questions)):
        distinct.setdefault(line.casefold(), line)
    questions = list(distinct.values())[:most]
    if current and plan.kind != "new":
        if plan.kind == "revise":
            questions = []
        findings = current["findings"]
        earlier = [question for question in current["questions"] if question in findings]
        material = current | Material(questions=list(dict.fromkeys([*earlier, *questions])))
    else:
        subject = request_of(state)
        title = literal.shortened(plan.title.strip() or subject, TITLE_CHARACTERS)
        questions, findings = questions or [subject], state["findings"]
        path = await _free_path(title)
        material = Material(
            subject=subject, title=title, path=path, questions=questions, analysis="", draft=""
        )
    pending = [q for q in questions if not (q in findings and findings[q]["ok"])]
    return {**material, "pending": pending, "analysis": "" if pending else material["analysis"]}


async def _free_path(title: str) -> str:
    """A new report never replaces an earlier file."""
    stem = "article/" + (
        "-".join(re.findall(r"[^\W_]+", title.lower()))[:NAME_CHARACTERS].strip("-") or "report"
    )
    taken = {path.rpartition(".")[0].lower() for path in await current_turn().files.listing()}
    candidates = (f"{stem}-{n}" if n > 1 else stem for n in range(1, len(taken) + 2))
    return next(path for path in candidates if path not in taken)
