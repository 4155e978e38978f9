"""Pausing a turn for its requester's word, and the questions and confirmations that are built on that."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from hashlib import sha256
from typing import Any

from langchain_core.tools import ToolException, tool
from langgraph.types import Interrupt, interrupt
from pydantic.json_schema import SkipJsonSchema

from agents import evidence
from agents.context import current_turn
from agents.graph.prompt import reply_in_thread
from agents.seam import Question

APPROVE, DENY = "Approve", "Deny"
YES = {"approve", "approved", "yes", "y", "ok", "okay"}
_STORED_APPROVAL = re.compile(
    r"(?:I was interrupted .*\n\n)?\*\*[\w-]+\*\* wants to call `[\w-]+` with:\n\n    \{"
)
"""Version 0.1 stored no flag with an approval, so its text has to tell."""
_JOINERS = "\u200c\u200d"
"""These do not show either, but Persian, Indic scripts and emoji need them."""
_VARIATION_SELECTOR = re.compile("[\ufe00-\ufe0d\U000e0100-\U000e01ef]")


def ask(
    text: str,
    options: Sequence[str] = (),
    *,
    attempt: int = 0,
    approval: bool = False,
    files: Mapping[str, str] | None = None,
    approvers: Sequence[str] = (),
    identity: str = "",
) -> str:
    """Wait for the person. The calling node runs again from its top when the reply comes.

    A reply belongs to the question with the same text or, where one is given, the same `identity`.
    """
    serial = sha256(f"{attempt}:{identity or text}".encode()).hexdigest()[:8]
    question = {"text": text, "options": list(options), "serial": serial, "approval": approval}
    extras = {"files": dict(files or {}), "approvers": list(approvers)}
    while True:
        reply = interrupt(question | {name: value for name, value in extras.items() if value})
        # Studio replies with bare text. A reply replayed after a crash must not answer the next question.
        if not isinstance(reply, dict):
            return str(reply)
        if reply["serial"] == serial:
            return str(reply["text"])


def question_of(pause: Interrupt) -> Question:
    value = pause.value
    approval = value.get("approval")
    if approval is None:
        approval = value["options"] == [APPROVE, DENY] and bool(_STORED_APPROVAL.match(value["text"]))
    name, files = f"{pause.id}/{value['serial']}", value.get("files", {})
    approvers = tuple(value.get("approvers", ()))
    return Question(name, value["text"], tuple(value["options"]), approval, approvers, files)


def resume_values(replies: dict[str, str]) -> dict[str, Any]:
    values = {}
    for question, text in replies.items():
        pause, _, serial = question.partition("/")
        values[pause] = {"serial": serial, "text": text}
    return values


def agrees(reply: str) -> bool:
    return reply.strip(" .!\n").casefold() in YES


@tool
async def ask_user(question: str, options: list[str] | SkipJsonSchema[None] = None) -> str:
    """Ask the person one question and wait for the reply. `options` become buttons."""
    checked = await evidence.render_checked(question, current_turn(), receipts=False)
    choices = [
        option for option in dict.fromkeys(options or ()) if option.strip() not in ("", question.strip())
    ]
    return reply_in_thread(ask(checked.said.strip() or "Could you say more about what you need?", choices))


def confirm(question: str, text: str) -> None:
    """Show the requester what is about to be stored, and raise `ToolException` unless they agree."""
    reason = "I ask because I have read text here that you did not write."
    _require_yes(
        f"{question}\n\n{verbatim(text)}\n\n{reason}",
        "The person did not confirm this, so nothing was changed.",
    )


def _require_yes(text: str, denial: str) -> None:
    reply = ask(text, (APPROVE, DENY), approval=True)
    if not agrees(reply):
        raise ToolException(f"{denial} They said: {reply}")


def verbatim(text: str) -> str:
    """Indent the text as code, so that it cannot close a fence, and spell out the characters that do not show."""
    return "\n".join("    " + "".join(map(visible, line)) for line in text.split("\n"))


def visible(character: str) -> str:
    hidden = unicodedata.category(character) in ("Cc", "Cf", "Cs", "Zl", "Zp") and character not in _JOINERS
    if hidden or _VARIATION_SELECTOR.match(character):
        return character.encode("unicode_escape").decode()
    return character
