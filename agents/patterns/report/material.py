"""What a report is made of. The thread keeps its last report's material, so that it can be revised."""

import json
from operator import or_
from typing import Annotated, TypedDict, cast

from agents import evidence
from agents.context import current_turn
from agents.evidence.notes import NOT_READING
from agents.evidence.text import literal
from agents.graph.prompt import clipped
from agents.graph.soul_graphs import Delivered
from agents.patterns.group import GroupState, paragraphs
from agents.souls.soul import Soul
from agents.tools import chat_text
from agents.web.tools import WRAPPER

FINDING_CHARACTERS = 8_000
WRAPPERS = {"web_search": WRAPPER, "search_chat": chat_text.WRAPPER, "read_chat": chat_text.WRAPPER}
"""The tools that can succeed with nothing found, and the tag around what they do find."""


class Finding(TypedDict):
    text: str
    """What was found, or why nothing was."""
    ok: bool


class Material(TypedDict, total=False):
    subject: str
    """The request that began the report."""
    title: str
    path: str
    """The path of the report's files, without the extension."""
    questions: list[str]
    findings: Annotated[dict[str, Finding], or_]
    analysis: str
    draft: str


class ReportState(GroupState, Material, total=False):
    pending: list[str]
    """The questions that are still to be collected."""
    heard: int
    """How many of the person's later messages the plan covers."""
    written: bool
    """The draft is this run's, and not only the last report's."""
    revisions: int
    objection: str
    """Why the draft has not passed. Empty once it has."""


def material_of(state: ReportState) -> Material:
    return cast(Material, {key: value for key, value in state.items() if key in Material.__annotations__})


async def last_report(soul: Soul) -> Material:
    return cast(Material, json.loads(await current_turn().notes.get(f"report:{soul.name}") or "{}"))


async def save_material(soul: Soul, state: ReportState) -> None:
    await current_turn().notes.put(f"report:{soul.name}", json.dumps(material_of(state), ensure_ascii=False))


async def finding_of(result: Delivered, collector: Soul) -> Finding:
    """An answer from memory is a gap, however sure it sounds."""
    if not result.ok:
        return Finding(text=result.text, ok=False)
    if collector.pattern:
        # A group's tools are its members', so only its citations show that it read something.
        grounded = bool((await evidence.render_checked(result.text, current_turn(), receipts=False)).passages)
    else:
        grounded = any(_read_something(message.name, message.text) for message in result.consulted)
    if not grounded:
        return Finding(text="No source was found or read for this.", ok=False)
    return Finding(text=clipped(result.checked, FINDING_CHARACTERS), ok=True)


def _read_something(tool: str | None, result: str) -> bool:
    if wrapper := WRAPPERS.get(tool or ""):
        return wrapper in result
    return tool not in NOT_READING


def _findings(material: Material, *, ok: bool) -> list[tuple[str, str]]:
    found = material.get("findings", {})
    return [
        (q, found[q]["text"]) for q in material.get("questions", []) if q in found and found[q]["ok"] == ok
    ]


def format_findings(material: Material) -> str:
    return paragraphs(*(f"### {question}\n\n{text}" for question, text in _findings(material, ok=True)))


def format_gaps(material: Material) -> str:
    missing = _findings(material, ok=False)
    return "\n".join(f"- **{literal.plain(q, 200)}** {literal.plain(why, 300)}" for q, why in missing)
