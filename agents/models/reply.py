"""A reply as it arrives from any provider, and the clean message that is made of it."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from langchain_core.messages import AIMessage, UsageMetadata
from langchain_core.messages.utils import count_tokens_approximately

from agents.models.calls import RawToolCall, calls_as_text, calls_in_block, repair_calls
from agents.models.faults import Fault, Kind
from agents.models.request import Request
from agents.models.schemas import with_declared_names
from agents.models.text import map_strings, marked_as_cut, speaks_of_tags, split_reply, storable, well_formed

PREVIEW_SECONDS = 0.1
CHARACTERS_A_TOKEN = 4
PICTURE_TOKENS = 1500
_FILTERED = ("content_filter", "refusal", "safety", "prohibited_content", "guardrail_intervened")
_CUT = ("length", "max_tokens", "incomplete", "context_window_exceeded", *_FILTERED)
_CALL_ID_KEYS = {"tool_use": "id", "function_call": "call_id"}


@dataclass
class RawReply:
    """A client fills this in as the reply streams, so that what came before a stop or a fault is known."""

    on_text: Callable[[str], None] | None = None
    pieces: list[str] = field(default_factory=list)
    calls: list[RawToolCall] = field(default_factory=list)
    opaque: dict[str, Any] = field(default_factory=dict)
    """What the provider wants back unchanged with this reply."""
    finish_reason: str = ""
    usage: UsageMetadata | None = None
    cost: float | None = None
    """US dollars, if the provider says."""
    characters: int = 0
    """How much text, reasoning and arguments have come."""
    _next_preview: float = 0

    @property
    def text(self) -> str:
        return storable("".join(self.pieces))

    def add_text(self, piece: str) -> None:
        if not piece:
            return
        self.pieces.append(piece)
        self.characters += len(piece)
        if self.on_text and time.monotonic() >= self._next_preview:
            self._next_preview = time.monotonic() + PREVIEW_SECONDS
            if shown := _preview(self.text):
                self.on_text(shown)


def token_usage(reply: RawReply, request: Request) -> UsageMetadata:
    """Return the provider's count, or an estimate where it gave none."""
    if reply.usage and reply.usage["total_tokens"]:
        return reply.usage
    read = count_tokens_approximately(request.messages, tokens_per_image=PICTURE_TOKENS)
    read += len(json.dumps(list(request.tools))) // CHARACTERS_A_TOKEN
    written = reply.characters // CHARACTERS_A_TOKEN
    return UsageMetadata(input_tokens=read, output_tokens=written, total_tokens=read + written)


def normalise_reply(reply: RawReply, request: Request) -> AIMessage:
    """Return the reply as plain text and valid calls. Raises `Fault` if nothing of use is left."""
    ending = reply.finish_reason.lower()
    if not ending or "error" in ending:
        raise Fault(Kind.BROKEN)
    cut = any(reason in ending for reason in _CUT)
    tools = {tool["function"]["name"]: tool["function"].get("parameters") or {} for tool in request.tools}
    text, blocks = split_reply(reply.text, tools, on_tags=speaks_of_tags(reply.text) and _is_on_tags(request))

    raw_calls = list(reply.calls)
    if not raw_calls and tools and request.tool_choice != "none":
        raw_calls = [call for block in blocks for call in calls_in_block(block, tools)]
        if not raw_calls and (raw_calls := calls_as_text(text, tools)):
            text = ""
    if not raw_calls and not text:
        raise Fault(Kind.FILTERED if any(reason in ending for reason in _FILTERED) else Kind.EMPTY)
    if cut and raw_calls:
        raw_calls[-1] = replace(raw_calls[-1], cut=True)
    elif cut:
        text = marked_as_cut(text)

    earlier = (message.tool_calls for message in request.messages if isinstance(message, AIMessage))
    calls = repair_calls(raw_calls, tools, (call["id"] or "" for made in earlier for call in made))
    opaque = dict(reply.opaque)
    for call, raw in zip(calls, raw_calls, strict=True):
        call["args"] = with_declared_names(call["args"], tools.get(call["name"], {}))
        if raw.opaque:
            opaque.setdefault("call_fields", {})[call["id"]] = dict(raw.opaque)
    if "blocks" in opaque:
        opaque["blocks"] = _without_replaced_calls(opaque["blocks"], {call["id"] for call in calls})
    return AIMessage(
        content=text,
        tool_calls=calls,
        additional_kwargs=map_strings(well_formed, opaque),
        response_metadata=request.reply_metadata() | {"cut_off": cut},
        usage_metadata=token_usage(reply, request),
    )


def _is_on_tags(request: Request) -> bool:
    return any(speaks_of_tags(str(message.text)) for message in request.messages if message.type != "system")


def _without_replaced_calls(blocks: list[Any], ids: set[str | None]) -> list[Any]:
    """Drop the block of each call that was given a new id. It would go back twice, once with no result."""
    kept = []
    for block in blocks:
        if isinstance(block, dict) and (key := _CALL_ID_KEYS.get(block.get("type", ""))):
            if block.get(key) not in ids:
                continue
            ids = ids - {block[key]}
        kept.append(block)
    return kept


def _preview(text: str) -> str:
    shown = split_reply(text)[0].partition("<function=")[0].rstrip()
    if shown.startswith(("{", "[{", "[TOOL", "```json")):
        return ""
    half_a_tag = shown.rfind("<", max(len(shown) - len("</tool_response"), 0))
    return shown if half_a_tag < 0 or ">" in shown[half_a_tag:] else shown[:half_a_tag].rstrip()
