"""Puts a Chat Completions reply together from its events, in the shapes that real servers send."""

import json
from dataclasses import dataclass, field
from typing import Any

from langchain_core.messages import UsageMetadata

from agents.models.calls import RawToolCall
from agents.models.faults import fault_from_body
from agents.models.reply import RawReply

_STANDARD_CALL_FIELDS = ("index", "id", "type", "function")


@dataclass
class _PartialCall:
    index: int | None
    id: str | None = None
    name: str = ""
    arguments: str = ""
    opaque: dict[str, Any] = field(default_factory=dict)


class EventReader:
    """Reads events into a `RawReply`. A reply that was not streamed is one event."""

    def __init__(self, reply: RawReply) -> None:
        self._reply = reply
        self._calls: list[_PartialCall] = []

    def read(self, event: dict[str, Any]) -> None:
        if event.get("usage"):
            self._read_usage(event["usage"])
        if event.get("error"):
            raise fault_from_body(event["error"])
        for choice in (event.get("choices") or ())[:1]:
            if choice.get("error"):
                raise fault_from_body(choice["error"])
            is_whole = "delta" not in choice and "message" in choice
            delta = choice["message"] if is_whole else choice.get("delta") or {}
            self._read_reasoning(delta)
            self._reply.add_text(_text_of(delta.get("content")) or delta.get("refusal") or "")
            for position, fragment in enumerate(delta.get("tool_calls") or ()):
                self._read_call(fragment, position if is_whole else fragment.get("index"))
            if choice.get("finish_reason") or is_whole:
                self._reply.finish_reason = choice.get("finish_reason") or "stop"

    def finish(self) -> None:
        reply = self._reply
        reply.calls = [
            RawToolCall(c.name, c.arguments, c.id, opaque=c.opaque)
            for c in self._calls
            if c.name or c.arguments
        ]
        if reply.opaque.get("reasoning_details") or "reasoning_content" in reply.opaque:
            # Beside either of these, `reasoning` is only a readable copy.
            reply.opaque.pop("reasoning", None)

    def _read_usage(self, usage: dict[str, Any]) -> None:
        read, written = usage.get("prompt_tokens") or 0, usage.get("completion_tokens") or 0
        # Gemini and xAI count reasoning in the total alone, and bill it as output.
        written = max(written, (usage.get("total_tokens") or 0) - read)
        details = usage.get("prompt_tokens_details") or {}
        self._reply.usage = UsageMetadata(
            input_tokens=read,
            output_tokens=written,
            total_tokens=read + written,
            input_token_details={
                "cache_read": details.get("cached_tokens") or 0,
                "cache_creation": details.get("cache_write_tokens") or 0,
            },
        )
        if isinstance(cost := usage.get("cost"), int | float):
            # With the operator's own key at the provider, OpenRouter's cost is only its fee.
            if usage.get("is_byok"):
                cost += (usage.get("cost_details") or {}).get("upstream_inference_cost") or 0
            self._reply.cost = float(cost)

    def _read_reasoning(self, delta: dict[str, Any]) -> None:
        opaque = self._reply.opaque
        for key in ("reasoning_content", "reasoning"):
            if isinstance(delta.get(key), str):
                opaque[key] = opaque.get(key, "") + delta[key]
        if delta.get("extra_content"):
            opaque["extra_content"] = delta["extra_content"]
        for block in delta.get("thinking_blocks") or ():
            _add_thinking_block(opaque.setdefault("thinking_blocks", []), block)
        details = delta.get("reasoning_details") or ()
        for detail in details:
            _add_detail(opaque.setdefault("reasoning_details", []), detail)
        in_details = "".join(detail.get("text") or "" for detail in details)
        self._reply.characters += len(delta.get("reasoning_content") or delta.get("reasoning") or in_details)

    def _read_call(self, fragment: dict[str, Any], index: int | None) -> None:
        function = fragment.get("function") or {}
        call_id, name, arguments = fragment.get("id"), function.get("name") or "", function.get("arguments")
        if not isinstance(arguments, str):
            arguments = "" if arguments is None else json.dumps(arguments)
        self._reply.characters += len(arguments)

        # Gemini sends no index, and some gateways send 0 for every call.
        candidates = [call for call in self._calls if index is None or call.index == index]
        same_id = [call for call in candidates if call_id and call.id == call_id]
        call = next(reversed(same_id or candidates), None)
        if call is None or _starts_another(call, call_id, name, arguments):
            call = _PartialCall(index)
            self._calls.append(call)
        call.id = call.id or call_id
        call.name = call.name or name
        if not (same_id and name and arguments == call.arguments):
            call.arguments += arguments
        call.opaque |= {k: v for k, v in fragment.items() if k not in _STANDARD_CALL_FIELDS and v is not None}


def _starts_another(call: _PartialCall, call_id: str | None, name: str, arguments: str) -> bool:
    """Tell a new call from the next piece of this one. Some servers repeat the name and the id in every piece."""
    if not name or not call.name:
        return False
    if name != call.name or (call_id and call.id and call_id != call.id):
        return True
    if not call_id and call.index is None:
        return _is_json(call.arguments)
    is_repeat = bool(call_id) and arguments == call.arguments
    return arguments.startswith("{") and not is_repeat and _is_json(call.arguments)


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _add_detail(details: list[dict[str, Any]], piece: dict[str, Any]) -> None:
    """Join the pieces of one block's text. Every other field repeats, or comes once, and is kept as it is."""
    last = details[-1] if details else {}
    key = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(piece.get("type", ""))
    same_block = all(
        piece.get(name) in (None, "") or last.get(name) in (None, "", piece[name])
        for name in ("index", "id", "signature")
    )
    # A signature ends its block, so text after it begins the next.
    if (
        not key
        or last.get("type") != piece["type"]
        or not same_block
        or (last.get("signature") and piece.get(key) and not piece.get("signature"))
    ):
        details.append(dict(piece))
        return
    for name, value in piece.items():
        if name == key:
            last[key] = (last.get(key) or "") + (value or "")
        elif last.get(name) in (None, ""):
            last[name] = value


def _add_thinking_block(blocks: list[dict[str, Any]], piece: dict[str, Any]) -> None:
    """Join the pieces in which LiteLLM passes on Claude's thinking. The signed one ends a block, and may repeat it."""
    last = blocks[-1] if blocks else {}
    if not (piece.get("type") == last.get("type") == "thinking") or last.get("signature"):
        blocks.append(dict(piece))
        return
    so_far, text = last.get("thinking") or "", piece.get("thinking") or ""
    is_repeat = piece.get("signature") and text == so_far
    last.update(piece, thinking=so_far if is_repeat else so_far + text)


def _text_of(content: Any) -> str:
    """Mistral's reasoning models send a list of parts."""
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type") == "text")
    return str(content or "")
